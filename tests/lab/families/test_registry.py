"""Making an environment by its id."""

import gymnasium as gym
import pytest
from gymnasium.envs.registration import EnvSpec

from pokegym_agents import SetupError
from pokegym_lab.families.registry import make_env


def test_a_misspelt_keyword_that_has_no_default_is_suggested(monkeypatch):
    class Maze(gym.Env):
        def __init__(self, corridors):
            pass

    monkeypatch.setitem(gym.registry, "Maze-v0", EnvSpec("Maze-v0", Maze))
    with pytest.raises(SetupError, match="Did you mean 'corridors'"):
        make_env("Maze-v0", coridors=3)
