"""An agent's own client, through `context.endpoint`."""

import asyncio
import base64
import io
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from contextvars import ContextVar
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import numpy as np
import openai
import PIL.Image
import pydantic
import pytest

import pokegym_lab
from pokegym_agents import Agent, image_url
from pokegym_lab.running import chat_completions, endpoint_server, watchdog
from pokegym_lab.storage.spending import read_ledger

pytestmark = pytest.mark.filterwarnings("ignore:Model .* is deprecated")

HELLO = [{"role": "user", "content": "Hello"}]
TOOL = {
    "type": "function",
    "function": {"name": "look", "description": "See.", "parameters": {"type": "object"}},
}
RED = np.full((18, 32, 3), (250, 0, 0), np.uint8)
SCRIPT = ContextVar("script")
"""What the agent does. In here, neither it nor the state that it holds is part of a fingerprint."""


def client_of(context, **options):
    return openai.OpenAI(base_url=context.endpoint.base_url, api_key=context.endpoint.api_key, **options)


@pytest.fixture
def run_with(server, play):
    """Return a function that plays a step of an agent calling `script(context)`, and returns its result."""

    def run(script, model="openai:gpt-4o", **keys):
        results = []
        SCRIPT.set(lambda context: results.append(script(context)))
        game = {"env": "FourInARow-v0", "env_options": {"max_episode_steps": 1}, "episodes": 0}
        played = play(scripted, model=model, base_url=server.url, **game | keys)
        assert played.episodes["failure"].tolist() == [""] * len(played.episodes)
        return results[-1]

    server.script = ["Hi."]
    return run


def scripted(observation, info, context):
    SCRIPT.get()(context)
    return 0


def spent():
    return read_ledger(Path("out/spending.json")).spent


def test_a_call_goes_to_the_runs_model_and_is_paid_for_and_recorded(run_with, server, episodes, stored):
    def script(context):
        options = {"temperature": 0.5, "top_p": 1, "stop": "END", "seed": 4, "n": 1, "user": "me"}
        messages = [{"role": "system", "content": "Rules."}, *HELLO]
        reply = client_of(context).chat.completions.create(model="mine", messages=messages, **options)
        return context.endpoint, reply

    endpoint, reply = run_with(script)
    (sent,) = server.requests
    assert (reply.choices[0].message.content, reply.usage.total_tokens) == ("Hi.", 1100)
    assert (sent["model"], sent["messages"][0]) == ("gpt-4o", {"role": "system", "content": "Rules."})
    assert [sent[key] for key in ("temperature", "top_p", "stop", "seed")] == [0.5, 1, ["END"], 4]
    assert sent["max_completion_tokens"] == 16_384, "the default cap needs a limit"
    assert episodes()[["actor_calls", "cost_usd"]].to_numpy().tolist() == [[1, pytest.approx(0.0035)]]
    assert spent().cost_usd == pytest.approx(0.0035)
    assert urlsplit(endpoint.base_url).hostname == "127.0.0.1"
    assert endpoint.api_key not in ("test-key", "")
    assert endpoint.api_key not in json.dumps(server.headers)


def test_the_server_starts_only_when_asked_for_and_ends_with_its_trial(run_with, monkeypatch):
    address = urlsplit(run_with(lambda context: context.endpoint).base_url)
    with socket.socket() as probe:
        time.sleep(0.5)
        assert probe.connect_ex((address.hostname, address.port))
    monkeypatch.delattr(endpoint_server, "EndpointServer")
    run_with(lambda context: context.model.ask("Hello"), out="other")


@pytest.mark.parametrize("stream", [False, True])
def test_tools_images_and_thinking_go_both_ways(run_with, server, stream):
    def script(context):
        def ask(messages):
            keys = {"model": "any", "messages": messages, "tools": [TOOL]}
            if not stream:
                return client_of(context).chat.completions.create(**keys)
            keys["tools"] = [TOOL | {"function": TOOL["function"] | {"strict": True}}]
            with client_of(context).chat.completions.stream(
                **keys, stream_options={"include_usage": True}
            ) as events:
                return events.get_final_completion()

        turn = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": image_url(RED)}}]}
        first = ask([turn])
        result = {
            "role": "tool",
            "tool_call_id": first.choices[0].message.tool_calls[0].id,
            "content": "Red.",
        }
        return first, ask([turn, first.choices[0].message, result])

    server.script = [
        server.tool_call("look", {"far": 1}),
        server.completion("<b>Red</b> ", reasoning_content="Hm."),
    ]
    first, second = run_with(script)
    assert (first.choices[0].finish_reason, first.usage.prompt_tokens) == ("tool_calls", 1000)
    assert first.choices[0].message.tool_calls[0].function.arguments == '{"far": 1}'
    assert (second.choices[0].message.content, second.choices[0].message.reasoning_content) == (
        "<b>Red</b> ",
        "Hm.",
    )
    user, assistant, result = server.requests[1]["messages"]
    jpeg = base64.b64decode(user["content"][0]["image_url"]["url"].partition(",")[2])
    np.testing.assert_allclose(np.asarray(PIL.Image.open(io.BytesIO(jpeg)), int), RED, atol=3)
    assert (assistant["tool_calls"][0]["id"], result["tool_call_id"]) == ("call_1", "call_1")


def test_structured_output_is_asked_of_the_server(run_with, server):
    class Move(pydantic.BaseModel):
        column: int

    def script(context):
        completions = client_of(context).chat.completions
        completions.create(model="any", messages=HELLO, response_format={"type": "json_object"})
        return completions.parse(model="any", messages=HELLO, response_format=Move).choices[0].message.parsed

    server.script = ['{"column": 3}']
    assert run_with(script, model="openai:unknown-model") == Move(column=3)
    plain, shaped = server.requests
    assert (plain["response_format"], len(plain["messages"])) == ({"type": "json_object"}, 1)
    assert shaped["response_format"]["json_schema"]["schema"]["required"] == ["column"]
    assert shaped["response_format"]["json_schema"]["strict"] is True


def test_a_call_in_learning_goes_to_the_evolver_and_its_account(server, play):
    class Learner(Agent):
        def act(self, observation, info):
            return 0

        def learn(self, episode):
            client_of(self.context).chat.completions.create(model="any", messages=HELLO)

        save = load = learn

    server.script = ["Hi."]
    models = {"evolver_model": "openai:gpt-4.1", "evolver_url": server.url}
    results = play(Learner, env="FourInARow-v0", episodes=2, **models)
    assert results.episodes["evolver_calls"].fillna(0).tolist() == [1, 2, 1]
    assert len(server.requests) == 1 + 4, "a greeting, and no reply given twice"
    assert {each["model"] for each in server.requests} == {"gpt-4.1"}


def picture(url, **more):
    return {
        "messages": [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": url, **more}}]}]
    }


BAD_BODIES = [
    (b"{not json", "Invalid JSON"),
    (b"[]", "object"),
    (b"[" * 100_000, "Invalid JSON"),
    ({"messages": None}, "messages: Field required"),
    ({"messages": []}, "must end with"),
    ({"messages": [{"role": "wizard", "content": "Hi"}]}, "messages.0.role"),
    ({"messages": [{"role": "user"}]}, "no content"),
    ({"messages": [{"role": "tool", "tool_call_id": "x", "content": "Hi"}]}, "answers no tool call"),
    ({"messages": [{"role": "user", "content": [{"type": "input_audio"}]}]}, "input_audio"),
    ({"n": 3}, "one reply"),
    ({"logprobs": True}, "no probabilities"),
    ({"reasoning_effort": "high"}, "thinking=low"),
    ({"web_search_options": {"search_context_size": "high"}}, "not supported"),
    ({"temperature": 9}, "temperature"),
    ({"temperature": float("nan")}, "temperature"),
    ({"max_tokens": -1}, "max_tokens"),
    ({"tools": [{"type": "web_search"}]}, "tools.0.type"),
    ({"tools": [{"type": "function", "function": {"name": "a b"}}]}, "tool's name"),
    (
        {"tools": [{"type": "function", "function": {"name": "a", "parameters": {"properties": ["a"]}}}]},
        "JSON schema",
    ),
    (picture(image_url(np.zeros((1, 20_000, 3), np.uint8))), "pixels a side"),
    ({"tool_choice": "required"}, "the tools are"),
    ({"response_format": {"type": "json_schema"}}, "needs the field"),
    (picture("https://example.invalid/cat.png"), "No other address is fetched"),
    (picture("data:image/png;base64,AAAA"), "cannot be read"),
    (picture(image_url(RED)[:-40]), "cannot be read"),
    (picture(image_url(RED), detail="low"), "shrink"),
    (picture(image_url(np.zeros((200, 200, 3), np.uint8))), "pixels in all"),
]


def test_a_bad_request_gets_its_reason_and_costs_nothing(run_with, server, monkeypatch):
    def script(context):
        url, key = context.endpoint
        with httpx2.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}) as http:
            for body, cause in BAD_BODIES:
                content = body if isinstance(body, bytes) else json.dumps({"messages": HELLO} | body)
                yield http.post("/chat/completions", content=content), 400, cause
            yield http.post("/responses", json={}), 404, "Chat Completions"
            yield http.post("/chat/completions", content=b" " * (65 << 20)), 413, "64 MiB"
            for wrong in (b"", b"Bearer test-key", "Bearer é".encode(), key.encode()):
                headers = {"Authorization": wrong}
                yield (
                    http.post("/chat/completions", json={"messages": HELLO}, headers=headers),
                    401,
                    "this trial's",
                )
            yield httpx2.get(f"{url}/models"), 401, "this trial's"

    monkeypatch.setattr(chat_completions, "MOST_PIXELS", 30_000)
    for response, status, cause in run_with(lambda context: list(script(context))):
        assert (response.status_code, response.headers["x-should-retry"]) == (status, "false"), cause
        assert cause in response.json()["error"]["message"]
    assert len(server.requests) == spent().calls == 1, "only the preflight's greeting"


def test_one_trials_key_does_not_open_the_next(run_with):
    keys = []

    def script(context):
        keys.append(context.endpoint.api_key)
        return httpx2.get(
            f"{context.endpoint.base_url}/models", headers={"Authorization": f"Bearer {keys[0]}"}
        )

    assert run_with(script, trials=2).status_code == 401


def test_the_runner_retries_and_the_client_hears_only_of_a_prompt_that_cannot_be_taken(run_with, server):
    def script(context):
        completions = client_of(context, max_retries=0).chat.completions
        assert completions.create(model="any", messages=HELLO).choices[0].message.content == "Hi."
        with pytest.raises(openai.BadRequestError) as refusal:
            completions.create(model="any", messages=HELLO * 2)
        return refusal.value.code

    too_long = server.error(
        400, "context_length_exceeded", "This model's maximum context length is 8 tokens."
    )
    server.script = [server.error(429, "rate_limit_exceeded", "Slow down."), "Hi.", too_long]
    assert run_with(script) == "context_length_exceeded"


def test_clients_that_time_out_and_retry_pay_once_and_each_get_their_own_sample(run_with, server):
    def script(context):
        completions = client_of(context, timeout=0.5, max_retries=9).chat.completions
        with ThreadPoolExecutor(3) as pool:
            replies = pool.map(lambda _: completions.create(model="any", messages=HELLO), range(3))
            samples.append(sorted(each.choices[0].message.content for each in replies))

    samples, server.script = [], [lambda request, text=text: time.sleep(1.5) or text for text in "ABCD"]
    run_with(script)
    assert samples == [["A", "B", "C"]] * 2, "in the preflight, and then from the records"
    assert len(server.requests) == 3


@pytest.mark.parametrize("is_swallowed", [False, True])
def test_a_client_that_gives_up_during_an_outage_stops_the_run_and_loses_nothing(
    run_with, server, is_swallowed
):
    def script(context):
        context.model.ask("Are you there?")
        timeout = 0.5 if len(server.requests) == 3 else 60  # Only the outage is meant to outlast it.
        completions = client_of(context, timeout=timeout, max_retries=0).chat.completions
        with suppress(openai.APITimeoutError) if is_swallowed else nullcontext():
            return completions.create(model="any", messages=HELLO).choices[0].message.content

    server.script = ["Yes.", "Hi.", "Yes.", server.error(503, "overloaded", "Busy."), "Hi."]
    with pytest.raises(pokegym_lab.RunStopped, match="Raise that client's timeout"):
        run_with(script, episodes=1)
    assert run_with(script, episodes=1) == "Hi."
    assert len(server.requests) == 5


def test_an_overflow_that_the_agent_lets_through_is_named_as_one(server, play):
    def act(observation, info, context):
        client_of(context).chat.completions.create(model="any", messages=HELLO)

    server.script = [
        server.error(400, "context_length_exceeded", "The maximum context length is 8 tokens."),
        "Hi.",
    ]
    with pytest.warns(UserWarning, match="failed"):
        results = play(act, env="FourInARow-v0", episodes=0, model="openai:gpt-4o", base_url=server.url)
    assert results.episodes["failure"].tolist() == ["overflow"]


def test_one_async_client_serves_an_event_loop_for_each_move(run_with):
    def script(context):
        client = openai.AsyncOpenAI(**context.endpoint._asdict(), max_retries=0)
        return [asyncio.run(client.chat.completions.create(model="any", messages=HELLO)) for _ in range(2)]

    assert len(run_with(script)) == 2


def test_the_dry_run_answers_a_tool_in_any_dialect_of_json_schema():
    def act(observation, info, context):
        schema = {"type": "object", "properties": {"move": {"$ref": "#/definitions/Move"}, "why": True}}
        function = {"name": "play", "parameters": schema | {"definitions": {"Move": {"enum": [3]}}}}
        reply = client_of(context).chat.completions.create(
            model="any", messages=HELLO, tools=[TOOL | {"function": function}]
        )
        return json.loads(reply.choices[0].message.tool_calls[0].function.arguments)["move"]

    game = {"env": "FourInARow-v0", "env_options": {"max_episode_steps": 2}, "episodes": 0}
    assert pokegym_lab.dry_run(agents=act, model="openai:gpt-4o", **game)["calls"].tolist() == [2]


def test_parallel_calls_are_several_samples_and_are_found_again_in_any_order(run_with, server, episodes):
    def script(context):
        def ask(text):
            messages = [{"role": "user", "content": text}]
            return client.chat.completions.create(model="any", messages=messages).choices[0].message.content

        client, texts = client_of(context), ["A", "A", "B", "C", "A"]
        with ThreadPoolExecutor(3) as pool:
            return sorted(pool.map(ask, reversed(texts) if server.requests else texts))

    server.script = [str(number) for number in range(9)]
    assert run_with(script) == list("01234")
    assert len(server.requests) == episodes()["calls"][0] == 5, "the preflight played the step before"


def swallows(client):
    try:
        client.chat.completions.create(model="any", messages=HELLO)
    except Exception:
        return


def retries_for_ever(client):
    while True:
        try:
            return client.chat.completions.create(model="any", messages=HELLO)
        except Exception:
            continue


def catches_everything(client):
    while True:
        try:
            return client.chat.completions.create(model="any", messages=HELLO)
        except BaseException:
            time.sleep(0.2)


@pytest.mark.parametrize(
    ("ask", "time_limit"), [(swallows, 1800), (retries_for_ever, "none"), (catches_everything, 5)]
)
def test_the_cap_stays_a_stop_whatever_the_agent_does_about_it(
    run_with, server, monkeypatch, stored, ask, time_limit
):
    def script(context):
        ask(client_of(context, max_retries=5))

    monkeypatch.setattr(watchdog, "_TIME_TO_LEAVE", 0)
    keys = {"model": "openai:gpt-4o,max_tokens=100", "episodes": 5, "time_limit": time_limit}
    with pytest.raises(pokegym_lab.RunStopped, match=r"cap of \$0.012 is reached"):
        run_with(script, max_cost=0.012, **keys)
    assert len(server.requests) == len(stored()[0]["episodes"]) == 3
    assert not any(each["failure"] for each in stored()[0]["episodes"])

    run_with(script, max_cost=1, **keys)
    assert len(server.requests) == 6


def test_an_outage_stays_a_stop_too(run_with, server):
    server.script = [server.error(401, "invalid_api_key", "Wrong key.")]
    with pytest.raises(pokegym_lab.RunStopped, match="Wrong key"):
        run_with(lambda context: swallows(client_of(context)))
    assert len(server.requests) == 1


def test_a_proxy_in_the_environment_is_not_sent_the_agents_calls(run_with, server, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, "example.invalid")
    monkeypatch.setenv("http_proxy", server.url)
    run_with(lambda context: client_of(context).chat.completions.create(model="any", messages=HELLO))
    assert server.paths == ["/chat/completions"]


def test_an_agent_that_wants_the_endpoint_is_told_to_name_a_model(pokegym):
    example = Path(__file__).parents[3] / "examples/openai_sdk.py"
    assert (
        "Name one with --model" in pokegym(f"run --agent {example}:Walker --task nav-001 --out out", 1).stderr
    )
