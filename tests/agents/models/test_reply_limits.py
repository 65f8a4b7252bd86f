"""What a spending cap relies on: every reply has a limit, and every call a bound and a count."""

import numpy as np
import pytest

from pokegym_agents import ModelError, PromptError
from pokegym_agents.models import Message, Request, Usage
from pokegym_agents.models.loading import as_sent, load_backend
from pokegym_agents.models.pricing import estimate_usage, max_usage
from pokegym_agents.models.spec import REPLY_LIMIT, ModelSpec

pytestmark = pytest.mark.filterwarnings("ignore:Model .* is deprecated")

VIEW = np.zeros((288, 512, 3), np.uint8)
CONTEXT = 4096
FULL_CONTEXT = {
    "vllm 0.6": "This model's maximum context length is {context} tokens. However, you requested {total} "
    "tokens ({prompt} in the messages, {limit} in the completion).",
    "vllm 0.10": "'max_tokens' or 'max_completion_tokens' is too large: {limit}. This model's maximum "
    "context length is {context} tokens and your request has {prompt} input tokens "
    "({limit} > {context} - {prompt}).",
    "openrouter": "This endpoint's maximum context length is {context} tokens. However, you requested about "
    "{total} tokens ({prompt} of text input, {limit} in the output).",
    "anthropic": "input length and `max_tokens` exceed context limit: {prompt} + {limit} > {context}",
    "tgi": "`inputs` tokens + `max_new_tokens` must be <= {context}. Given: {prompt} `inputs` tokens and "
    "{limit} `max_new_tokens`",
    "quota": "Request too large for gpt-4 on tokens per min (TPM): Limit {context}, Requested {total}.",
    "vllm, no count": "This model's maximum context length is {context} tokens. However, you requested "
    "{limit} output tokens and your prompt contains at least {least} input tokens.",
}


def capped(*parts, max_tokens=None):
    return Request("", (Message.user(*parts or ["Hello"]),), max_tokens=max_tokens, must_be_limited=True)


def ask(server, name="openai:gpt-4o", **settings):
    return load_backend(ModelSpec(name=name, base_url=server.url, **settings)).complete(capped())


def small_server(server, wording, prompt, finish="stop"):
    def answer(request):
        limit = request["max_tokens"]
        if prompt + limit <= CONTEXT:
            return server.completion("Yes.", finish=finish)
        sizes = {"context": CONTEXT, "prompt": prompt, "limit": limit, "total": prompt + limit}
        words = wording.format(**sizes, least=max(CONTEXT - limit + 1, 1))
        return server.error(429 if "TPM" in words else 400, "BadRequestError", words)

    server.script = [answer]


@pytest.mark.parametrize(
    ("settings", "agents", "sent"),
    [
        ({}, None, REPLY_LIMIT),
        ({}, 50, 50),
        ({"max_tokens": 100_000}, None, 100_000),
        ({"omit": ["max_tokens"]}, 50, REPLY_LIMIT),
        ({"omit": ["max_tokens"], "max_tokens": 70}, 50, 70),
        ({"extra_body": {"max_tokens": 100_000}}, None, 100_000),
        ({"extra_body": {"max_tokens": 100_000, "max_completion_tokens": None}}, 50, 50),
        ({"extra_body": {"n_predict": -1}}, None, REPLY_LIMIT),
    ],
)
def test_the_limit_on_the_wire_is_the_one_that_was_reserved(server, settings, agents, sent):
    server.script = ["Yes."]
    spec, request = (
        ModelSpec(name="openai:gpt-4o", base_url=server.url, **settings),
        capped(max_tokens=agents),
    )
    reply = load_backend(spec).complete(request)
    assert max_usage(spec, as_sent(request, spec)).output_tokens == sent
    assert reply.parameters == {"max_tokens": sent, "max_completion_tokens": sent}


def test_anthropic_and_google_get_the_limit_with_room_for_their_thinking(server):
    server.script = [server.greeting]
    spec = ModelSpec(name="anthropic:claude-haiku-4-5", base_url=server.url, thinking="xhigh")
    sent = load_backend(spec).complete(capped()).parameters
    assert sent["thinking"]["budget_tokens"] < sent["max_tokens"] == as_sent(capped(), spec).max_tokens

    extra = {"generationConfig": {"maxOutputTokens": 900, "topK": 3}}
    sent = ask(server, "google:gemini-2.5-flash", max_tokens=500, extra_body=extra).parameters
    assert sent["generationConfig"].items() >= {"maxOutputTokens": 500, "topK": 3}.items()


@pytest.mark.parametrize("extra", [{"n": 4}, {"generationConfig": {"candidateCount": 2}}, {"plugins": []}])
def test_what_a_limit_does_not_bound_is_refused_under_a_cap(server, extra):
    with pytest.raises(ModelError, match="has no bound"):
        ask(server, extra_body=extra)
    assert server.requests == []


@pytest.mark.parametrize(
    ("refused", "words"),
    [
        ("max_completion_tokens", "Unrecognized request argument supplied: max_completion_tokens"),
        ("max_tokens", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
    ],
)
def test_a_refused_field_gives_way_to_the_other_for_good(server, refused, words):
    server.script = [lambda request: server.error(400, "invalid", words) if refused in request else "Yes."]
    sent = ask(server, max_tokens=50).parameters
    assert list(sent.values()) == [50]

    server.requests.clear()
    ask(server, max_tokens=50)
    assert len(server.requests) == 1


def test_a_server_that_takes_no_limit_cannot_be_capped(server):
    server.script = [server.error(400, "invalid", "Unknown field: max_tokens, max_completion_tokens")]
    with pytest.raises(ModelError, match="takes no limit") as caught:
        ask(server)
    assert (type(caught.value), caught.value.billed) == (ModelError, False)


@pytest.mark.parametrize(
    "words",
    [
        "max_tokens is too large: 16384. This model supports at most 4096 completion tokens.",
        "Invalid max_tokens value, the valid range of max_tokens is [1, 4096]",
        "max_tokens: 16384 > 4096, which is the maximum allowed number of output tokens",
        "max_completion_tokens=16384 cannot be greater than max_model_len=4096.",
        "Unsupported value: max_tokens is out of range",
    ],
)
def test_a_default_limit_above_the_models_is_lowered_for_good(server, words):
    refusal = server.error(400, "invalid_value", words)
    server.script = [lambda request: refusal if request["max_tokens"] > 4096 else "Yes."]
    ask(server)
    server.requests.clear()
    ask(server)
    assert [request["max_tokens"] for request in server.requests] == [4096]


@pytest.mark.parametrize("wording", FULL_CONTEXT)
def test_a_limit_that_does_not_fit_beside_the_prompt_is_no_overflow(server, wording):
    for prompt in (3900, 1000):
        small_server(server, FULL_CONTEXT[wording], prompt)
        sent, room = ask(server).parameters["max_tokens"], CONTEXT - prompt
        assert sent > 0.74 * room if "no count" in wording else sent == room

    small_server(server, FULL_CONTEXT[wording], prompt=5000)
    with pytest.raises(PromptError) as caught:
        ask(server)
    assert (caught.value.too_long, caught.value.billed) == (True, False)


def test_a_reply_that_meets_a_lowered_limit_was_cut_by_the_model(server):
    small_server(server, FULL_CONTEXT["openrouter"], prompt=3996, finish="length")
    assert (ask(server).cut_by, ask(server, max_tokens=100).cut_by) == ("model", None)


def test_a_refusal_for_thinking_too_long_is_a_paid_cut_off(server):
    words = "Could not finish the message because max_tokens or model output limit was reached."
    server.script = [server.error(400, "invalid_request_error", words)]
    reply = ask(server, max_tokens=50)
    assert (reply.truncated, reply.usage.output_tokens, len(server.requests)) == (True, 50, 1)


def test_a_reply_over_its_limit_is_reported(server):
    server.script = ["Yes."]
    assert ask(server, max_tokens=100).warnings == ()
    assert "over its limit" in ask(server, max_tokens=99).warnings[0]


def test_one_request_is_never_paid_for_twice(server):
    status, body = server.candidate("Ye", finish="CONTINUATION")
    body["candidates"][0]["continuationToken"] = "bW9yZQ=="
    server.script = [(status, body), server.candidate("s.")]
    with pytest.raises(ModelError, match="second paid request") as caught:
        ask(server, "google:gemini-2.5-flash")
    assert (caught.value.billed, len(server.requests)) == (True, 1)


def test_thinking_that_only_the_total_counts_is_output(server):
    status, body = server.completion("Yes.", usage=(20, 198))
    body["usage"]["total_tokens"] = 623
    server.script = [(status, body)]
    assert ask(server).usage == Usage(1, 20, 603, pytest.approx(20 * 2.5e-6 + 603 * 10e-6))


@pytest.mark.parametrize(
    ("name", "tokens"),
    [
        ("openai:gpt-4o-mini", 8500),
        ("openai:openai/gpt-4o-mini", 8500),
        ("openai:gpt-4o", 255),
        ("openai:gpt-4.1-mini", 234),
        ("google:gemini-3-pro-preview", 1120),
        ("anthropic:claude-sonnet-4-6", 209),
        ("openai:my-own", 256),
    ],
)
def test_a_view_is_counted_by_its_providers_rule(name, tokens):
    spec, request = ModelSpec(name=name), capped(VIEW, max_tokens=1)
    assert estimate_usage(spec, request, 1).input_tokens == tokens < max_usage(spec, request).input_tokens


@pytest.mark.parametrize(
    ("name", "settings", "prices"),
    [
        ("anthropic:claude-haiku-4-5", {}, (1.25, 5)),
        ("openai:gpt-5.4", {}, (5, 22.5)),
        ("openai:gpt-4o", {"extra_body": {"service_tier": "priority"}}, (4.25, 17)),
    ],
    ids=["cache write", "long context", "priority"],
)
def test_the_bound_has_a_token_for_each_byte_and_every_surcharge(name, settings, prices):
    most = max_usage(ModelSpec(name=name, **settings), capped("語" * 100_000, max_tokens=1000))
    assert 300_000 < most.input_tokens < 302_000
    assert most.cost_usd == pytest.approx((most.input_tokens * prices[0] + 1000 * prices[1]) / 1e6)
