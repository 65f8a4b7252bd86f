"""The marks that tell a provider what to cache, and the price of what it reads and writes there."""

import json

import numpy as np
import pytest

from pokegym_agents import Message, load_model
from pokegym_agents.models import Request
from pokegym_agents.models.pricing import max_usage
from pokegym_agents.models.spec import ModelSpec

pytestmark = pytest.mark.filterwarnings("ignore:Model .* is deprecated")

FRAME = np.zeros((18, 32, 3), np.uint8)
TURN = Message("user", ("Earlier:", FRAME, "Now:", FRAME, "Your move?"), stable_parts=3)
CLAUDE = "anthropic:claude-sonnet-4-6"


def send(server, name, **settings):
    model = load_model(name, base_url=server.url, max_tokens=100, **settings)
    return model.chat([TURN], system="The rules.")


def marked(blocks, mark):
    return [block["text"] for block in blocks if mark in block]


@pytest.mark.parametrize("tile", [False, True])
def test_claude_is_told_to_cache_the_system_prompt_and_the_stable_parts(server, tile):
    server.script = [server.greeting]
    send(server, CLAUDE, tile=tile)

    (body,) = server.requests
    assert marked(body["system"], "cache_control") == ["The rules."]
    assert marked(body["messages"][0]["content"], "cache_control") == ["Now:"]
    assert "cache_control" not in body


def test_openai_is_told_the_same_where_a_write_costs_more(server, monkeypatch):
    monkeypatch.setattr(ModelSpec, "is_at_provider", True)
    monkeypatch.setenv("OPENAI_API_KEY", "a-key-for-the-test")
    server.script = [server.greeting]
    send(server, "openai:gpt-5.6")

    (body,) = server.requests
    blocks = [block for message in body["messages"] for block in message["content"]]
    assert marked(blocks, "prompt_cache_breakpoint") == ["The rules.", "Now:"]
    assert body["prompt_cache_options"]["mode"] == "explicit"


@pytest.mark.parametrize("name", ["openai:gpt-5.6", "google:gemini-2.5-flash"])
def test_other_servers_get_no_marks(server, name):
    server.script = [server.greeting]
    send(server, name)
    assert "cache" not in json.dumps(server.requests).lower()


@pytest.mark.parametrize("answers_as", ["claude-sonnet-4-6", "a-routers-own-name"])
@pytest.mark.parametrize(("use", "dollars"), [("creation", 3.75), ("read", 0.3)])
def test_what_claude_writes_or_reads_is_counted_at_its_own_price(server, answers_as, use, dollars):
    status, body = server.message("Yes.")
    usage = {"input_tokens": 100, f"cache_{use}_input_tokens": 1100, "output_tokens": 100}
    server.script = [(status, body | {"usage": usage, "model": answers_as})]
    counted = send(server, CLAUDE).usage

    assert (counted.input_tokens, counted.cached_tokens) == (1200, 1100 if use == "read" else 0)
    assert counted.cost_usd == pytest.approx((100 * 3 + 1100 * dollars + 100 * 15) / 1e6)


def test_a_prompt_that_is_all_written_to_the_cache_costs_no_more_than_was_set_aside(server):
    most = max_usage(ModelSpec(name=CLAUDE), Request("The rules.", (TURN,), max_tokens=100))
    status, body = server.message("Yes.")
    usage = {"input_tokens": 0, "cache_creation_input_tokens": most.input_tokens, "output_tokens": 100}
    server.script = [(status, body | {"usage": usage})]
    assert send(server, CLAUDE).usage.cost_usd == pytest.approx(most.cost_usd)


def test_a_server_that_counts_more_cached_tokens_than_input_is_still_priced(server):
    status, body = server.completion("Yes.", model="a-routers-own-name")
    body["usage"]["prompt_tokens_details"] = {"cached_tokens": 5000}
    server.script = [(status, body)]
    assert send(server, "openai:gpt-4o").usage.cost_usd == pytest.approx((1000 * 2.5 + 100 * 10) / 1e6)
