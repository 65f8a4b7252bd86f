import base64
import subprocess
import sys

import cv2
import numpy as np
import pytest

from pokegym_agents import ModelError, SetupError, load_model
from pokegym_agents.models import Usage

# The priced models below are named for their known prices, and their providers will retire them.
pytestmark = pytest.mark.filterwarnings("ignore:Model .* is deprecated")

RED = np.full((18, 32, 3), (250, 0, 0), np.uint8)


@pytest.fixture
def model(server):
    return load_model("openai:gpt-4o", base_url=server.url)


def test_the_system_prompt_goes_first_and_images_go_as_jpeg(server, model):
    server.script = ["A red wall."]
    assert model.ask(["Look:", RED, "What is it?"], system="Be brief.").text == "A red wall."

    system, user = server.requests[0]["messages"]
    assert system == {"role": "system", "content": "Be brief."}
    assert [part["type"] for part in user["content"]] == ["text", "image_url", "text"]
    header, data = user["content"][1]["image_url"]["url"].split(",")
    assert header == "data:image/jpeg;base64"
    sent = cv2.imdecode(np.frombuffer(base64.b64decode(data), np.uint8), cv2.IMREAD_COLOR_RGB)
    np.testing.assert_allclose(sent.astype(int), RED, atol=3)


def test_only_the_parameters_that_are_set_are_sent(server, model):
    server.script = ["Yes."]
    model.ask("Hello", schema={"type": "object"})
    model.ask("Hello", temperature=0, max_tokens=5)

    bare, tuned = server.requests
    assert set(bare) <= {"model", "messages", "stream"}
    assert (tuned["temperature"], tuned["max_completion_tokens"]) == (0, 5)


def test_tokens_and_cost_are_kept_by_role(server, model):
    server.script = ["Yes."]
    for role in ("actor", "actor", "evolver"):
        model.ask("Hello", role=role)

    price = 1000 * 2.5e-6 + 100 * 10e-6
    assert model.take_usage() == {
        "actor": Usage(2, 2000, 200, pytest.approx(2 * price)),
        "evolver": Usage(1, 1000, 100, pytest.approx(price)),
    }
    assert model.usage == {}


def test_an_unknown_price_or_token_count_is_never_zero(server, model):
    server.script = [
        "Yes.",
        server.completion("Yes.", model="my-own"),
        server.completion("Yes.", usage=False),
    ]
    model.ask("Hello")
    model.ask("Hello")
    assert model.usage["actor"] == Usage(2, 2000, 200, None)
    model.ask("Hello")
    assert model.usage["actor"] == Usage(3, None, None, None)


def test_thinking_is_kept_but_is_not_the_answer(server, model):
    server.script = [
        "<think>Left?</think>Right.",
        server.completion(None, reasoning_content="Left?"),
        server.completion(None, reasoning_content="Left?", finish="length"),
    ]
    replies = [model.ask("Which way?") for _ in range(3)]

    assert [(reply.answer, reply.truncated) for reply in replies] == [
        ("Right.", False),
        ("", False),
        ("", True),
    ]
    assert all("Left?" in reply.text for reply in replies)
    assert model.usage["actor"].output_tokens == 300


def test_a_rate_limit_is_waited_out(server, model):
    server.script = [server.error(429, "rate_limit_exceeded", "Slow down"), "Yes."]
    assert model.ask("Hello").text == "Yes."
    assert (len(server.requests), model.usage["actor"].calls) == (2, 1)


@pytest.mark.parametrize(
    ("status", "code", "message"),
    [
        (401, "invalid_api_key", "Check the API key"),
        (404, "model_not_found", "Check the model's name"),
        (429, "insufficient_quota", "quota is spent"),
        (400, "unsupported_parameter", "the server's words"),
        (503, "overloaded", "the server's words"),
        (200, "upstream_error", "the server's words"),
    ],
)
def test_a_refusal_is_an_error_and_never_a_reply(server, model, status, code, message):
    server.script = [server.error(status, code, "the server's words")]
    with pytest.raises(ModelError, match=message):
        model.ask("Hello")


def test_a_silent_server_times_out(server):
    server.script = [None]
    with pytest.raises(ModelError, match=r"timed out after 0\.3 seconds"):
        load_model("openai:gpt-4o", base_url=server.url, timeout=0.3).ask("Hello")


def test_anthropic_is_spoken_to_in_its_own_api(server):
    message = {"id": "1", "type": "message", "role": "assistant", "model": "claude-sonnet-4-6", "content": []}
    events = [
        {"type": "message_start", "message": message | {"usage": {"input_tokens": 1000, "output_tokens": 0}}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Red."}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 100}},
        {"type": "message_stop"},
    ]
    server.script = [(200, events)]
    reply = load_model("anthropic:claude-sonnet-4-6", base_url=server.url).ask([RED], system="Be brief.")

    assert (reply.text, reply.usage) == ("Red.", Usage(1, 1000, 100, pytest.approx(0.0045)))
    assert server.requests[0]["messages"][0]["content"][0]["source"]["media_type"] == "image/jpeg"


def test_google_is_spoken_to_in_its_own_api(server):
    body = {
        "candidates": [{"content": {"role": "model", "parts": [{"text": "Red."}]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1000, "candidatesTokenCount": 100, "totalTokenCount": 1100},
        "modelVersion": "gemini-2.5-flash",
    }
    server.script = [(200, body)]
    reply = load_model("google:gemini-2.5-flash", base_url=server.url).ask([RED], system="Be brief.")

    assert (reply.text, reply.usage) == ("Red.", Usage(1, 1000, 100, pytest.approx(0.00055)))
    assert "image/jpeg" in server.requests[0]["contents"][0]["parts"][0]["inlineData"].values()


@pytest.mark.parametrize(
    ("name", "base_url", "message"),
    [
        ("gpt-4o", None, "PROVIDER:NAME"),
        ("opnai:gpt-4o", None, "Did you mean 'openai'"),
        ("anthropic:claude", None, "Set ANTHROPIC_API_KEY"),
        ("openai:llama", "localhost:8000", "must start with http"),
        ("local:llama", "http://localhost:8000", "say openai:llama"),
    ],
)
def test_a_bad_model_setting_gets_a_remedy(monkeypatch, name, base_url, message):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    with pytest.raises(SetupError, match=message):
        load_model(name, base_url=base_url)


def test_a_prompt_part_of_the_wrong_kind_is_named(scripted):
    with pytest.raises(TypeError, match=r"not float64 \(4, 4\)"):
        scripted("")[0].ask([np.zeros((4, 4))])


@pytest.mark.parametrize(
    ("name", "library", "extra"), [("openai:x", "pydantic_ai", "llm"), ("local:x", "llguidance", "learn")]
)
def test_a_missing_extra_is_named(name, library, extra):
    program = (
        f"import sys; sys.modules[{library!r}] = None; import pokegym_agents; "
        f"assert 'torch' not in sys.modules; pokegym_agents.load_model({name!r})"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stderr.strip().endswith(f"extra: pip install 'pokegym-env[{extra}]'")
