import gymnasium as gym
import numpy as np
import pytest

from pokegym_agents import play_episode
from pokegym_agents.language.repeats import without_repeats

from ..baselines.scripted import Trial, act

DARK, LIGHT = (np.full((18, 32, 3), level, np.uint8) for level in (0, 200))


def words(parts):
    return "".join(part if isinstance(part, str) else f"<{part.max()}>" for part in parts)


def test_the_city_sends_its_first_front_view_once_and_then_all_four_views():
    env = gym.make("pokegym_env:PokeGym-v0", task="nav-001", resolution=(64, 36), max_episode_steps=2)
    trial = Trial("zero-shot", env, Act=act("RotateLeft"))
    play_episode(trial.agent, env, seed=0)

    first, second = trial.asked()
    assert first.request.parts[:3] == ("View 'previous':", " identical to View 'front'.\n", "View 'front':")
    assert (len(first.images), len(second.images)) == (3, 4)
    np.testing.assert_array_equal(first.images[0], second.images[0])


def test_a_label_that_occurs_twice_is_told_apart():
    parts = ["Before:\nScreen:", DARK, "After:\nScreen:", LIGHT, "\nGoal:", LIGHT.copy()]
    assert words(without_repeats(parts)).endswith("<200>\nGoal: identical to the second Screen.\n")


def test_one_pixel_makes_a_picture_another():
    nearly = DARK.copy()
    nearly[3, 4, 1] = 1
    assert words(without_repeats(["A:", DARK, "B:", nearly])) == "A:<0>B:<1>"


@pytest.mark.parametrize(
    "parts",
    [[DARK, "B:", DARK], ["Look at this ", DARK, "B:", DARK], ["Frame:", DARK] * 5],
    ids=["no text", "no label", "many namesakes"],
)
def test_a_picture_that_could_not_be_named_is_sent_again(parts):
    assert words(without_repeats(parts)) == words(parts)
