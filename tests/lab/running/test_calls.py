"""Recorded replies, the preflight, and servers with limits."""

import base64
import json
import threading
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest

from pokegym_agents.models import Message, Request, Tool, ToolCall
from pokegym_agents.models.interface import ResponseFormat
from pokegym_agents.models.spec import ModelSpec
from pokegym_lab.storage.logs import request_key

from ...agents.model_server import ModelServer
from ..runs import reply_by_digest, reply_limit

SPEC = ModelSpec(name="openai:gpt-4o", base_url="http://127.0.0.1:1")
FRAME = np.zeros((4, 6, 3), np.uint8)
SPECK = FRAME.copy()
SPECK[3, 5, 2] = 1
REQUEST = Request("Rules.", (Message.user("Look:", FRAME),), seed=7)


@pytest.fixture
def ask(run_with_model):
    return partial(run_with_model, "--set max_episode_steps=2")


def images_in(request):
    return [part for part in request["messages"][-1]["content"] if part["type"] == "image_url"]


def test_every_change_that_could_change_a_reply_changes_the_key():
    requests = [
        {"system": "Rules!"},
        {"messages": (Message.user("Look:", SPECK),)},
        {"messages": (Message.user("Look:", FRAME.reshape(6, 4, 3)),)},
        {"messages": (Message.user(FRAME, "Look:"),)},
        {"messages": (Message.user("Look:"), Message.user(FRAME))},
        {"messages": (Message.assistant("Look:"), Message.user(FRAME))},
        {"messages": (Message("assistant", ("Look:",), (ToolCall("1", "see", "{}"),)), Message.user(FRAME))},
        {"tools": (Tool("see"),)},
        {"tools": (Tool("see", strict=True),)},
        {"response_format": ResponseFormat()},
        {"settings": {"stop_sequences": ["."]}},
        {"schema": {"type": "object"}},
        {"temperature": 0},
        {"max_tokens": 5},
        {"seed": 8},
    ]
    specs = [{"name": "openai:gpt-4.1"}, {"base_url": "http://127.0.0.1:2"}, {"top_p": 0.5}, {"tile": True}]
    keys = {request_key(SPEC, replace(REQUEST, **change)) for change in [{}, *requests]}
    keys |= {request_key(SPEC.model_copy(update=change), REQUEST) for change in specs}
    assert len(keys) == 1 + len(requests) + len(specs)

    same = replace(REQUEST, messages=(Message.user("Look:", np.asfortranarray(FRAME)),))
    assert request_key(SPEC.model_copy(update={"timeout": 1, "input_price": 1}), same) == request_key(
        SPEC, REQUEST
    )


def test_a_key_stays_what_stopped_runs_recorded():
    assert request_key(SPEC, REQUEST) == "f5ff1ad08589df2d51e4affb0be85d70"


def test_samples_of_one_prompt_stay_samples_and_a_repeat_makes_no_call(ask, server, write_agent, stored):
    sampler = write_agent("""
    def begin(self, context):
        context.note(" ".join(context.model.ask("Propose a candidate.").text for _ in range(3)))
    def learn(self, episode): pass
    """)
    server.script = [lambda request: str(len(server.requests))]

    def samples():
        ask(f"--agent {sampler} --episodes 1 --trials 2")
        return " ".join(each["lesson"] for trial in stored() for each in trial["episodes"]).split()

    assert samples() == list(map(str, range(1, 13)))
    for trial in stored():
        (trial["folder"] / "trial.json").unlink()
    assert (samples(), len(server.requests)) == (list(map(str, range(1, 13))), 12)


def test_the_preflight_is_one_real_request_whose_reply_is_played(ask, server, episodes, stored):
    ask("--agent oracle --agent zero-shot --agent zero-shot,temperature=0.5")
    assert len(server.requests) == episodes().calls.sum() == 4
    assert len(images_in(server.requests[0])) == 3  # At the start, `previous` is `front`.
    calls = [json.loads(line) for line in (stored()[2]["folder"] / "calls.jsonl").read_text().splitlines()]
    assert [(call["role"], call["reply"]["parameters"]["temperature"]) for call in calls] == [
        ("actor", 0.5)
    ] * 2


def test_a_one_image_server_is_found_out_at_once_and_offered_a_tile(ask, server, episodes):
    refusal = server.error(400, "BadRequestError", "At most 1 image(s) may be provided in one request.")
    server.script = [lambda request: refusal if len(images_in(request)) > 1 else reply_by_digest(request)]
    message = ask("--agent oracle --agent zero-shot --trials 4 --workers 4", status=3).stderr
    assert "--model openai:gpt-4o,tile=true" in message
    assert (len(server.requests), len(episodes())) == (1, 0)

    assert "tile=true" in ask("--agent oracle --agent zero-shot", ",tile=true").stdout
    (image,) = images_in(server.requests[-1])
    jpeg = np.frombuffer(base64.b64decode(image["image_url"]["url"].partition(",")[2]), np.uint8)
    assert cv2.imdecode(jpeg, cv2.IMREAD_COLOR).shape == (2 * (36 + 20), 2 * 64, 3)
    assert "(panel 4)" in str(server.requests[-1])


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
def test_a_silent_server_gets_visible_retries_and_costs_no_game(ask, server, episodes, workers):
    server.script = [reply_by_digest, None]
    message = ask(f"--agent zero-shot --workers {workers}", ",timeout=2,retries=1", status=3).stderr
    assert all(
        "zero-shot, nav-001 #0: Retry 1 of 1" in text for text in (message, Path("out/run.log").read_text())
    )
    assert episodes().empty

    server.script = [reply_by_digest]
    ask("--agent zero-shot")
    assert episodes()[["calls", "fallbacks"]].to_numpy().tolist() == [[2, 0]]


def test_an_error_sent_as_a_reply_is_never_played_or_recorded(ask, server, stored):
    server.script = [server.error(200, "upstream_error", '{"actions": ["PressA"]}'), reply_by_digest]
    assert "not a reply" in ask("--agent zero-shot", ",retries=0", status=3).stderr
    ask("--agent zero-shot")
    assert all(action[0] != 7 for action in stored()[0]["episodes"][0]["primitive_actions"])


def test_empty_answers_are_told_apart_and_charged(ask, server, stored, episodes):
    musing = {"reasoning_content": '{"actions": ["PressA"]}'}
    server.script = [
        server.completion(None, **musing),
        server.completion(None, finish="length", **musing),
        '<think>{"actions": ["PressA"]}</think>{"actions": ["MoveLeft"]}',
    ]
    ask("--agent zero-shot")
    first, second = stored()[0]["episodes"][0]["steps"]
    reasons = [reply["reason"] for reply in first["invalid_replies"]]
    assert ["no answer" in reasons[0], "token limit" in reasons[1], first["fallback"]] == [True] * 3
    assert (first["action"], second["action"], episodes().output_tokens[0]) == ([0, 0, 0], [3, 0, 0], 300)


def test_a_prompt_cut_short_is_warned_of_in_the_log_and_the_report(ask, server, write_agent, pokegym):
    agent = write_agent("    def begin(self, context): context.model.ask('word ' * 8000)")
    server.script = [server.completion("Yes.", usage=(2048, 5))]
    ask(f"--agent {agent}")
    for text in (Path("out/run.log").read_text(), pokegym("report out").stdout):
        assert "may be cutting prompts short" in " ".join(text.split())


def test_a_setting_that_the_preflight_finds_wrong_can_be_changed(ask, server):
    refusal = server.error(400, "invalid_request_error", "temperature is not supported")
    server.script = [lambda request: refusal if "temperature" in request else reply_by_digest(request)]
    agents = "--agent zero-shot --agent zero-shot,temperature=1"
    assert 'omit=["temperature"]' in ask(agents, status=3).stderr
    assert len(server.requests) == 2
    ask(agents, """,'omit=["temperature"]'""")


def test_an_address_in_the_environment_is_a_setting(run, server, monkeypatch):
    server.script = [reply_by_digest]
    line = "--agent zero-shot --task nav-001 --set max_episode_steps=1 --model openai:gpt-4o"
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    run(line)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/other")
    assert "model base_url: " in run(line, status=1).stderr


def test_a_key_given_as_a_setting_is_refused(ask):
    message = ask("--agent zero-shot", """,'extra_body={"key":"test-key"}'""", status=1).stderr
    assert ("holds an API key" in message, "test-key" in message, Path("out").exists()) == (
        True,
        False,
        False,
    )


@pytest.mark.slow
def test_a_long_episode_is_cut_to_fit_the_context_and_never_sent_twice(run, server, stored):
    overflow = server.error(400, "exceed_context_size_error", "Too long, as llama.cpp would say.")

    def reviews():
        return [str(request["messages"]) for request in server.requests if "You review" in str(request)]

    server.script = [lambda request: overflow if len(str(request)) > 10_000 else reply_by_digest(request)]
    agent = "--agent g-evomac,predictor=none,frames=false --views front --episodes 1"
    run(f"{agent} --task interact-045 --model openai:gpt-4o --base-url {server.url}")

    learning = stored()[0]["episodes"][0]
    assert learning["metrics"]["commands_used"] == 360
    assert len(set(reviews())) == len(reviews()) > 1
    assert all(
        words in reviews()[-1] for words in ("Turn 1: ", "(left out)", "Turn 360: ", "Outcome: no success")
    )
    assert "its middle was left out" in learning["warnings"][0]


@pytest.mark.parametrize(
    ("code", "cause"),
    [("context_length_exceeded", "overflow"), ("content_filter", "refusal"), ("unheard_of", "refusal")],
)
def test_a_prompt_that_can_never_be_taken_loses_only_its_episode(ask, server, episodes, code, cause):
    def reply(request):
        is_second = len(server.requests) > 1 and request == server.requests[1]
        return server.error(400, code, "Not that one.") if is_second else reply_by_digest(request)

    server.script = [reply]
    assert "Not that one" in ask("--agent zero-shot --trials 2", status=1).stderr
    assert list(episodes().failure.fillna("")) == [cause, ""]


@pytest.mark.parametrize("answers", [0, 1])
def test_a_server_that_refuses_everything_for_no_known_reason_costs_no_game(ask, server, episodes, answers):
    server.script = [*[reply_by_digest] * answers, server.error(400, "unheard_of", "Not today.")]
    assert "Not today" in ask("--agent zero-shot", status=3).stderr
    assert episodes().empty


def test_a_refusal_that_does_not_come_twice_costs_no_game(ask, server, episodes):
    server.script = [reply_by_digest, server.error(400, "unheard_of", "Not now."), reply_by_digest]
    ask("--agent zero-shot")
    assert episodes()[["steps", "fallbacks"]].to_numpy().tolist() == [[2, 0]]


def test_replies_that_are_all_cut_off_stop_the_run_until_the_limit_is_raised(ask, server, episodes):
    def reply(request):
        is_cut = len(server.requests) > 2 and reply_limit(request) < 500
        return server.completion("Hm", finish="length") if is_cut else reply_by_digest(request)

    server.script = [reply]
    assert "max_tokens" in ask("--agent zero-shot --trials 2", ",max_tokens=100", status=3).stderr
    assert list(episodes().trial) == [0]
    ask("--agent zero-shot --trials 2", ",max_tokens=500")
    assert episodes()[["trial", "fallbacks"]].to_numpy().tolist() == [[0, 0], [1, 0]]


def test_a_server_that_moves_to_another_port_strands_no_reply(run, server, episodes):
    line = "--agent zero-shot --task nav-001 --set max_episode_steps=4 --model openai:gpt-4o"
    server.script = [*[reply_by_digest] * 3, server.error(401, "invalid_api_key", "Going down.")]
    run(f"{line} --base-url {server.url}", status=3)

    with ModelServer() as moved:
        threading.Thread(target=moved.serve_forever, args=(0.01,), daemon=True).start()
        moved.script = [reply_by_digest]
        assert "moved_from=OLD_URL" in run(f"{line} --base-url {moved.url}/other", status=1).stderr
        assert "the server that was at" in run(f"{line} --base-url {moved.url}").stderr
        run(f"{line},moved_from={server.url} --base-url {moved.url}/other")
        moved.shutdown()
    assert (len(moved.requests), episodes().calls[0]) == (1, 4)


def test_the_run_says_where_its_key_goes_and_stores_it_nowhere(ask, server, write_agent):
    agent = write_agent("""
    def begin(self, context):
        context.note(context.model.ask("Hello.").text + os.environ["OPENAI_API_KEY"])
        raise ValueError(os.environ["OPENAI_API_KEY"])
    """)
    server.script = ["Your key is test-key."]
    host = server.url.removeprefix("http://")
    assert f"sends no key to {host}" in ask(f"--agent {agent} --out keyless", status=1).stderr
    assert "test-key" not in str(server.keys)
    assert f"sends $OPENAI_API_KEY to {host}" in ask(f"--agent {agent}", ",key_env=OPENAI_API_KEY", 1).stderr
    assert not any(b"test-key" in path.read_bytes() for path in Path().glob("*/**/*") if path.is_file())


def test_a_cut_off_that_an_agent_catches_still_stops_the_run_and_is_asked_again(
    ask, server, write_agent, episodes
):
    agent = write_agent("""
    def act(self, observation, info):
        try:
            return __import__("pokegym_agents").Actor(self.context).act(observation, info)
        except Exception:
            return [0, 0, 0]
    """)
    server.script = [server.completion("Hm", finish="length")]
    assert "max_tokens" in ask(f"--agent {agent}", status=3).stderr
    server.script = [reply_by_digest]  # As when the server's own limit has been raised.
    ask(f"--agent {agent}")
    assert episodes()[["calls", "invalid_replies"]].to_numpy().tolist() == [[2, 0]]
