"""The running figures and the curves for TensorBoard, against the run's own tables."""

import io
import sys
from pathlib import Path

import pytest
from rich.console import Console

from pokegym_lab.cli import progress
from pokegym_lab.experiment.schema import Experiment
from pokegym_lab.running import dispatch
from pokegym_lab.running.runner import run_experiment

from ...waiting import wait_for
from ..runs import curves_in, reply_by_digest

GAME = {"env": "FourInARow-v0", "env_options": {"opponent": "random"}, "episodes": 4, "out": "out"}


class Watcher(dispatch.Observer):
    def __init__(self):
        self.seen = []

    def progressed(self, tallies):
        self.seen.append(tallies)


def test_the_figures_are_those_of_the_tables_and_include_earlier_commands(pokegym, server, episodes):
    server.script = [reply_by_digest]
    keys = GAME | {
        "agents": ["random", "zero-shot"],
        "model": "openai:gpt-4o",
        "base_url": server.url,
        "episodes": 2,
    }
    run_experiment(Experiment.read(**keys))
    outcome = run_experiment(Experiment.read(**keys, trials=2), watcher := Watcher())
    console = Console(file=io.StringIO())
    console.print(progress.running_table(watcher.seen[-1]))
    rows = {line.split()[0]: " ".join(line.split()) for line in console.file.getvalue().splitlines()}
    for agent, own in outcome.results.episodes.groupby("agent"):
        rates, dollars = own.groupby("phase")["success"].mean(), own["cost_usd"].sum()
        spent = progress.format_dollars(dollars) if dollars else "-"
        assert rows[agent] == f"{agent} {rates['learn']:.0%} of 4 {rates['eval']:.0%} of 2 {spent}"


def test_a_trials_episodes_are_counted_before_it_ends(pokegym, monkeypatch):
    class Waiting(Watcher):
        def step_played(self, trial):
            if any(Path("out").glob("trials/*/*/*/episodes.jsonl")):
                wait_for(lambda: any(tally.episodes for each in self.seen for tally in each.values()), 20)

    monkeypatch.setattr(dispatch, "_LOG_SECONDS", 0.01)
    run_experiment(Experiment.read(agents="random", **GAME), watcher := Waiting())
    assert 1 in [tally.episodes for each in watcher.seen for tally in each.values()]


def test_a_log_that_is_no_terminal_gets_the_figures_now_and_then(pokegym, monkeypatch):
    monkeypatch.setattr(progress, "_LOG_SECONDS", 0)
    stderr = pokegym("run --agent random --env CartPole-v1 --episodes 3 --out out").stderr
    assert "So far" in stderr
    assert "score" in stderr.rpartition("random")[2]


def test_tensorboard_gets_the_running_figures_and_one_learning_curve(pokegym, episodes):
    game = "--env FourInARow-v0 --opponent random --episodes 4"
    for trials in (2, 5):
        pokegym(f"run --agent random {game} --trials {trials} --tensorboard --out out")
    lessons, folder = episodes().query("phase == 'learn'"), Path("out/tensorboard/FourInARow-v0/random")
    running = curves_in(folder)["running/success_in_learning"]
    assert running[10] == pytest.approx(lessons.query("trial < 2")["success"].mean())
    assert running[25] == pytest.approx(lessons["success"].mean())
    assert len(list(folder.glob("curves/*"))) == 1
    for name in ("success", "regret"):
        means = lessons.groupby("learned_from")[name].mean().to_dict()
        assert curves_in(folder / "curves")[f"learning/{name}"] == pytest.approx(means)


@pytest.mark.parametrize(
    "line", ["run --agent random --env FourInARow-v0 --out out", "train-pilot --out out"]
)
def test_a_missing_extra_is_named_before_anything_is_played(pokegym, monkeypatch, line):
    monkeypatch.setitem(sys.modules, "tensorboard.summary", None)
    assert "pokegym-env[tensorboard]" in pokegym(f"{line} --tensorboard", 1).stderr
    assert not list(Path().iterdir())
