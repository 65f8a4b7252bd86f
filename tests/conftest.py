"""How the tests are run, and the fixtures that more than one folder uses."""

import gc
import json
import os
import shlex
import subprocess
import sys
import threading
from pathlib import Path

import gymnasium as gym
import pandas as pd
import pytest
from typer.testing import CliRunner

from pokegym_env.tasks import Task
from pokegym_lab.cli import app

from .agents.corridor import Corridor
from .agents.model_server import ModelServer
from .agents.tiny_encoder import save_tiny_encoder

TINY = {"resolution": (16, 16), "views": ["front"], "quality": "fast"}


@pytest.hookimpl(tryfirst=True)  # The marks must be there before `-m` and xdist read them.
def pytest_collection_modifyitems(items):
    """A test that needs a window or a browser is slow. Those in a window share a worker, and mostly wait."""
    for item in items:
        if {"display", "chromium"} & set(item.fixturenames):
            item.add_marker("slow")
        if "display" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("window"))


def pytest_runtest_setup(item):
    """Key presses are timed, so the other workers give way to the one that plays in a window."""
    if item.config.getoption("loadgroup", False) and "display" not in item.fixturenames:
        os.setpriority(os.PRIO_PROCESS, 0, 19)


def pytest_collection_finish():
    gc.freeze()  # Or every full garbage collection would walk through all of torch and transformers.


@pytest.fixture
def blind_env():
    """An env whose pictures cost next to nothing, for tests of the rules."""
    return lambda task=None, **options: gym.make("PokeGym-v0", task=task, **{**TINY, **options}).unwrapped


@pytest.fixture
def task_on():
    """A task on a hand-drawn map. By default it cannot be won."""

    def build(rows, at, heading=0, *, success=None, budget=360, open_shops="", **save):
        town = {"rows": rows, "open_shops": open_shops}
        return Task(
            id="test",
            category="nav",
            budget=budget,
            instructions={"visual": "v", "steps": "s", "goal": "g"},
            success=success or {"equals": {"place": 99}},
            save={"town": town, "start": {"at": at, "heading": heading}, **save},
        )

    return build


@pytest.fixture
def follow_oracle():
    """Play the oracle to the end of the episode, and return the last step."""

    def play(env):
        while True:
            step = env.step(env.unwrapped.oracle_action())
            if step[2] or step[3]:
                return step

    return play


@pytest.fixture
def corridor():
    return Corridor()


@pytest.fixture
def server(monkeypatch):
    for provider in ("OPENAI", "ANTHROPIC", "GOOGLE"):
        monkeypatch.setenv(f"{provider}_API_KEY", "test-key")
    with ModelServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.stopping.set()
        server.shutdown()


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return save_tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("POKEGYM_REFERENCE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the folder that POKEGYM_REFERENCE_DATA names")
    return Path(folder)


@pytest.fixture
def no_page(monkeypatch):
    """Leave out report.html, which takes longer to build than most of these runs take to play."""
    for module in ("api", "cli.run_output", "reporting.page.build"):
        monkeypatch.setattr(f"pokegym_lab.{module}.write_report", lambda *_: None)


@pytest.fixture
def pokegym(tmp_path, monkeypatch):
    """Return a function that runs a command line in an empty folder and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def invoke(line, status=0):
        result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def launch(tmp_path):
    """Return a function that starts a command line as a process, and kill any that are left."""
    started = []

    def start(line, **options):
        command = [sys.executable, "-m", "pokegym_lab", *shlex.split(line)]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, cwd=tmp_path, **pipes, **options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def episodes(tmp_path):
    return lambda out="out": pd.read_csv(tmp_path / out / "episodes.csv")


@pytest.fixture
def stored(tmp_path):
    """Return a function that reads each trial.json in a run folder, and adds its `episodes` and `folder`."""

    def read(file):
        log = file.with_name("episodes.jsonl")
        episodes = list(map(json.loads, log.read_bytes().splitlines())) if log.exists() else []
        return json.loads(file.read_bytes()) | {"episodes": episodes, "folder": file.parent}

    return lambda out="out": [read(file) for file in sorted((tmp_path / out).glob("trials/*/*/*/trial.json"))]
