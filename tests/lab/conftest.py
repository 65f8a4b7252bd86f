import hashlib
import json
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from typer.testing import CliRunner

from pokegym_lab.cli import app

from ..agents.conftest import server, tiny_encoder  # noqa: F401
from .studies import Served

SMALL = "--resolution 64x36 --quality fast"
LEARNERS = Path(__file__).with_name("learners.py")


@pytest.fixture(autouse=True)
def page_only_if_wanted(request, monkeypatch):
    """The page takes longer to build than most of these runs take to play."""
    if not request.node.get_closest_marker("page"):
        for module in ("pokegym_lab.page.report", "pokegym_lab.api"):
            monkeypatch.setattr(f"{module}.write_report", lambda *_: None)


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
def run(pokegym):
    """Return a function that runs agents on the city, with small frames, into the folder `out`."""
    return lambda line, status=0: pokegym(f"run {SMALL} --out out {line}", status)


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
def served(tmp_path):
    """Return a function that starts a study of simulated participants, on loopback."""
    started = []
    yield lambda options: started.append(Served(tmp_path, options)) or started[-1]
    for study in started:
        study.kill()


@pytest.fixture(scope="module")
def chromium():
    if not (program := shutil.which("chromium")):
        pytest.skip("It needs Debian's chromium.")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser


@pytest.fixture
def browse(chromium):
    """Return a function that opens a page in a new profile. Any error in a page's script fails the test."""
    profiles, errors = [], []

    def open_page(url, **options):
        profiles.append(chromium.new_context(**options))
        profiles[-1].on("weberror", lambda error: errors.append(error.error))
        page = profiles[-1].new_page()
        page.goto(url)
        return page

    yield open_page
    for profile in profiles:
        profile.close()
    assert errors == []


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def reply_by_digest(request):
    """A deterministic model that any change in its prompt shows up in. It can also be an evolver."""
    digest = hashlib.sha256(json.dumps(request["messages"]).encode()).hexdigest()
    if "Propose a configuration" in str(request):
        return json.dumps({"strategy": digest})
    actions = [("MoveForward", "RotateLeft", "RotateRight")[int(digest, 16) % 3]]
    summary = {"phases": [digest], "errors": [], "deadlocks": [], "visual_bottlenecks": []}
    return json.dumps({"reasoning": digest, "actions": actions, **summary})


def results_in(out):
    """All that a run has found and learned, byte for byte."""
    patterns = "*.csv", "trials/**/*.jsonl", "trials/**/trial.json", "trials/**/checkpoint*/**/*.*"
    return {path.relative_to(out): path.read_bytes() for each in patterns for path in Path(out).glob(each)}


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


@pytest.fixture
def write_agent(tmp_path):
    """Return a function that writes an agent which stands still, apart from the methods given."""

    def write(methods="", file="mine.py"):
        (tmp_path / file).write_text(
            "import os, pathlib\n"
            "from pokegym_agents import Agent\n"
            "class Idle(Agent):\n"
            "    def act(self, observation, info):\n"
            "        return [0, 0, 0]\n"
            f"class Mine(Idle):\n    pass\n{methods}\n"
        )
        return f"{file}:Mine"

    return write
