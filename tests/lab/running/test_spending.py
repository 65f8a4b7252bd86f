"""The cap."""

import random
import threading
import time
from pathlib import Path

import pytest

from pokegym_agents import Usage
from pokegym_lab import Results, RunStopped, check_agent, dry_run
from pokegym_lab.storage.spending import Account, Cap, Ledger, Reservation, read_ledger

from ...waiting import wait_for
from ..runs import LEARNERS, SMALL, reply_by_digest, reply_limit

SHORT = "--task nav-001 --set max_episode_steps=2"
FOUR_LEARNERS = " ".join(f"--agent {LEARNERS}:Careful,pause={pause}e-9" for pause in range(4))


def spent():
    return read_ledger(Path("out/spending.json")).spent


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
    run(f"{line} --max-cost 0.035", status=3)
    assert 0.015 < spent().cost_usd <= 0.035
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

    assert "Raise --max-total-tokens" in run(f"{line} --max-total-tokens 45000", status=3).stderr
    assert (5000 < spent().tokens <= 45_000, spent().cost_usd) == (True, None)

    run(f"{line},input_price=100,output_price=100 --max-cost 5 --max-total-tokens none", 3)
    assert spent().cost_usd == pytest.approx(0.11 * len(server.requests))
    assert 1 < spent().cost_usd <= 5


def test_a_server_that_counts_no_tokens_is_still_capped(run, server):
    server.script = [lambda request: server.completion(reply_by_digest(request), usage=None)]
    line = (
        f"--agent zero-shot {SHORT} --trials 50 --base-url {server.url} --model openai:gpt-4o,max_tokens=99"
    )
    assert "are estimates" in " ".join(run(f"{line} --max-cost 0.05", status=3).stdout.split())
    assert 0 < spent().cost_usd <= 0.05
    assert spent().estimated_calls == len(server.requests)


@pytest.mark.slow
def test_a_timeout_is_charged_and_a_refusal_is_not(run, server):
    busy = server.error(429, "rate_limit_exceeded", "Slow down")
    server.script = [reply_by_digest, busy, busy, None, reply_by_digest]
    run(f"--agent zero-shot {SHORT} --model openai:gpt-4o,timeout=3,retries=1 --base-url {server.url}")
    (account,) = read_ledger(Path("out/spending.json")).accounts.values()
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
        return server.completion(reply_by_digest(request), usage=(1000, reply_limit(request)))  # $0.17

    server.script = [*[reply_by_digest] * 4, long_thought]
    model = f"--model openai:gpt-4o --base-url {server.url}"
    run(f"{FOUR_LEARNERS} {SHORT} {model} --workers 4 --max-cost 0.65", status=3)
    assert 0.3 < spent().cost_usd <= 0.65


def cap():
    return read_ledger(Path("out/spending.json")).cap.cost_usd


def test_a_priced_model_has_a_cap_by_default_and_its_estimate_comes_first(run, server):
    server.script = [lambda request: server.completion(reply_by_digest(request), usage=(1000, 16_000))]
    model = f"--model openai:mine,input_price=1,output_price=500 --base-url {server.url}"  # $8 a call.
    message = run(f"--agent zero-shot {SHORT} --trials 5 {model}", status=3).stderr
    assert (
        message.index("The default cap is $20") < message.index("Dollars") < message.index("$20 is reached")
    )
    assert len(server.requests) == 2

    run(f"--agent zero-shot {SHORT} --trials 5 {model} --max-cost none")
    assert (len(server.requests), reply_limit(server.requests[-1])) == (10, None)


def test_a_model_that_is_free_or_has_no_price_has_no_cap_by_default(run, server):
    server.script = [lambda request: server.completion(reply_by_digest(request), model="mine")]
    line = f"--agent zero-shot {SHORT} --base-url {server.url} --model openai:mine"
    assert "so it has no cap" in run(line).stderr
    run(f"{line},input_price=0,output_price=0 --trials 2")
    assert (cap(), {reply_limit(request) for request in server.requests}) == (None, {None})


def test_a_model_of_unknown_price_that_is_sent_a_key_is_capped_in_tokens(run, server):
    server.script = [
        lambda request: server.completion(reply_by_digest(request), model="new", usage=(600_000, 9))
    ]
    line = f"--agent zero-shot {SHORT} --trials 3 --base-url {server.url}"
    line += " --model openai:new,key_env=OPENAI_API_KEY"
    assert "The cap of 2,000,000 tokens is reached" in run(line, status=3).stderr
    assert len(server.requests) == 3
    run(f"{line} --max-cost none")


def test_the_folder_keeps_its_cap_until_the_user_changes_it(pokegym):
    def cap_after(in_file, option=""):
        limit = f"max_cost = {in_file}" if in_file else ""
        Path("x.toml").write_text(
            f'agents = "random"\nenv = "CartPole-v1"\nepisodes = 0\nout = "out"\n{limit}'
        )
        pokegym(f"run x.toml {option}")
        return cap()

    assert cap_after(None, "--max-cost 0.03") == cap_after(None) == cap_after(700) == cap_after(700) == 0.03
    assert cap_after(800) == 800
    assert cap_after(800, "--max-cost 900") == cap_after(800) == cap_after(None) == 900
    assert cap_after(800, "--max-cost none") is cap_after(800) is None
    assert cap_after(5) == 5


def test_the_reply_limit_is_reserved_in_full(run, server):
    server.script = [reply_by_digest]
    line = f"--agent zero-shot {SHORT} --model openai:gpt-4o --base-url {server.url} --max-cost"
    assert "a reply of 16,384 tokens" in run(f"{line} 0.05", status=3).stderr
    assert not server.requests
    run(f"{line} 0.5")
    assert {reply_limit(request) for request in server.requests} == {16_384}


def test_an_agent_cannot_ask_for_no_limit_under_a_cap(run, server, write_agent):
    agent = write_agent("    def begin(self, context): context.model.ask('Well?', max_tokens=-1)")
    server.script = ["Yes."]
    run(f"--agent {agent} {SHORT} --model openai:gpt-4o --base-url {server.url} --max-cost 1")
    assert list(map(reply_limit, server.requests)) == [16_384]


def test_a_call_of_unknown_cost_in_flight_does_not_hide_the_others():
    books = Ledger(cap=Cap(cost_usd=1), accounts={"priced": Account(answered=Usage(1, 1, 1, 0.9))})
    books.holds["a"] = Reservation(account="unpriced", trial="", usage=Usage(1, 1, 1, None))
    assert not books.cap.allows(books.charged + books.held + Usage(1, 1, 1, 0.2))


def test_checking_an_agent_is_capped_too(server):
    server.script = [reply_by_digest]
    keys = {
        "tasks": "nav-001",
        "model": f"openai:gpt-4o,max_tokens=100,base_url={server.url}",
        "max_cost": 0.03,
    }
    with pytest.raises(RunStopped, match=r"cap of \$0.03"):
        check_agent(f"{LEARNERS}:Careful", **keys)
    assert 0 < len(server.requests) * 0.0035 <= 0.03


def test_a_dry_run_is_corrected_by_what_the_server_has_counted(run, server):
    server.script = [lambda request: server.completion(reply_by_digest(request), usage=(9000, 100))]
    keys = {"agents": "zero-shot", "tasks": "nav-001", "model": f"openai:gpt-4o,base_url={server.url}"}
    keys |= {"env_options": {"max_episode_steps": 2, "resolution": (64, 36), "quality": "fast"}, "out": "out"}
    assert dry_run(**keys).input_tokens[0] < 9000
    run(f"--agent zero-shot {SHORT} --model {keys['model']}")
    assert dry_run(**keys, trials=2).input_tokens[0] == pytest.approx(18_000, rel=0.1)


class Provider:
    """Bills at GPT-4o's prices. It is wordy, slow and flaky, but obeys its reply limit."""

    def __init__(self, server, seed):
        self.server, self.rng, self.bills = server, random.Random(seed), []

    def __call__(self, request):
        fate, limit = self.rng.random(), reply_limit(request) or 100_000
        if fate < 0.1:
            return self.server.error(429, "rate_limit_exceeded", "Slow down.")
        texts = [part.get("text") for part in request["messages"][-1]["content"]]
        prompt = sum(len(text.encode()) if text else 255 for text in texts)  # A token for every byte.
        output = self.rng.choice([limit, limit, limit // 2, 50])
        self.bills.append(prompt * 2.5e-6 + output * 1e-5)
        time.sleep(1.5 if fate < 0.2 else self.rng.uniform(0, 0.15))
        if 0.2 <= fate < 0.3:
            return self.server.error(504, "timeout", "The gateway gave up.")
        status, body = self.server.completion(reply_by_digest(request), usage=(prompt, output))
        if fate > 0.7:  # Thinking that only the total shows.
            body["usage"]["completion_tokens"] = 20
        return status, body


@pytest.mark.slow
@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.nightly) for seed in range(1, 6))]
)
def test_the_bill_never_exceeds_the_cap_whatever_the_server_does_and_whenever_the_run_dies(
    pokegym, launch, server, seed
):
    provider, rng = Provider(server, seed), random.Random(seed)
    server.script, limit = [provider], round(rng.uniform(2, 2.5), 2)
    line = (
        f"run {FOUR_LEARNERS} {SMALL} {SHORT} --trials 50 --out out "
        f"--model openai:gpt-4o,timeout=1 --base-url {server.url}"
    )
    for options in (f"--max-cost {limit} --workers 3", "--workers 1"):  # The cap is given only once.
        target = len(server.requests) + rng.randint(3, 6)
        process = launch(f"{line} {options}")
        wait_for(lambda target=target: len(server.requests) >= target)
        time.sleep(rng.uniform(0, 0.1))
        process.kill()
        process.communicate()
    assert "is reached" in pokegym(f"{line} --workers 3", status=3).stderr
    assert limit / 3 < sum(provider.bills) <= spent().cost_usd + 1e-9 <= limit + 2e-9
