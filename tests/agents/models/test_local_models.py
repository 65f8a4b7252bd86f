"""Real models, downloaded from Hugging Face."""

import json

import gymnasium as gym
import numpy as np
import pytest

from pokegym_agents import (
    Configuration,
    Context,
    Message,
    ModelError,
    PromptError,
    SetupError,
    Tool,
    find_agent,
    load_model,
    play_episode,
)
from pokegym_agents.models import Request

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


def test_a_local_model_follows_a_conversation_obeys_a_stop_and_refuses_tools():
    model = load_model(TEXT, max_tokens=20)
    turns = Message.user("My name is Quill."), Message.assistant("Hello!"), Message.user("What is my name?")
    whole = model.chat(turns).text
    assert "Quill" in whole
    stopped = model.complete(Request("", turns, settings={"stop_sequences": ["Quill"]}))
    assert (stopped.text, stopped.truncated) == (whole.partition("Quill")[0], False)
    with pytest.raises(ModelError, match="takes no tools"):
        model.chat(turns, tools=[Tool("look")])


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


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    """Return a function that loads a model with a context of 400 tokens, which says what it is told to."""
    import torch
    import transformers

    def load(says, template="{% for turn in messages %}{{ turn.content }}{% endfor %}"):
        tokenizer = transformers.AutoTokenizer.from_pretrained(TEXT.removeprefix("local:"))
        tokenizer.add_tokens(["[THINK]", "[/THINK]"], special_tokens=True)
        tokenizer.chat_template = template
        sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
        config = transformers.LlamaConfig(
            vocab_size=len(tokenizer),
            max_position_embeddings=400,
            eos_token_id=tokenizer.eos_token_id,
            **sizes,
        )
        for part in (tokenizer, transformers.LlamaForCausalLM(config)):
            part.save_pretrained(tmp_path)
        prompts = []

        def generate(model, input_ids, max_new_tokens, **options):
            prompts.append(tokenizer.decode(input_ids[0]))
            reply = [*tokenizer.encode(says), tokenizer.eos_token_id][:max_new_tokens]
            return torch.cat([input_ids, torch.tensor([reply])], dim=1)

        monkeypatch.setattr(transformers.LlamaForCausalLM, "generate", generate)
        return load_model(f"local:{tmp_path}"), prompts

    return load


@pytest.mark.parametrize(
    ("says", "opening", "answer"), [("[THINK]Left?[/THINK]Right.", "", "Right."), ("Left?", "[THINK]", "")]
)
def test_thinking_that_special_tokens_mark_is_not_the_answer(tiny, says, opening, answer):
    model, _ = tiny(says, "{{ messages[-1].content }}" + opening)
    assert model.ask("Which way?").answer == answer


@pytest.mark.parametrize("check", ["", "{{ raise_exception('No system role') if messages | length > 1 }}"])
def test_the_system_text_joins_the_first_turn_if_the_template_drops_or_refuses_it(tiny, check):
    model, prompts = tiny("Yes.", check + "{{ messages[-1].content }}")
    model.ask("Hello", system="Be brief.")
    assert prompts == ["Be brief.\n\nHello"]


def test_the_end_of_the_context_and_a_loop_are_told_from_the_limit(tiny):
    model, _ = tiny("and then " * 300)
    with pytest.raises(PromptError, match="holds 400") as caught:
        model.ask("word " * 400)
    assert caught.value.too_long
    replies = model.ask("Go.", max_tokens=5), model.ask("word " * 395), model.ask("Go.", max_tokens=300)
    assert [(reply.truncated, reply.cut_by) for reply in replies] == [
        (True, None),
        (True, "model"),
        (True, "loop"),
    ]


def test_each_dtype_gets_its_own_copy_of_the_weights(tiny, tmp_path, monkeypatch):
    import torch
    import transformers

    tiny("Yes.")
    used = []

    def generate(model, input_ids, **options):
        used.append(model.dtype)
        return torch.cat([input_ids, input_ids[:, :1]], dim=1)

    monkeypatch.setattr(transformers.LlamaForCausalLM, "generate", generate)
    for dtype in ("bfloat16", None, "float16"):
        load_model(f"local:{tmp_path}", dtype=dtype).ask("Hello")
    assert used == [torch.bfloat16, torch.float32, torch.float16]


def test_a_text_model_refuses_images():
    with pytest.raises(ModelError, match="reads only text"):
        load_model(TEXT).ask([np.zeros((8, 8, 3), np.uint8)])


def test_a_folder_without_a_model_gets_a_remedy(tmp_path):
    with pytest.raises(SetupError, match="Hugging Face id or a model's folder"):
        load_model(f"local:{tmp_path}")
