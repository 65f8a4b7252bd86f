import gymnasium as gym
import pytest

from pokegym_env.tasks import Task

TINY = {"resolution": (16, 16), "views": ["front"], "quality": "fast"}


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
