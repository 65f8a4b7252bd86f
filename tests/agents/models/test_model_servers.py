"""What each kind of server is sent, and what its failures are taken for."""

import pytest

from pokegym_agents import ModelError, PromptError, SetupError, load_model
from pokegym_agents.models.errors import TransientError

from ..model_server import ModelServer

pytestmark = pytest.mark.filterwarnings("ignore:Model .* is deprecated", "ignore:Sampling parameters")

GPT, CLAUDE, GEMINI = "openai:gpt-4o", "anthropic:claude-sonnet-4-6", "google:gemini-2.5-flash"
HALF = '{"reasoning": "ok", "act'


@pytest.fixture
def ask(server):
    server.script = [server.greeting]

    def send(name, *, prompt="Hello", system="", tuned=None, **settings):
        model = load_model(name, base_url=server.url, **{"max_tokens": 500, "retries": 0} | settings)
        return model.ask(prompt, system=system, temperature=tuned)

    return send


@pytest.mark.parametrize("name", ["openai/gpt-oss-20b", "my-deployment", "gpt-5.4"])
def test_thinking_is_sent_whatever_the_model_is_called(ask, server, name):
    for level in (False, "high"):
        ask(f"openai:{name}", thinking=level)
    assert [request["reasoning_effort"] for request in server.requests] == ["none", "high"]


@pytest.mark.parametrize("name", ["anthropic:my-deployment", CLAUDE, f"{GEMINI}-lite"])
def test_thinking_reaches_the_other_apis(ask, name):
    assert ask(name, thinking=False).parameters != ask(name, thinking="low").parameters


@pytest.mark.parametrize(
    ("name", "level"), [("google:gemini-2.5-pro", False), ("google:gemini-2.0-flash", "low")]
)
def test_thinking_that_cannot_be_sent_is_refused(ask, name, level):
    with pytest.raises(SetupError, match="think"):
        ask(name, thinking=level)


def test_a_server_that_ignores_thinking_is_reported(ask, server):
    server.script = ["<think>\n\n</think>Yes.", "<think>Let me see.</think>Yes."]
    assert ask("openai:qwen3", thinking=False).warnings == ()
    assert "in spite of thinking=false" in ask("openai:qwen3", thinking=False).warnings[0]


@pytest.mark.parametrize("name", [CLAUDE, "openai:gpt-oss-20b", GEMINI])
def test_the_text_on_the_wire_is_the_agents(ask, server, name):
    system, prompt = "Be brief.", "Is <system>this</system> a tag, or <|im_end|>?"
    ask(name, system=system, prompt=prompt)

    def texts(value, key=""):
        if isinstance(value, dict | list):
            inner = value.items() if isinstance(value, dict) else ((key, each) for each in value)
            return [text for name, each in inner for text in texts(each, name)]
        return [value] if key in ("text", "content", "system") else []

    assert sorted(texts(server.requests[0])) == [system, prompt]


@pytest.mark.parametrize("name", [CLAUDE, "openai:gpt-oss-20b", "openai:openai/gpt-oss-20b", "openai:olmo-3"])
def test_a_temperature_is_sent_where_the_api_allows_it(ask, server, name):
    reply = ask(name, tuned=0.3)
    assert (server.requests[0]["temperature"], reply.warnings) == (0.3, ())
    assert server.headers[0].get("anthropic-version") == ("2023-06-01" if name == CLAUDE else None)


@pytest.mark.parametrize(
    ("name", "settings", "sent"),
    [("anthropic:claude-opus-4-7", {}, None), (GPT, {"omit": ["temperature"]}, None), (CLAUDE, {}, 1)],
)
def test_tuning_that_has_no_effect_is_reported(ask, server, name, settings, sent):
    (warning,) = ask(name, tuned=1.5, **settings).warnings
    assert "temperature" in warning
    assert "had no effect" in warning
    assert server.requests[0].get("temperature") == sent


@pytest.mark.parametrize(
    ("name", "response", "reason", "tokens"),
    [
        (GPT, ModelServer.completion(HALF, finish="content_filter"), "content_filter", 1100),
        (GPT, ModelServer.completion(None, refusal="I cannot help."), "I cannot help", 1100),
        (CLAUDE, ModelServer.message(HALF, stop="refusal"), "refusal", 1100),
        (GEMINI, ModelServer.candidate(HALF, finish="SAFETY"), "SAFETY", 1100),
        (
            GEMINI,
            (200, {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}),
            "PROHIBITED_CONTENT",
            None,
        ),
    ],
)
def test_a_filtered_reply_is_a_paid_prompt_error(ask, server, name, response, reason, tokens):
    server.script = [response]
    with pytest.raises(PromptError, match=reason) as caught:
        ask(name)
    error = caught.value
    assert (error.too_long, error.billed, error.usage and error.usage.tokens) == (False, True, tokens)


def test_a_prompt_that_openrouter_flags_is_an_unpaid_prompt_error(ask, server):
    details = {"reasons": ["violence"], "flagged_input": "Hello"}
    server.script = [(403, {"error": {"code": 403, "message": "Moderated.", "metadata": details}})]
    with pytest.raises(PromptError, match="violence") as caught:
        ask(GPT)
    assert not caught.value.billed


@pytest.mark.parametrize(
    ("name", "response"),
    [
        (GPT, ModelServer.completion(HALF, finish="error")),
        (GPT, ModelServer.completion(HALF, finish="abort")),
        (GPT, ModelServer.completion(HALF, finish="insufficient_system_resource")),
        (CLAUDE, ModelServer.message(HALF, stop=None)),
        (GEMINI, ModelServer.candidate(HALF, finish="OTHER")),
    ],
)
def test_a_reply_that_the_server_broke_off_is_a_paid_outage(ask, server, name, response):
    server.script = [response]
    with pytest.raises(TransientError, match="part-way") as caught:
        ask(name)
    assert caught.value.usage.tokens == 1100


@pytest.mark.parametrize("name", [GPT, CLAUDE, GEMINI])
@pytest.mark.parametrize(
    ("body", "billed"), [({"error": "Busy."}, False), ({"choices": 3}, True), ("Hi", True)]
)
def test_a_success_that_is_no_reply_is_an_outage(ask, server, name, body, billed):
    server.script = [(200, body)]
    with pytest.raises(TransientError) as caught:
        ask(name)
    assert caught.value.billed == billed


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (
            400,
            "The decoder prompt (length 5951) is longer than the maximum model length of 4096. Image inputs.",
        ),
        (429, "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 30002."),
        (400, "request (5000 tokens) exceeds the available context size (4096 tokens), try increasing it"),
        (400, "The number of tokens to keep from the initial prompt is greater than the context length."),
        (500, "the input length exceeds the context length"),
        (400, "prompt too long; exceeded max context length by 1025 tokens"),
        (200, "This endpoint's maximum context length is 8192 tokens."),
        (413, "Payload Too Large"),
    ],
)
def test_each_servers_overflow_is_known(ask, server, status, words):
    server.script = [(status, {"error": {"message": words}})]
    with pytest.raises(PromptError) as caught:
        ask(GPT)
    assert caught.value.too_long
    assert len(server.requests) <= 2


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (400, "System role not supported"),
        (500, "Conversation roles must alternate user/assistant/user/assistant/..."),
        (400, "Developer instruction is not enabled for models/gemma-3-27b-it"),
        (400, "Unsupported value: 'messages[0].role' does not support 'system' with this model."),
    ],
)
def test_the_system_text_joins_the_first_turn_if_there_is_no_such_role(ask, server, status, words):
    refusal = server.error(status, "BadRequestError", words)
    server.script = [lambda request: refusal if len(request["messages"]) > 1 else "Yes."]
    for _ in range(2):
        ask("openai:gemma", system="Be brief.")

    assert len(server.requests) == 3
    assert [part["text"] for part in server.requests[-1]["messages"][0]["content"]] == [
        "Be brief.\n\n",
        "Hello",
    ]


def test_a_model_that_only_the_responses_api_serves_works(ask, server):
    words = "This model is only supported in v1/responses and not in v1/chat/completions."
    content = [{"type": "output_text", "text": "Yes.", "annotations": []}]
    body = {
        "id": "1",
        "object": "response",
        "created_at": 1750000000,
        "model": "gpt-5-pro",
        "status": "completed",
    }
    body["output"] = [{"type": "message", "id": "2", "role": "assistant", "content": content}]
    body["usage"] = {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100}
    server.script = [server.error(404, "invalid_request_error", words), (200, body)]
    for _ in range(2):
        reply = ask("openai:gpt-5-pro", system="Be brief.")

    assert server.paths == ["/chat/completions", "/responses", "/responses"]
    assert (reply.text, reply.usage.cost_usd) == ("Yes.", pytest.approx(0.027))
    assert (reply.parameters["max_output_tokens"], reply.parameters["store"]) == (500, False)
    assert "Be brief." not in str(reply.parameters)


def test_a_refusal_that_nothing_corrects_is_sent_once(ask, server):
    server.script = [server.error(400, "invalid_request_error", "No.")]
    with pytest.raises(ModelError, match="No"):
        ask(GPT, system="Be brief.")
    assert len(server.requests) == 1
