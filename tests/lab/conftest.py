import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import pokegym_lab
from pokegym_lab.families import registry

from . import doors
from .runs import SMALL, reply_by_digest
from .studies import Served


@pytest.fixture(autouse=True)
def page_only_if_wanted(request):
    if not request.node.get_closest_marker("page"):
        request.getfixturevalue("no_page")


@pytest.fixture
def run(pokegym):
    """Return a function that runs agents on the city, with small frames, into the folder `out`."""
    return lambda line, status=0: pokegym(f"run {SMALL} --out out {line}", status)


@pytest.fixture
def run_with_model(run, server):
    """Return a function like `run` for one task and the scripted server. `model` ends the model's name."""

    def command(options, line, model="", status=0):
        served = f"--model openai:gpt-4o{model} --base-url {server.url}"
        return run(f"--task nav-001 {options} {served} {line}", status)

    server.script = [reply_by_digest]
    return command


@pytest.fixture
def play(tmp_path, monkeypatch):
    """Return a function that plays an experiment, by default on the doors, and returns its `Results`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(registry.registered_families(), "Doors-v0", f"{doors.__name__}:DoorsFamily")

    def run(agents, out="out", env=doors.DOORS, **keys):
        pokegym_lab.run(agents=agents, env=env, out=out, **keys)
        return pokegym_lab.Results.load(out)

    return run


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
