import asyncio
import base64
import subprocess
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from pokegym_agents import ModelError, SetupError, load_model
from pokegym_agents.models import Usage
from pokegym_agents.models.loading import tile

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


def test_an_unknown_price_is_never_zero_and_can_be_given(server):
    server.script = [server.completion("Yes.", model="my-own")]
    unpriced = load_model("openai:my-own", base_url=server.url)
    priced = load_model("openai:my-own", base_url=server.url, input_price=2, output_price=10)
    assert unpriced.ask("Hello").usage == Usage(1, 1000, 100, None)
    assert priced.ask("Hello").usage == Usage(1, 1000, 100, pytest.approx(0.003))


@pytest.mark.parametrize("usage", [None, (0, 0)])
def test_tokens_that_the_server_did_not_count_are_estimated_and_marked(server, model, usage):
    server.script = [server.completion("word" * 10, usage=usage)]
    cost = pytest.approx(355 * 2.5e-6 + 10 * 10e-6)
    assert model.ask(["word" * 100, RED]).usage == Usage(1, 100 + 255, 10, cost, estimated_calls=1)


def test_cached_tokens_are_counted_and_cost_less(server, model):
    status, body = server.completion("Yes.")
    body["usage"]["prompt_tokens_details"] = {"cached_tokens": 800}
    server.script = [(status, body)]
    cost = pytest.approx(200 * 2.5e-6 + 800 * 1.25e-6 + 100 * 10e-6)
    assert model.ask("Hello").usage == Usage(1, 1000, 100, cost, cached_tokens=800)


def test_a_prompt_that_the_server_cut_short_gets_a_warning(server, model):
    server.script = [server.completion("Yes.", usage=(count, 5)) for count in (8100, 2048)]
    whole, cut = (model.ask("word " * 8000) for _ in range(2))
    assert whole.warnings == ()
    assert "context length" in cut.warnings[0]


@pytest.mark.filterwarnings("ignore:Sampling parameters")
def test_the_parameters_that_were_really_sent_are_kept(server):
    server.script = ["Yes."]
    tuned = load_model("openai:gpt-4o", base_url=server.url, temperature=0.5, top_p=0.9, max_tokens=50)
    expected = {"temperature": 0, "top_p": 0.9, "max_tokens": 50, "max_completion_tokens": 50}
    assert tuned.ask("Hello", temperature=0, max_tokens=99).parameters == expected

    reasoner = load_model("openai:o3", base_url=server.url, temperature=0.5).ask("Hello")
    assert "temperature" not in server.requests[-1]
    assert reasoner.parameters == {}
    assert "takes no temperature" in reasoner.warnings[0]


@pytest.mark.parametrize(
    ("settings", "complaint", "remedy"),
    [
        ({"max_tokens": 9000}, "max_tokens is too large: 9000", "Change max_tokens in the model's"),
        ({"thinking": "high"}, '"gemma3:12b" does not support thinking', "Change thinking in the model's"),
        ({"temperature": 1}, "temperature is not supported", "Change temperature in the model's"),
        (
            {"temperature": 1, "top_p": 0.5},
            "Give temperature or top_p, not both",
            "Change temperature or top_p",
        ),
    ],
)
def test_a_refused_parameter_is_named(server, settings, complaint, remedy):
    server.script = [server.error(400, "invalid_request_error", complaint)]
    with pytest.raises(ModelError, match=remedy):
        load_model("openai:gpt-4o", base_url=server.url, **settings).ask("Hello")
    assert len(server.requests) == 1


def test_a_refused_parameter_that_an_agent_sets_can_be_omitted(server, model):
    refusal = server.error(400, "invalid_request_error", "temperature is not supported")
    server.script = [lambda request: refusal if "temperature" in request else "Yes."]
    with pytest.raises(ModelError, match=r'omit=\["temperature"\]'):
        model.ask("Hello", temperature=1)
    assert (
        load_model("openai:gpt-4o", base_url=server.url, omit=["temperature"]).ask("Hi", temperature=1).text
    )


def test_a_tile_holds_every_image_unchanged_and_in_order():
    views = [np.full((18, 64, 3), level, np.uint8) for level in (10, 20, 30, 40)]
    *text, grid = tile([part for name, view in zip("abcd", views, strict=True) for part in (name, view)])
    assert "".join(text).split("\n")[:4] == ["a (panel 1)", "b (panel 2)", "c (panel 3)", "d (panel 4)"]
    panels = [panel for row in np.vsplit(grid, 2) for panel in np.hsplit(row, 2)]
    assert np.array_equal([panel[-18:] for panel in panels], views)
    assert len({panel[:-18].tobytes() for panel in panels}) == 4


def test_a_key_goes_to_the_server_and_never_into_an_error(server, monkeypatch):
    monkeypatch.setenv("LAB_KEY", "sk-very-secret")
    server.script = [server.error(401, "invalid_api_key", "Wrong key: sk-very-secret")]
    with pytest.raises(ModelError, match=r"Wrong key: \$LAB_KEY") as caught:
        load_model("openai:gpt-4o", base_url=server.url, key_env="LAB_KEY").ask("Hello")
    assert server.keys == ["Bearer sk-very-secret"]
    assert "very-secret" not in "".join(traceback.format_exception(caught.value))


def test_threads_and_a_notebooks_event_loop_can_ask(server, model):
    server.script = [lambda request: request["messages"][0]["content"][0]["text"]]

    async def cell():
        return model.ask("In a cell").text

    assert asyncio.run(cell()) == "In a cell"
    with ThreadPoolExecutor(4) as pool:
        assert [reply.text for reply in pool.map(model.ask, "abcdefgh")] == list("abcdefgh")


def test_half_a_character_cannot_reach_a_log(server, model):
    server.script = ["Yes \ud83d"]
    assert model.ask("Hello").text == "Yes ?"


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


def test_a_rate_limit_is_waited_out_for_as_long_as_the_server_asks(server, model, caplog):
    server.script = [*[server.error(429, "rate_limit_exceeded", "Slow down")] * 10, "Yes."]
    assert model.ask("Hello").text == "Yes."
    assert (len(server.requests), model.usage["actor"].calls) == (11, 1)
    assert "Retry 1 of 60 in 0 s" in caplog.text  # Without Retry-After it would be a second or more.


@pytest.mark.parametrize(
    ("status", "code", "message", "attempts"),
    [
        (401, "invalid_api_key", "Check the API key", 1),
        (404, "model_not_found", "Check the model's name", 1),
        (429, "insufficient_quota", "quota is spent", 1),
        (400, "unsupported_parameter", "the server's words", 1),
        (400, "context_length_exceeded", "longer than the server's context", 1),
        (503, "overloaded", "the server's words", 2),
        (200, "upstream_error", "the server's words", 2),
    ],
)
def test_a_refusal_is_an_error_and_is_retried_only_if_it_may_pass(server, status, code, message, attempts):
    server.script = [server.error(status, code, "the server's words")]
    with pytest.raises(ModelError, match=message):
        load_model("openai:gpt-4o", base_url=server.url, retries=1).ask("Hello")
    assert len(server.requests) == attempts


def test_a_silent_server_times_out(server):
    server.script = [None]
    with pytest.raises(ModelError, match="raise the model's timeout"):
        load_model("openai:gpt-4o", base_url=server.url, timeout=0.3, retries=0).ask("Hello")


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
    assert server.requests[0]["system"][-1]["cache_control"]["type"] == "ephemeral"


def test_google_is_spoken_to_in_its_own_api(server):
    server.script = [server.candidate("Red.")]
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
        ("openai:llama", "http://me:secret@localhost", "leave out any key"),
        ("local:llama", "http://localhost:8000", "say openai:llama"),
    ],
)
def test_a_bad_model_setting_gets_a_remedy(monkeypatch, name, base_url, message):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    with pytest.raises(SetupError, match=message):
        load_model(name, base_url=base_url)


@pytest.mark.parametrize(
    ("name", "dtype", "message"),
    [("openai:llama", "bfloat16", "set it on the server"), ("local:llama", "bf16", "bfloat16")],
)
def test_a_dtype_that_cannot_be_used_gets_a_remedy(name, dtype, message):
    with pytest.raises(SetupError, match=message):
        load_model(name, dtype=dtype)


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
