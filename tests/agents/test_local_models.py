"""Real models, downloaded from Hugging Face."""

import json

import gymnasium as gym
import numpy as np
import pytest

from pokegym_agents import (
    Configuration,
    Context,
    ModelError,
    SetupError,
    find_agent,
    load_model,
    play_episode,
)

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("models")]

VISION = "local:HuggingFaceTB/SmolVLM-256M-Instruct"
TEXT = "local:HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.mark.parametrize("steps", [1, pytest.param(3, marks=pytest.mark.nightly)])
def test_zero_shot_plays_the_city_with_a_real_vision_language_model(steps):
    env = gym.make("pokegym_env:PokeGym-v0", task="nav-001", max_episode_steps=steps)
    model = load_model(VISION)
    episode = play_episode(find_agent("zero-shot")(Context.for_env(env, seed=0, model=model)), env, seed=0)

    assert [(step.fallback, step.invalid_replies) for step in episode.steps] == [(False, ())] * steps
    assert np.any(episode.primitive_actions), "the fallback is an all-none action, and so was every reply"
    assert model.usage["actor"].calls == steps
    assert model.usage["actor"].input_tokens > steps * 4 * 64, "each of the four frames is 64 tokens"


def test_a_text_model_follows_a_schema_and_samples_by_its_seed():
    schema = {"type": "array", "items": {"enum": ["red", "green", "blue"]}, "minItems": 3, "maxItems": 3}

    def samples(seed):
        model = load_model(TEXT, seed=seed)
        return [model.ask("Name three colours.", schema=schema, temperature=5.0).text for _ in range(3)]

    texts = samples(0)
    assert all(
        len(colours) == 3 and set(colours) <= {"red", "green", "blue"} for colours in map(json.loads, texts)
    )
    assert len(set(texts)) > 1
    assert samples(0) == texts


def test_the_schema_of_a_configuration_can_be_enforced():
    reply = load_model(TEXT).ask("Configure.", schema=Configuration.model_json_schema(), max_tokens=8)
    assert reply.text.startswith("{")


def test_a_reply_that_meets_the_token_limit_is_marked():
    reply = load_model(TEXT).ask("Tell a long story.", max_tokens=3)
    assert (reply.truncated, reply.usage.output_tokens) == (True, 3)


def test_a_text_model_refuses_images():
    with pytest.raises(ModelError, match="reads only text"):
        load_model(TEXT).ask([np.zeros((8, 8, 3), np.uint8)])


def test_a_folder_without_a_model_gets_a_remedy(tmp_path):
    with pytest.raises(SetupError, match="Hugging Face id or a model's folder"):
        load_model(f"local:{tmp_path}")
