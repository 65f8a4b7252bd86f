import gymnasium as gym
import numpy as np
import pytest

from pokegym_agents import Context, SetupError, find_agent, play_episode
from pokegym_agents.episodic.experience import Experience
from pokegym_agents.pilot.choices import LOOKS, Choice, Finding

Episodic = find_agent("episodic")
LEVERS = Choice(1, ("red lever", "blue lever", "green lever"))
CROWD = Choice(1, tuple(each for each in LOOKS if "coat" in each), is_listed=False)


def latent(task, **options):
    return gym.make("pokegym_env:PokeGym-Latent-v0", task=task, resolution=(128, 72), **options)


def likeliest(choice, *findings):
    return set(choice.likely_marks(findings))


def test_a_wrong_option_is_ruled_out_on_its_own_choice_alone():
    assert likeliest(LEVERS, (1, "red lever", False), (2, "blue lever", False)) == {
        "blue lever",
        "green lever",
    }


def test_a_crowds_mark_is_what_the_right_ones_share_and_the_wrong_ones_lack():
    first = 1, "red coat and cap", True
    assert likeliest(CROWD, first) == {"red", "cap"}
    assert likeliest(CROWD, first, (1, "blue coat and cap", True)) == {"cap"}
    assert likeliest(CROWD, first, (1, "blue coat and cap", False)) == {"red"}


def test_one_misreading_is_outvoted():
    misread, right = (1, "red lever", False), (1, "red lever", True)
    assert likeliest(LEVERS, misread, right, right) == {"red lever"}


def test_it_samples_once_it_has_stalled_and_a_wrong_answer_is_no_stall():
    experience = Experience(instruction="")
    experience.add([Finding(1, "red lever", False)], has_won=False)
    assert not experience.should_sample
    for _ in range(2):
        experience.add([Finding(1, "blue lever", True)], has_won=False)
    assert experience.should_sample


class Wordless(gym.Wrapper):
    def step(self, action):
        *result, info = self.env.step(action)
        return *result, info | {"ending": ""}


def test_it_learns_a_fact_from_the_picture_and_keeps_it_for_that_task(tmp_path):
    env = Wordless(latent("train-fact-1-0", variant=3))
    first, second = (Episodic(Context.for_env(env, seed=0)) for _ in "12")
    assert not play_episode(first, env, seed=0).success
    play_episode(first, latent("fact-001", max_episode_steps=1), seed=0)
    first.save(tmp_path)
    second.load(tmp_path)
    assert play_episode(second, env, seed=1, phase="eval").success


def test_its_map_is_saved_and_changes_where_it_goes(tmp_path):
    env = latent("train-map-1-0", variant=0, max_episode_steps=30)
    learner, loaded, fresh = (Episodic(Context.for_env(env, seed=0)) for _ in "123")
    play_episode(learner, env, seed=0)
    learner.save(tmp_path)
    loaded.load(tmp_path)
    ways = [
        play_episode(each, env, seed=1, phase="eval").primitive_actions for each in (learner, loaded, fresh)
    ]
    assert np.array_equal(ways[0], ways[1])
    assert not np.array_equal(ways[0], ways[2])


def test_an_episode_holds_small_frames_only():
    env = gym.make("pokegym_env:PokeGym-v0", task="nav-001", max_episode_steps=1)
    (step,) = play_episode(Episodic(Context.for_env(env)), env, seed=0).steps
    assert sum(frame.nbytes for frame in step.observation.values()) < 100_000


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("memory.json", '{"tasks": 3}', "was not saved by episodic"),
        ("memory.json", '{"format_version": 2}', "Upgrade"),
        ("towns.npz", "", "missing or damaged"),
    ],
)
def test_a_damaged_memory_is_named(name, content, complaint, tmp_path):
    agent = Episodic(Context.for_env(latent("fact-001")))
    agent.save(tmp_path)
    (tmp_path / name).write_text(content)
    with pytest.raises(SetupError, match=complaint):
        agent.load(tmp_path)


def test_it_refuses_a_board_game():
    with pytest.raises(SetupError, match="only the city"):
        Episodic(Context.for_env(gym.make("game_envs:Othello6-v0")))
