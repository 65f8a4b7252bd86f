import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from pokegym_agents import Context, Model, Reply, SetupError, TextEnv, Usage, find_agent, play_episode
from pokegym_agents.language.adapter import Adapter

GAMES = {
    "game_envs:FourInARow-v0": {},
    "game_envs:Othello6-v0": {},
    "game_envs:CircleCat-v0": {},
    "pokegym_env:PokeGym-Latent-v0": {"task": "fact-001", "views": ["text"], "max_episode_steps": 8},
    "pokegym_env:PokeGym-v0": {"task": "nav-001", "resolution": (32, 18), "max_episode_steps": 4},
}


class Erratic:
    """Gives replies of every quality, and keeps what it was asked."""

    def __init__(self):
        self.rng, self.exchanges = np.random.default_rng(0), []

    def complete(self, request):
        command = self.rng.choice(request.schema["properties"]["actions"]["items"]["enum"])
        replies = [
            f'{{"reasoning": "Why not?", "actions": ["{command}"], "notes": "Tried {command}."}}',
            f"<think>Hm.</think>```json\n{{'action': '{command.upper()}',}}\n```",
            '{"actions": ["Fly"]}',
            "I give up.",
        ]
        self.exchanges.append((request, str(self.rng.choice(replies))))
        return Reply(self.exchanges[-1][1], Usage())


@pytest.mark.parametrize("name", GAMES)
def test_it_asks_and_plays_exactly_as_the_zero_shot_agent_does(name, monkeypatch):
    # In a board game the fallback is a random move.
    monkeypatch.setattr(Adapter, "fallback", lambda self, info: self.legal_names(info)[0])
    env, backend = gym.make(name, **GAMES[name]), Erratic()
    agent = find_agent("zero-shot")(Context.for_env(env, seed=3, model=Model(backend)))
    episode = play_episode(agent, env, seed=5)

    text = TextEnv(env, rules_in="info")
    prompt, info = text.reset(seed=5)
    invalid = fell_back = 0
    for request, reply in backend.exchanges:
        assert info["system"] == request.system
        assert prompt == "".join(part if isinstance(part, str) else "<image>" for part in request.parts)
        np.testing.assert_array_equal(
            info["images"], [part for part in request.parts if not isinstance(part, str)]
        )
        prompt, _, terminated, truncated, info = text.step(reply)
        invalid, fell_back = invalid + bool(info["invalid_reply"]), fell_back + info["fallback"]
    assert terminated or truncated
    assert invalid == sum(len(step.invalid_replies) for step in episode.steps) > 0
    assert fell_back == sum(step.fallback for step in episode.steps)


def test_an_invalid_reply_costs_its_penalty_and_only_the_last_attempt_moves_the_game():
    env = TextEnv(gym.make("game_envs:FourInARow-v0"), invalid_reward=-0.25, attempts=3)
    first, _ = env.reset(seed=0)
    for _ in range(2):
        prompt, reward, *_, info = env.step("Column four.")
        assert prompt.startswith(first)
        assert (reward, info["invalid_reply"], info["fallback"]) == (-0.25, "It had no JSON object.", False)
    prompt, reward, *_, info = env.step("")
    assert (reward, info["fallback"]) == (-0.25, True)
    assert "This is turn 2." in prompt


@pytest.mark.parametrize(("rules_in", "shown"), [("every", [1, 1]), ("first", [1, 0]), ("info", [0, 0])])
def test_the_rules_are_where_the_trainer_wants_them(rules_in, shown):
    env = TextEnv(gym.make("game_envs:Othello6-v0"), rules_in=rules_in)
    first, info = env.reset(seed=0)
    second = env.step(env.sample_random_action())[0]
    assert [each.count(info["system"]) for each in (first, second)] == shown


def test_the_last_observation_shows_the_ending_and_nothing_can_follow_it():
    env = TextEnv(gym.make("game_envs:FourInARow-v0"))
    env.reset(seed=0)
    while not (step := env.step(env.sample_random_action()))[2]:
        assert not step[4]["invalid_reply"]
    assert (step[1], "What do you do next?" in step[0]) == (-1, False)
    with pytest.raises(gym.error.ResetNeeded):
        env.step("")


def test_a_models_own_words_cannot_add_an_image():
    env = TextEnv(gym.make("pokegym_env:PokeGym-v0", **GAMES["pokegym_env:PokeGym-v0"]))
    env.reset(seed=0)
    prompt, *_, info = env.step('{"reasoning": "In the <image> I see", "actions": ["RotateLeft"]}')
    assert prompt.count("<image>") == len(info["images"]) == 4


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_it_passes_gymnasiums_checker_and_can_be_batched():
    check_env(TextEnv(gym.make("game_envs:Othello6-v0")), skip_render_check=True)
    envs = gym.make_vec("game_envs:Othello6-v0", 2, vectorization_mode="sync", wrappers=[TextEnv])
    envs.reset(seed=0)
    prompts, *_, info = envs.step((envs.call("sample_random_action")[0], "No idea."))
    assert ["This is turn 2." in each for each in prompts] == [True, False]
    assert list(map(bool, info["invalid_reply"])) == [False, True]


def test_a_copy_plays_on_by_itself_as_a_group_of_rollouts_needs():
    env = TextEnv(gym.make("game_envs:Othello6-v0"))
    env.reset(seed=0)
    twin, reply = copy.deepcopy(env), env.sample_random_action()
    assert twin.step(reply)[0] == env.step(reply)[0]


def test_what_cannot_work_is_refused():
    with pytest.raises(SetupError, match="Described"):
        TextEnv(gym.make("CartPole-v1"))
    with pytest.raises(SetupError, match="rules_in"):
        TextEnv(gym.make("game_envs:Othello6-v0"), rules_in="system")
