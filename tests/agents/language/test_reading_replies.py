"""The move that is played for a reply, as open models really write them."""

import json

import gymnasium as gym
import pydantic
import pytest

from pokegym_agents import Actor, Context, PromptError, Reply, Usage, load_model
from pokegym_agents.language.structured import StructuredCaller
from pokegym_agents.models.errors import CutOffError

C2, C5 = (json.dumps({"reasoning": "ok", "actions": [column]}) for column in ("c2", "c5"))
FINAL = "<|end|><|start|>assistant<|channel|>"
THINKING = {
    "qwen": ("<think>", "</think>"),
    "gpt-oss": ("<|channel|>analysis<|message|>", f"{FINAL}final<|message|>"),
    "gpt-oss as json": ("<|channel|>analysis<|message|>", f"{FINAL}final <|constrain|>json<|message|>"),
    "gpt-oss call": (
        "<|channel|>analysis<|message|>",
        f"{FINAL}commentary to=functions.play json<|message|>",
    ),
    "gpt-oss stripped": ("analysis", "assistantfinal"),
    "gemma": ("<|channel>thought\n", "<channel|>"),
    "mistral": ("[THINK]", "[/THINK]"),
    "seed": ("<seed:think>", "</seed:think>"),
    "minimax": ("<mm:think>", "</mm:think>"),
    "command": ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    "kimi-vl": ("◁think▷", "◁/think▷"),
    "kimi": ("<|open|>think<|sep|>", "<|close|>think<|sep|><|open|>response<|sep|>"),
    "apriel": ("Here are my reasoning steps:\n", "\n[BEGIN FINAL RESPONSE]\n"),
}


class Lesson(pydantic.BaseModel):
    lesson: str


@pytest.fixture(scope="module")
def board():
    return gym.make("game_envs:FourInARow-v0")


@pytest.fixture
def move(board):
    """Return a function from a model to the name of its move, which is None for a fallback."""

    def play(model):
        context = Context.for_env(board, seed=0, model=model)
        action = Actor(context).act(*board.reset(seed=0))
        return None if context.log.fallback else context.action_names[action]

    return play


def cut_off(prompt=1000, written=100, **fields):
    return Reply(C2, Usage(1, prompt, written), truncated=True, **fields)


@pytest.mark.parametrize(("begin", "end"), THINKING.values(), ids=THINKING)
def test_the_answer_follows_the_thinking_and_there_is_none_until_that_ends(begin, end):
    assert Reply(f"{begin}Maybe {C2}{end}{C5}", Usage()).answer == C5
    assert Reply(f"Maybe {C2}{end}{C5}", Usage()).answer == C5, "the template has written the first marker"
    assert Reply(f"{begin}Perhaps {C2} but", Usage()).answer == ""


def test_the_markers_survive_the_client_library(server, move):
    model = load_model("openai:gpt-oss-20b", base_url=server.url)
    server.script = [f"<think>Perhaps {C2} but"]
    assert (model.ask("Move.").answer, move(model)) == ("", None)

    begin, end = THINKING["gpt-oss"]
    server.script = [f"{begin}Maybe {C2}{end}{C5}<|return|>"]
    assert (model.ask("Move.").answer, move(model)) == (C5, "c5")


@pytest.mark.parametrize(
    "reply",
    [
        f"The candidates are {{c4, c5}}.\n```json\n{C5}\n```",
        f"{C5} leaves {{c4}} open, or :-}}",
        f'With {{"c4": 0.1, "c5": 0.9}} as my odds: {C5}',
        f'The form is {{"reasoning": "...", "actions": ["<command>"]}}, so: {C5}',
        f'{{"actions": ["c5"]}} Again, in full: {C5}',
        '{"reasoning": "ok", "actions": ["c5"],}',
        "{'reasoning': 'it's ok', 'actions': ['c5']}",
        "{reasoning: ok, actions: [c5]}",
        "{“reasoning”: “ok”, “actions”: [“c5”]}",
        '{"reasoning": "one\ntwo {", "actions": ["c5"], // the centre\n}',
        '{"reasoning": "the "best" one, caf\\u00e9", "actions": ["c5"]}',
        '{"reasoning": "no <think> tags", "actions": ["c5"]}',
        '{"reasoning": null, "actions": "c5"}',
        '{"action": "c5"}',
        '{"actions": [" C5"]}',
        f'<tool_call>{{"name": "play", "arguments": {C5}}}</tool_call>',
        json.dumps({"type": "function", "function": {"name": "play", "arguments": C5}}),
    ],
)
def test_a_reply_with_one_reading_is_played(scripted, move, reply):
    assert move(scripted(reply)[0]) == "c5"


@pytest.mark.parametrize(
    "reply",
    [
        f"Either {C2} or {C5}",
        f'{C2} No: {{"actions": ["c9"]}}',
        f'{C2} Or better, {{"actions": ["c5"',
        f"{C2} <think>Wait,",
        '{"reasoning": "ok", "actions": ["c5"]',
        '{"actions": ["c2"], "actions": ["c5"]}',
        "{'actions': ['c2'], 'actions': ['c5']}",
        '{"actions": "c2", "c5"}',
        '{"actions": ["c5", ...]}',
        '{"actions": ["c2" or "c5"]}',
    ],
)
def test_a_reply_that_is_unfinished_or_has_two_readings_is_not(scripted, move, reply):
    assert move(scripted(reply)[0]) is None


def test_a_tool_call_is_played(server, move):
    call = {"id": "1", "type": "function", "function": {"name": "play", "arguments": C5}}
    server.script = [server.completion(None, finish="tool_calls", tool_calls=[call])]
    assert move(load_model("openai:gpt-4o", base_url=server.url)) == "c5"


def test_when_every_reply_is_cut_off_the_user_is_told_to_raise_the_limit(server, move, board):
    server.script = [server.completion(C2[:20], finish="length")]
    model = load_model("openai:gpt-4o", base_url=server.url, max_tokens=100)
    with pytest.raises(CutOffError, match=r"after 100 tokens\. Raise the model's max_tokens"):
        move(model)
    with pytest.raises(CutOffError):
        StructuredCaller(Context.for_env(board), model, attempts=2).ask(["Reflect."], Lesson, system="")


@pytest.mark.parametrize(
    "replies", [[cut_off(cut_by="model")], [cut_off(4000, 96), cut_off(4020, 76)]], ids=["told", "inferred"]
)
def test_replies_that_fill_the_context_are_an_overflow(scripted, move, replies):
    with pytest.raises(PromptError) as caught:
        move(scripted(*replies)[0])
    assert caught.value.too_long


@pytest.mark.parametrize(
    "replies", [[cut_off(cut_by="loop")], [cut_off(), "No idea."]], ids=["loop", "heard"]
)
def test_a_model_that_a_higher_limit_would_not_help_gets_the_fallback(scripted, move, replies):
    assert move(scripted(*replies)[0]) is None


def test_an_adviser_makes_room_for_a_reply_that_filled_the_context(scripted, board):
    model, requests = scripted(cut_off(cut_by="model"), "{'lesson': 'Block.',}")
    answer = StructuredCaller(Context.for_env(board), model, attempts=1).ask(["x" * 1000], Lesson, system="")
    assert answer == Lesson(lesson="Block.")
    assert len(requests[1].parts[0]) <= 500
