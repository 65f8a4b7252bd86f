import shlex

import pandas as pd
import pytest
from typer.testing import CliRunner

from pokegym_lab.cli import app

from ..agents.conftest import server, tiny_encoder  # noqa: F401

SMALL = "--resolution 64x36 --quality fast"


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
def episodes(tmp_path):
    return lambda out="out": pd.read_csv(tmp_path / out / "episodes.csv")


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
