"""The commands other than `run`."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from pokegym_env import play_window
from pokegym_env.tasks import suite


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "pokegym_lab", "run", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}

    assert "typer" in imported
    assert not imported & {"numpy", "gymnasium", "pandas"}


def test_agents_are_listed_and_the_oracle_is_labelled(pokegym):
    words = [line.split()[:2] for line in pokegym("agents").stdout.splitlines()]
    assert ["oracle", "Privileged."] in words
    assert {"random", "zero-shot"} <= {line[0] for line in words if line}


def test_a_suite_is_listed(pokegym):
    lines = pokegym("tasks --suite smoke").stdout.splitlines()[1:]
    assert tuple(line.split()[0] for line in lines if not line.startswith(" ")) == suite("smoke")


def test_a_shown_task_is_a_valid_task_file(pokegym):
    Path("mine.json").write_text(pokegym("tasks --show interact-001").stdout, encoding="utf-8")
    assert pokegym("tasks --check mine.json").stdout.count("solved in") == 3


def test_a_task_that_cannot_be_won_fails_its_check(pokegym):
    task = json.loads(pokegym("tasks --show nav-001").stdout)
    Path("mine.json").write_text(json.dumps(task | {"id": "mine", "budget": 3}))
    assert "failed mine on 3 of 3 seeds" in pokegym("tasks --check mine.json", status=1).stderr


def test_a_goal_that_some_seeds_start_in_fails_its_check(pokegym, task_on):
    Path("mine.json").write_text(task_on(["..."], (4, 4), 90, success={"within": {"x": (4.5, 8)}}).to_json())
    assert "already solved at its start" in pokegym("tasks --check mine.json", status=1).stderr


def test_a_broken_task_file_is_named(pokegym):
    Path("mine.json").write_text("{")
    assert "mine.json" in pokegym("tasks --check mine.json", status=1).stderr


def test_play_hands_the_chosen_task_to_the_keyboard(pokegym, monkeypatch):
    starts = []
    monkeypatch.setattr(play_window, "play", lambda env, seed: starts.append((seed, *env.reset(seed=seed))))
    pokegym("play --task locate-002 --seed 5 --resolution 96x54")

    ((seed, observation, info),) = starts
    assert (seed, info["task"], observation["front"].shape) == (5, "locate-002", (54, 96, 3))


def test_a_bad_resolution_shows_the_form(pokegym):
    assert "WIDTHxHEIGHT" in pokegym("play --resolution big", status=2).stderr


def test_play_without_a_display_says_so(pokegym, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    assert "no display" in pokegym("play --task nav-001 --resolution 64x36", status=1).stderr


def test_play_without_its_extra_names_it(pokegym, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygame", None)
    assert "pokegym-env[play]" in pokegym("play", status=1).stderr


@pytest.mark.parametrize(
    ("line", "file"), [("report out --out .", "tables.tex"), ("train-pilot --out mine", "mine")]
)
def test_a_file_of_the_users_is_not_overwritten(pokegym, line, file):
    pokegym("run --agent random --env CartPole-v1 --episodes 0 --out out")
    Path(file).write_text("Mine.")
    assert "Give --out" in pokegym(line, status=1).stderr
    assert Path(file).read_text() == "Mine."
