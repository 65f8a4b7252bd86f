"""What does not change comes first in a request, since a provider can cache only a prefix."""

import gymnasium as gym
import numpy as np
import pytest

from pokegym_agents import Context, Model, find_agent, play_episode
from pokegym_agents.models.loading import tiled

from .babbler import Babbler
from .scripted import Trial, act, then

VIEW = "View 'previous':"


def requests_of(name, task="nav-001", episodes=1):
    """Those of the last episode's play, from an agent that has learned from the others."""
    env = gym.make("pokegym_env:PokeGym-v0", task=task, resolution=(64, 36), max_episode_steps=4)
    backend = Babbler(slips=1000)
    agent = find_agent(name)(Context.for_env(env, seed=0, model=Model(backend, seed=0)))
    for seed in range(episodes):
        backend.requests.clear()
        play_episode(agent, env, seed=seed, phase="learn")
    return [each for each in backend.requests if each.role == "actor"]


def plain(parts):
    return tuple(part if isinstance(part, str) else part.tobytes() for part in parts)


def stable(message):
    return plain(message.parts[: message.stable_parts])


def test_two_tasks_share_all_of_the_system_prompt_but_its_end():
    one, other = (requests_of("zero-shot", task)[0].system for task in ("nav-001", "interact-001"))
    (shared, _, task), (same, _, other_task) = (each.partition("Your task: ") for each in (one, other))
    assert shared == same
    assert task != other_task
    assert all(words in shared for words in ("PressA talks", "Commands:", '"notes"'))


@pytest.mark.parametrize("name", ["zero-shot", "reflexion", "evotest", "cel", "in-context"])
def test_the_marked_prefix_is_the_same_all_episode(name):
    requests = requests_of(name, episodes=2)
    assert len({plain(each.parts) for each in requests}) >= 4
    assert len({(each.system, stable(each.messages[0])) for each in requests}) == 1
    assert len({stable(tiled(each.messages)[0]) for each in requests}) == 1


def test_the_frames_of_earlier_episodes_are_in_the_marked_prefix():
    (message,) = requests_of("in-context", episodes=2)[0].messages
    marked, rest = message.parts[: message.stable_parts], message.parts[message.stable_parts :]
    assert sum(isinstance(part, np.ndarray) for part in marked) == 1
    assert rest[0] == VIEW


def test_the_request_to_look_ahead_is_in_the_marked_prefix():
    (message,) = requests_of("cel")[0].messages
    assert "Look one move ahead" in "".join(stable(message))


def test_notes_come_before_what_changes_every_turn():
    trial = Trial("zero-shot", Act=then(act("Forward", notes="The key is red."), act("Forward")))
    trial.play(steps=3)
    _, second, third = (each.request.parts for each in trial.asked())
    assert second[0] == third[0] == "\nYour notes: The key is red.\n"
    assert second[1] != third[1]
