"""The cap."""

import threading
import time
from pathlib import Path

import pytest

from pokegym_lab import Results
from pokegym_lab.stored.books import read_books

from ..waiting import wait_for
from .runs import LEARNERS, SMALL, reply_by_digest

SHORT = "--task nav-001 --set max_episode_steps=2"
FOUR_LEARNERS = " ".join(f"--agent {LEARNERS}:Careful,pause={pause}e-9" for pause in range(4))


def spent():
    return read_books(Path("out/spending.json")).spent


def ten_cents(server, request):
    """At GPT-4o's list price."""
    time.sleep(0.1)
    return server.completion(reply_by_digest(request), usage=(39_600, 100))


@pytest.mark.slow
def test_a_kill_does_not_reset_the_spending(pokegym, launch, server):
    server.script = [*[lambda request: ten_cents(server, request)] * 6, None]
    line = (
        f"run {FOUR_LEARNERS} {SMALL} --task nav-001 --set max_episode_steps=1 --out out --workers 4 "
        f"--model openai:gpt-4o,max_tokens=100 --base-url {server.url} --max-cost"
    )
    process = launch(f"{line} 1")
    wait_for(lambda: len(server.requests) == 10 and spent().calls == 6)
    process.kill()
    process.communicate()

    server.script = [lambda request: ten_cents(server, request)]
    assert "The cap of $1 is reached" in pokegym(f"{line} 1", status=3).stderr
    assert (len(server.requests), spent().cost_usd) == (10, pytest.approx(1))

    stopped = pokegym(f"{line} 2.05", status=3)
    assert (len(server.requests), spent().cost_usd) == (20, pytest.approx(2))
    assert "$2.00. That counts 4 calls with no reply" in " ".join(stopped.stdout.split())
    assert any(b'"evolver"' in path.read_bytes() for path in Path("out").rglob("calls.jsonl"))


def test_a_higher_cap_finishes_the_run_and_pays_for_nothing_twice(run, server, episodes):
    server.script = [reply_by_digest]
    line = (
        f"--agent zero-shot {SHORT} --trials 5 --model openai:gpt-4o,max_tokens=100 --base-url {server.url}"
    )
    run(f"{line} --max-cost 0.025", status=3)
    assert 0.015 < spent().cost_usd <= 0.025
    run(f"{line} --max-cost 1")
    assert len(server.requests) == episodes().calls.sum() == spent().calls == 10


@pytest.mark.slow
def test_a_capped_run_spends_on_whole_blocks_however_many_workers_it_has(run, server):
    server.script = [reply_by_digest]
    agents = "--agent zero-shot --agent zero-shot,temperature=1 --agent oracle"
    line = f"{agents} --task nav-001 --set max_episode_steps=5 --trials 20 --workers 8"
    run(f"{line} --model openai:gpt-4o,max_tokens=100 --base-url {server.url} --max-cost 0.125", status=3)

    counts = Results.load("out").summary().query("measure == 'success' and category == 'all'")
    assert counts[["n", "excluded"]].to_numpy().tolist() == [[3, 17]] * 3  # A block costs $0.035.


def test_a_capped_run_samples_every_category(run, server, episodes):
    server.script = [reply_by_digest]
    model = f"--model openai:gpt-4o,max_tokens=100 --base-url {server.url}"
    run(f"--agent zero-shot --set max_episode_steps=1 {model} --max-cost 0.06", status=3)
    assert (len(episodes()) < 20, episodes().category.nunique()) == (True, 3)


@pytest.mark.slow
def test_workers_wait_for_room_and_do_not_stop_for_what_is_only_held(run, server):
    at_once, crowded = threading.Semaphore(2), threading.Event()

    def reply(request):
        if not at_once.acquire(blocking=False):
            crowded.set()
        time.sleep(0.2)
        at_once.release()
        return reply_by_digest(request)

    server.script = [reply]
    model = f"--model openai:gpt-4o,max_tokens=10000 --base-url {server.url}"  # $0.10 is held for each call.
    run(f"{FOUR_LEARNERS} {SHORT} --episodes 0 {model} --workers 4 --max-cost 0.25")
    assert not crowded.is_set()


def test_an_unknown_price_asks_for_a_price_or_a_token_cap(run, server):
    server.script = [lambda request: server.completion(reply_by_digest(request), model="mine")]
    line = f"--agent zero-shot {SHORT} --trials 9 --base-url {server.url} --model openai:mine,max_tokens=100"
    message = run(f"{line} --max-cost 1", status=1).stderr
    assert all(words in message for words in ("input_price=", "--max-total-tokens"))
    assert not server.requests

    assert "Raise --max-total-tokens" in run(f"{line} --max-total-tokens 9000", status=3).stderr
    assert (5000 < spent().tokens <= 9000, spent().cost_usd) == (True, None)

    run(f"{line},input_price=100,output_price=100 --max-cost 1.5", status=3)
    assert spent().cost_usd == pytest.approx(0.11 * len(server.requests))
    assert spent().cost_usd <= 1.5


def test_a_server_that_counts_no_tokens_is_still_capped(run, server):
    server.script = [lambda request: server.completion(reply_by_digest(request), usage=None)]
    line = f"--agent zero-shot {SHORT} --trials 50 --base-url {server.url} --model openai:gpt-4o"
    assert "are estimates" in " ".join(run(f"{line} --max-cost 0.05", status=3).stdout.split())
    assert 0 < spent().cost_usd <= 0.05
    assert spent().estimated_calls == len(server.requests)


@pytest.mark.slow
def test_a_timeout_is_charged_and_a_refusal_is_not(run, server):
    busy = server.error(429, "rate_limit_exceeded", "Slow down")
    server.script = [reply_by_digest, busy, busy, None, reply_by_digest]
    run(f"--agent zero-shot {SHORT} --model openai:gpt-4o,timeout=3,retries=1 --base-url {server.url}")
    (account,) = read_books(Path("out/spending.json")).accounts.values()
    assert (account.answered.calls, account.lost.calls) == (2, 1)
    assert account.lost.cost_usd > 0.0035


def test_a_model_with_no_price_that_was_tried_first_does_not_lift_the_cap(run, server):
    line = f"--agent zero-shot {SHORT} --trials 50 --base-url {server.url} --model"
    server.script = [None]
    run(f"{line} openai:mine,timeout=0.2,retries=0", status=3)
    server.script = [reply_by_digest]
    run(f"{line} openai:gpt-4o --max-cost 0.05", status=3)
    assert len(server.requests) < 15


@pytest.mark.slow
def test_replies_with_no_limit_cannot_overshoot_together(run, server):
    def long_thought(request):
        time.sleep(0.2)
        return server.completion(reply_by_digest(request), usage=(1000, 30_000))  # $0.30

    server.script = [*[reply_by_digest] * 4, long_thought]
    model = f"--model openai:gpt-4o --base-url {server.url}"
    run(f"{FOUR_LEARNERS} {SHORT} {model} --workers 4 --max-cost 0.65", status=3)
    assert 0.3 < spent().cost_usd <= 0.65


def test_dropping_the_cap_is_warned_of(run):
    run(f"--agent random {SHORT} --max-cost 1")
    assert "now has none" in run(f"--agent random {SHORT}").stderr
