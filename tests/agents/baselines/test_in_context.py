import re

import gymnasium as gym
import numpy as np
import pytest

import pokegym_lab
from pokegym_agents import PromptError, SetupError, play_episode
from pokegym_agents.models.pricing import estimate_tokens

from .scripted import Trial, act


def numbers(text):
    return [int(number) for number in re.findall(r"^# Episode (\d+)", text, re.MULTILINE)]


def tokens(asked):
    return estimate_tokens(asked.request.system, *asked.request.parts)


def test_it_begins_as_zero_shot_and_then_reads_its_episodes_with_no_further_call():
    plain, trial = Trial("zero-shot"), Trial("in-context", Act=act("Back", notes="A wall is behind."))
    plain.play()
    trial.play(steps=2)
    assert trial.prompt() == plain.prompt()
    trial.play(1, steps=2)
    (system,) = {each.request.system for each in trial.asked()}
    for words in ("Turn 2: Back. On we go.", "square -2", "no success", "at the end: A wall is behind."):
        assert words in system
    assert len(trial.asked()) == 2
    trial.play_all([0, 0], phase="eval")
    assert numbers(trial.prompt()) == [1, 2]


@pytest.mark.parametrize("reasoning", ["On we go.", "前へ進もう。" * 20], ids=["ascii", "kanji"])
def test_the_budget_holds_and_keeps_the_win_and_the_latest(reasoning):
    trial = Trial("in-context", tokens=500, Act=act("Forward", reasoning=reasoning))
    trial.play(1, steps=5)
    plain = tokens(trial.asked()[0])
    for _ in range(40):
        trial.play(steps=5)
        assert tokens(trial.asked()[0]) <= plain + 500
    first, *others = numbers(trial.prompt())
    assert first == 1
    assert 10 < len(others) < 39
    assert others == list(range(41 - len(others), 41))


def test_an_episode_of_another_task_says_so():
    trial = Trial("in-context")
    trial.play(task="Stay put.")
    trial.play()
    assert "# Episode 1\nIts task was another: Stay put.\n" in trial.prompt()


def test_a_board_game_is_recalled_with_its_moves_and_last_board():
    env = gym.make("game_envs:FourInARow-v0", max_episode_steps=2)
    trial = Trial("in-context", env, Act=act(move := env.unwrapped.action_names[0]))
    first, _ = (play_episode(trial.agent, env, seed=seed) for seed in range(2))
    system = trial.asked()[-1].request.system
    assert f"Turn 2: {move}." in system
    assert env.unwrapped.describe(first.final_observation) in system


def test_the_latest_last_frames_are_shown_and_survive_save_and_load(corridor, tmp_path):
    trial, fresh = (Trial("in-context", corridor, Act=act("MoveForward")) for _ in range(2))
    *_, last = trial.play_all([0] * 3)
    trial.agent.save(tmp_path)
    fresh.agent.load(tmp_path)
    for each in (trial, fresh):
        each.play()
    asked, again = trial.asked()[0], fresh.asked()[0]
    assert re.findall(r"The last frame of episode (\d)", asked.text) == ["2", "3"]
    assert np.array_equal(asked.images[1], last.final_observation["front"])
    assert again.text == asked.text
    assert np.array_equal(again.images, asked.images)

    (tmp_path / "episode-3.png").write_text("Damaged.")
    with pytest.raises(SetupError, match=r"episode-3\.png is not the picture"):
        fresh.agent.load(tmp_path)


def test_episodes_that_overflow_the_model_are_cut_with_a_warning():
    def answer(asked):
        if len(asked.text) > longest:
            raise PromptError("Too long.", too_long=True)
        return act("Forward")

    trial, longest = Trial("in-context", Act=answer), 3000
    assert not any(step.fallback for each in trial.play_all([0] * 12, steps=5) for step in each.steps)
    assert 11 in numbers(trial.asked()[-1].text)
    assert "Lower tokens" in trial.warnings
    longest = 0
    with pytest.raises(PromptError):
        trial.play()


def test_a_dry_run_counts_a_prompt_that_keeps_growing():
    def tokens_in(episodes):
        keys = {"env": "FourInARow-v0", "env_options": {"max_episode_steps": 3}, "model": "openai:gpt-4o"}
        return pokegym_lab.dry_run(agents=["in-context"], episodes=episodes, **keys)["input_tokens"].item()

    assert tokens_in(9) > 3 * tokens_in(4)
