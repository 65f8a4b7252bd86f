"""`Model.chat`: conversations and tools, as each provider's server receives them."""

import json

import numpy as np
import pytest

from pokegym_agents import Message, Tool, ToolCall, load_model
from pokegym_agents.models import Request
from pokegym_agents.models.pricing import max_prompt_tokens

pytestmark = pytest.mark.filterwarnings("ignore:Model .* is deprecated")

SCHEMA = {"type": "object", "properties": {"side": {"type": "string"}}, "required": ["side"]}
LOOK = Tool("look", "Look to one side.", SCHEMA)
CALL = ToolCall("call_1", "look", '{"side": "left"}')
RED = np.full((18, 32, 3), (250, 0, 0), np.uint8)


@pytest.fixture
def model(server):
    return load_model("openai:gpt-4o", base_url=server.url)


def test_a_tool_is_offered_called_and_answered_and_both_calls_are_counted(server, model):
    server.script = [server.tool_call("look", {"side": "left"}), "A wall."]
    messages = [Message.user("What is there?")]
    reply = model.chat(messages, system="Be brief.", tools=[LOOK])
    assert (reply.text, reply.tool_calls) == ("", (CALL,))
    messages += [reply.message, reply.tool_calls[0].result("Bricks.")]
    assert model.chat(messages, system="Be brief.", tools=[LOOK], tool_choice="none").answer == "A wall."

    first, second = server.requests
    assert first["tools"] == [
        {
            "type": "function",
            "function": {"name": "look", "description": LOOK.description, "parameters": SCHEMA},
        }
    ]
    system, _, assistant, result = second["messages"]
    assert system == {"role": "system", "content": "Be brief."}
    assert json.loads(assistant["tool_calls"][0]["function"]["arguments"]) == {"side": "left"}
    assert result == {"role": "tool", "tool_call_id": "call_1", "content": "Bricks."}
    assert second["tool_choice"] == "none"
    assert (model.usage["actor"].calls, model.usage["actor"].cost_usd) == (2, pytest.approx(0.007))


def test_a_tools_result_can_be_a_picture(server, model):
    server.script = ["Red."]
    model.chat([Message.user("Look."), Message("assistant", (), (CALL,)), CALL.result(RED)], tools=[LOOK])
    assert "data:image/jpeg;base64" in json.dumps(server.requests[0]["messages"])


def test_anthropic_gets_the_conversation_in_its_own_form(server):
    status, body = server.message("", stop="tool_use")
    use = {"type": "tool_use", "id": "toolu_1", "name": "look", "input": {"side": "left"}}
    server.script = [(status, body | {"content": [use]}), server.message("A wall.")]
    model = load_model("anthropic:claude-sonnet-4-6", base_url=server.url, max_tokens=100)
    reply = model.chat([Message.user("Look.")], system="Rules.", tools=[LOOK], tool_choice="look")
    model.chat([Message.user("Look."), reply.message, reply.tool_calls[0].result("Bricks.")], tools=[LOOK])

    first, second = server.requests
    assert (first["tools"][0]["input_schema"], first["system"][0]["text"]) == (SCHEMA, "Rules.")
    assert first["tool_choice"]["type"] in ("tool", "any")
    assert second["messages"][1]["content"] == [use]
    assert second["messages"][2]["content"][0]["tool_use_id"] == "toolu_1"


def test_google_gets_the_conversation_in_its_own_form(server):
    status, body = server.candidate("")
    body["candidates"][0]["content"]["parts"] = [{"functionCall": {"name": "look", "args": {"side": "left"}}}]
    server.script = [(status, body), server.candidate("A wall.")]
    model = load_model("google:gemini-2.5-flash", base_url=server.url)
    reply = model.chat([Message.user("Look.")], tools=[LOOK])
    model.chat([Message.user("Look."), reply.message, reply.tool_calls[0].result("Bricks.")], tools=[LOOK])

    _, called, answered = (each["parts"][0] for each in server.requests[1]["contents"])
    assert called["functionCall"]["args"] == {"side": "left"}
    assert answered["functionResponse"]["name"] == "look"
    assert "Bricks." in json.dumps(answered)


def test_a_server_with_no_system_role_gets_that_text_in_the_first_turn(server, model):
    server.script = [server.error(400, "invalid_request_error", "System role not supported"), "Yes."]
    model.chat([Message.user("One."), Message.assistant("Two."), Message.user("Three.")], system="Rules.")
    sent = server.requests[-1]["messages"]
    assert [each["role"] for each in sent] == ["user", "assistant", "user"]
    assert [part["text"] for part in sent[0]["content"]] == ["Rules.\n\n", "One."]


@pytest.mark.parametrize(
    ("messages", "keys", "cause"),
    [
        ([], {}, "must end with"),
        ([Message.user("Hi"), Message.assistant("Hello")], {}, "must end with"),
        ([{"role": "user", "content": "Hi"}], {}, "list of pokegym_agents.Message"),
        ([Message("assistant", (), (CALL,)), Message.user("Well?")], {}, "'call_1' has no result"),
        ([Message.user("Hi"), CALL.result("Bricks.")], {}, "answers no tool call"),
        ([Message.user("Hi")], {"tool_choice": "required"}, "the tools are"),
        ([Message.user("Hi")], {"tools": [LOOK], "tool_choice": "jump"}, "'jump'"),
        ([Message.user("Hi")], {"tools": [LOOK, LOOK]}, "one name"),
    ],
)
def test_a_conversation_that_no_server_takes_is_not_sent(server, model, messages, keys, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        model.chat(messages, **keys)
    assert server.requests == []


def test_the_cap_sets_aside_a_token_for_every_byte_that_tools_add():
    long_call = ToolCall("call_1", "look", "x" * 5000)
    turns = Message("assistant", (), (long_call,)), long_call.result("")
    plain = max_prompt_tokens(Request("", (Message.user(""),)), "gpt-4o")
    assert max_prompt_tokens(Request("", turns, tools=(Tool("look", "y" * 7000),)), "gpt-4o") > plain + 12_000
