"""The examples that bring a model's client or a framework of their own, against a scripted server."""

import hashlib
import json
import re
import signal
from pathlib import Path

import pytest

from pokegym_lab.storage.spending import read_ledger

from ...agents.model_server import ModelServer
from ...waiting import wait_for
from ..runs import SMALL, results_in

EXAMPLES = Path(__file__).parents[3] / "examples"
BOARD = "--env FourInARow-v0 --opponent random --episodes 2 --set max_episode_steps=3"
LINES = {
    "one_function.py:act": BOARD,
    "openai_sdk.py:Walker": f"--task nav-001 {SMALL} --set max_episode_steps=5",
    "langchain_agent.py:Player": BOARD,
}
CLIENTS = ["openai_sdk.py:Walker", pytest.param("langchain_agent.py:Player", marks=pytest.mark.slow)]


def player(request):
    """A deterministic model whose choice depends on all that it is sent."""
    digest = hashlib.sha256(json.dumps(request["messages"]).encode()).hexdigest()
    if "response_format" in request:
        return json.dumps({"command": ("MoveForward", "RotateLeft")[int(digest, 16) % 2]})
    last = request["messages"][-1]["content"][0]["text"]
    if "What did you learn?" in last:
        return f"Lesson {digest}"
    legal = re.split(": |, ", last.rpartition("\n")[2])[-7:]
    move = legal[int(digest, 16) % len(legal)]
    return ModelServer.tool_call("play", {"move": move}, digest[:8]) if "tools" in request else move


@pytest.fixture
def line(server):
    server.script = [player]
    model = f"--model openai:gpt-4o,max_tokens=100 --base-url {server.url}"
    return lambda example, out: (
        f"run --agent {EXAMPLES}/{example} {LINES[example]} {model} --eval-episodes 2 --out {out}"
    )


@pytest.mark.parametrize("example", ["one_function.py:act", *CLIENTS])
def test_an_example_is_short_and_plays_what_its_model_says(pokegym, line, server, episodes, example):
    assert len((EXAMPLES / example.partition(":")[0]).read_text().splitlines()) <= 40
    assert "cannot be copied" not in pokegym(line(example, "out")).stderr
    table = episodes()
    assert table["fallbacks"].sum() == 0
    assert table["actor_calls"].tolist() == table["steps"].tolist()
    assert table["calls"].sum() == len(server.requests)
    assert table["cost_usd"].sum() == pytest.approx(0.0035 * len(server.requests))


@pytest.mark.slow
def test_the_frameworks_memory_carries_lessons_and_keeps_nothing_of_an_evaluation(pokegym, line, server):
    pokegym(line("langchain_agent.py:Player", "out"))
    first_evaluation, second_evaluation = server.requests[-6], server.requests[-3]
    assert json.dumps(first_evaluation).count("Lesson ") == 2
    assert len(first_evaluation["messages"]) == len(second_evaluation["messages"]) > 20


@pytest.mark.parametrize("example", CLIENTS)
def test_an_example_stops_at_the_cap_and_carries_on(pokegym, line, server, example):
    pokegym(line(example, "unbroken"))
    needed, server.requests = len(server.requests), []
    assert "cap of $0.03 is reached" in pokegym(f"{line(example, 'out')} --max-cost 0.03", 3).stderr
    assert 0 < len(server.requests) < needed
    assert read_ledger(Path("out/spending.json")).spent.cost_usd <= 0.03

    pokegym(f"{line(example, 'out')} --max-cost 1")
    assert len(server.requests) == needed
    assert results_in("out") == results_in("unbroken")


@pytest.mark.slow
@pytest.mark.parametrize("example", CLIENTS)
def test_an_example_that_is_killed_pays_again_only_for_the_call_in_flight(
    pokegym, launch, line, server, example
):
    pokegym(f"{line(example, 'unbroken')} --max-cost 5")
    unbroken, server.requests = server.requests, []
    server.script = [*[player] * 7, None, player]
    process = launch(f"{line(example, 'out')} --max-cost 5")
    wait_for(lambda: len(server.requests) == 8)
    process.send_signal(signal.SIGKILL)
    process.wait()

    pokegym(line(example, "out"))
    assert server.requests == unbroken[:8] + unbroken[7:]
    assert results_in("out") == results_in("unbroken")


@pytest.mark.parametrize("example", CLIENTS)
def test_the_dry_run_counts_an_examples_calls_and_shows_the_first(pokegym, line, server, example):
    output = pokegym(f"{line(example, 'out')} --show-request").stdout
    assert "--- System" in output
    assert ("--- Tool on offer" if "langchain" in example else "[picture of 64x36]") in output
    assert int(output.partition("Total\n")[2].split()[2]) >= 10
    assert (server.requests, Path("out").exists()) == ([], False)


@pytest.mark.slow
@pytest.mark.xdist_group("models")
def test_the_sdk_example_plays_with_a_real_small_model(pokegym, episodes):
    model = "local:HuggingFaceTB/SmolVLM-256M-Instruct"
    game = f"--task nav-001 {SMALL} --set max_episode_steps=2"
    pokegym(f"run --agent {EXAMPLES}/openai_sdk.py:Walker --model {model} {game} --out out")
    (row,) = episodes().itertuples()
    assert (row.steps, row.calls, row.cost_usd) == (2, 2, 0)
    assert row.input_tokens > 2 * 64
