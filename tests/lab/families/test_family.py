"""What a family declares, and what the lab makes of it."""

import json
import math
from pathlib import Path

import gymnasium as gym
import pytest

from pokegym_agents import SetupError
from pokegym_lab import Results
from pokegym_lab.families import Family, Metric, Task, registry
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
        return 0, 0, True, False, {"delay": int(self.task) + int(action) * (3 + int(self.task))}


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
    ("keywords", "reason"), [({"format": "{:.2f}"}, "such as"), ({"bounds": (1, 0)}, "least")]
)
def test_a_metric_that_cannot_be_shown_is_refused_as_it_is_declared(keywords, reason):
    with pytest.raises(ValueError, match=reason):
        Metric("x", "X", "Anything.", **keywords)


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
