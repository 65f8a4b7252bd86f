"""What a family declares, and what the lab makes of it."""

import json
import math
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from pokegym_agents import SetupError
from pokegym_lab import Results
from pokegym_lab.families import SUCCESS, Family, Metric, Task, Tracer, registry
from pokegym_lab.families.boards import BoardGame

AGENTS = """from pokegym_agents import Agent
class Quick(Agent):
    def act(self, observation, info): return 0
class Slow(Agent):
    def act(self, observation, info): return 1
class Crash(Agent):
    def act(self, observation, info): raise ValueError
"""


class Errand(gym.Env):
    """One step, whose delay is the task's number, or for action 1, twice that and 3."""

    observation_space = action_space = gym.spaces.Discrete(2)

    def __init__(self, task="0"):
        self.task = task

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        won = {"success": True} if self.task == "0" else {}
        return 0, 0, True, False, won | {"delay": int(self.task) + int(action) * (3 + int(self.task))}


class Errands(Family):
    tasks = tuple(Task(str(number), ("even", "odd")[number % 2], 1) for number in range(8))
    metrics = (
        Metric("delay", "Delay", "Seconds lost.", bounds=(0, math.inf), higher_is_better=False, format=".0f"),
        Metric("dealy", "Typo", "No episode has it."),
    )


@pytest.fixture
def install(monkeypatch):
    """Return a function that stands in for a package's entry point."""
    monkeypatch.setitem(gym.registry, "Errand-v0", gym.envs.registration.EnvSpec("Errand-v0", Errand))
    return lambda path: monkeypatch.setitem(registry.registered_families(), "Errand-v0", path)


@pytest.fixture
def errands(pokegym, install):
    install(f"{__name__}:Errands")
    Path("agents.py").write_text(AGENTS)
    return lambda *names, status=0: pokegym(
        f"run --env Errand-v0 --out out {' '.join(f'--agent agents.py:{name}' for name in names)}", status
    )


def test_where_less_is_better_the_lower_agent_is_ahead(errands):
    printed = " ".join(errands("Slow", "Quick").stdout.split())
    assert "agents.py:Quick is ahead in Delay." in printed
    assert "even odd Average" in printed
    assert "Warning: no episode reported the metric 'dealy'." in printed


def test_with_no_worse_bound_a_lost_episode_gets_the_worst_of_any(errands):
    errands("Slow", "Crash", status=1)
    summary = Results.load("out").summary().query("category == 'all'").set_index("agent")
    assert summary["mean"].to_dict() == {"agents.py:Slow": 10, "agents.py:Crash": 17}


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("absent_module:Family", "failed to load: ModuleNotFoundError"),
        ("json:JSONDecoder", "is not a family"),
    ],
)
def test_a_broken_plugin_is_named_and_harms_no_other_environment(pokegym, install, path, reason):
    install(path)
    assert reason in pokegym("run --env Errand-v0 --agent random --out a", status=1).stderr
    pokegym("run --env CartPole-v1 --agent random --episodes 0 --out b")


@pytest.mark.parametrize(
    ("keywords", "reason"),
    [
        ({"format": "{:.2f}"}, "pattern"),
        ({"bounds": (1, 0)}, "least"),
        ({"hidden_from": ["tabel"]}, "'table'"),
        ({"name": "steps"}, "use the name"),
        ({"name": "x_gain"}, "use the name"),
    ],
)
def test_a_metric_that_cannot_be_shown_is_refused_as_it_is_declared(keywords, reason):
    with pytest.raises(ValueError, match=reason):
        Metric(**{"name": "x", "label": "X", "meaning": "Anything."} | keywords)


def test_a_board_games_own_metrics_must_be_declared():
    with pytest.raises(SetupError, match=r"measures '(mci|cpq)'. Add its Metric to BoardGame.metrics"):
        BoardGame("Othello6-v0", {}, {})


def test_the_city_keeps_its_family_under_another_id_and_in_a_run_that_stored_none(run, monkeypatch):
    spec = gym.envs.registration.EnvSpec("MyCity-v0", "pokegym_env.env:PokeGymEnv")
    monkeypatch.setitem(gym.registry, "MyCity-v0", spec)
    run("--env MyCity-v0 --agent oracle --task nav-001")
    summary = Results.load("out").summary()
    assert summary.measure.unique().tolist() == ["success", "imr", "score"]

    record = json.loads(Path("out/run.json").read_bytes())
    del record["envs"]["MyCity-v0"]["family"]
    Path("out/run.json").write_text(json.dumps(record))
    assert Results.load("out").summary().equals(summary)


DELAY = Errands.metrics[0]


@pytest.mark.parametrize(
    ("declared", "reason"),
    [
        ({"metrics": DELAY}, "must be a list"),
        ({"tasks": ["a"]}, "each item a Task"),
        ({"metrics": [DELAY, DELAY]}, "column 'delay' is taken"),
        ({"metrics": [DELAY, Metric("other", "Delay", "Else.")]}, "label 'Delay' is taken"),
        ({"failure_labels": {"delay": "Late."}}, "column 'delay' is taken"),
        ({"failure_labels": {"success": "Won."}}, "column 'success' is taken"),
        ({"tasks": [Task("a", "", 1)] * 2}, "task id 'a' is taken"),
        ({"tasks": [Task("a", "all", 1)]}, "category 'all' is taken"),
        ({"categories": {"odd": "Average"}}, "title 'Average' is taken"),
        ({"suites": {"few": ["9"]}}, "suite 'few' names the unknown task '9'"),
        ({"headline": "delai"}, "Did you mean 'delay'"),
    ],
)
def test_a_family_that_would_lose_or_mix_up_figures_is_refused_as_it_is_declared(declared, reason):
    with pytest.raises(ValueError, match=reason):
        type("Faulty", (Errands,), declared)


def test_an_episode_that_ends_without_a_word_on_success_is_not_left_out_of_the_rate(errands, monkeypatch):
    monkeypatch.setattr(Errands, "metrics", [SUCCESS])
    errands("Quick")
    assert Results.load("out").summary().query("category == 'all'")["mean"].tolist() == [1 / 8]


def test_values_beyond_their_bounds_are_warned_of_and_stay_within_their_interval(errands, monkeypatch):
    monkeypatch.setattr(Errands, "metrics", [Metric("delay", "Delay", "Late.", bounds=(0, 1))])
    assert "Delay has values outside its declared bounds" in errands("Quick").stdout
    (row,) = Results.load("out").summary().query("category == 'all'").itertuples()
    assert row.low < row.mean == 3.5 < row.high


def test_a_tracers_numpy_values_are_stored_beside_the_environments_metrics(errands, stored, monkeypatch):
    monkeypatch.setattr(Tracer, "traces", lambda *_: {"trace": np.arange(2), "metrics": {"x": np.int64(3)}})
    errands("Quick")
    (episode,) = stored()[0]["episodes"]
    assert (episode["trace"], episode["metrics"]) == ([0, 1], {"delay": 0, "x": 3})


@pytest.mark.parametrize(
    ("hook", "fault"),
    [("step", lambda *_: 1 / 0), ("traces", lambda *_: [1]), ("traces", lambda *_: {"path": 1})],
)
def test_a_faulty_tracer_stops_the_run_and_is_not_held_against_the_agent(errands, monkeypatch, hook, fault):
    monkeypatch.setattr(Tracer, hook, fault)
    assert "The family's tracer failed" in errands("Quick", status=3).stderr
    assert Results.load("out").episodes.empty


@pytest.mark.parametrize("found", [None, {"late": True}, {"undeclared": [0]}])
def test_faulty_labels_are_named_and_the_episodes_outlast_them(errands, monkeypatch, found):
    monkeypatch.setattr(Errands, "failure_labels", {"late": "It was late."})
    monkeypatch.setattr(Errands, "find_labels", lambda *_: found)
    assert "Errands.find_labels must return" in errands("Quick", status=1).stderr
    monkeypatch.setattr(Errands, "find_labels", lambda *_: {"late": np.zeros(1, int)})
    assert Results.load("out").episodes.late.tolist() == [1] * 8


def test_a_picture_that_cannot_be_shown_is_named(errands, pokegym, monkeypatch):
    errands("Quick")
    monkeypatch.setattr(Errands, "draw", lambda *_: np.zeros((8, 8, 3)))
    folder = next(Path("out").rglob("trial.json")).parent
    assert "`draw` must return uint8" in pokegym(f"replay {folder} --out film.gif", status=1).stderr
