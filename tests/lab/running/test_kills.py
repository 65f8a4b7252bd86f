"""Whenever and however a run is stopped, carrying it on gives the results of an unbroken run."""

import errno
import itertools
import json
import os
import random
import resource
import shutil
import signal
import time
from pathlib import Path

import pytest

import pokegym_lab
from pokegym_lab.storage.spending import read_ledger

from ...waiting import wait_for
from ..runs import LEARNERS, SMALL, reply_by_digest, results_in

pytestmark = pytest.mark.slow


class Cut(BaseException):
    pass


@pytest.fixture
def corridor_run(server, tmp_path):
    server.script = [reply_by_digest]

    def run(out, agent="Careful"):
        model = {"name": "openai:gpt-4o", "base_url": server.url}
        keys = {"env": "Corridor-v0", "env_options": {"max_episode_steps": 1}, "episodes": 2}
        pokegym_lab.run(agents=f"{LEARNERS}:{agent}", model=model, out=tmp_path / out, **keys)
        return results_in(tmp_path / out)

    return run


TASKS = "--task nav-001 --task locate-001"
STREAM = (
    "--learn-on nav-001 --learn-on locate-001 --eval-on nav-001 --controls --eval-at 0,3 --eval-episodes 2 "
    "--episodes 2 --set max_episode_steps=2"
)


def city_line(server, out, episodes=4, tasks=TASKS):
    agents = f"{LEARNERS}:Careful,pause=0.05", f"{LEARNERS}:Forgetful", "g-evomac,predictor=none,candidates=2"
    sizes = "" if tasks == STREAM else f"--episodes {episodes} --set max_episode_steps=4"
    return (
        f"run --agent {' --agent '.join(agents)} {SMALL} {tasks} {sizes} "
        f"--model openai:gpt-4o --base-url {server.url} --out {out}"
    )


@pytest.mark.parametrize(
    ("kills", "trials", "tasks"),
    [
        pytest.param(4, 1, STREAM, id="4, stream"),
        pytest.param(20, 2, STREAM, id="20, stream", marks=pytest.mark.nightly),
        pytest.param(20, 2, TASKS, id="20, tasks", marks=pytest.mark.nightly),
    ],
)
def test_kills_at_random_moments_change_no_result(pokegym, launch, server, kills, trials, tasks):
    server.script = [reply_by_digest]
    pokegym(f"{city_line(server, 'unbroken', tasks=tasks)} --trials {trials}")
    calls, server.requests = len(server.requests), []
    server.script = [lambda request: time.sleep(0.03) or reply_by_digest(request)]  # Or it may end too soon.
    rng, in_flight = random.Random(0), 0

    def owner():
        return read_ledger(Path("out/spending.json")).command

    for kill in range(kills):
        workers, former, target = (
            (1, 3, 1)[kill % 3],
            owner(),
            len(server.requests) + rng.randint(1, calls // kills // 2),
        )
        process = launch(f"{city_line(server, 'out', tasks=tasks)} --trials {trials} --workers {workers}")
        if kill % 4 == 3:  # While it is finding its place again.
            wait_for(lambda former=former: owner() != former)
        else:
            wait_for(lambda target=target: len(server.requests) >= target)
        time.sleep(rng.uniform(0, 0.15))
        process.kill()
        process.communicate()  # The pipe closes only when the workers have gone too.
        assert process.returncode == -signal.SIGKILL
        in_flight += workers
    pokegym(f"{city_line(server, 'out', tasks=tasks)} --trials {trials}")

    assert results_in("out") == results_in("unbroken")
    assert (
        calls
        <= len(server.requests)
        <= read_ledger(Path("out/spending.json")).spent.calls
        <= calls + in_flight
    )


@pytest.mark.parametrize("agent", ["Careful", "Forgetful"])
def test_a_cut_before_any_one_change_to_the_disk_changes_no_result(corridor_run, server, monkeypatch, agent):
    expected, calls = corridor_run("unbroken", agent), len(server.requests)
    for moment in itertools.count():
        changes, server.requests = itertools.count(), []

        def until_cut(change, changes=changes, moment=moment):
            def guarded(*args, **kwargs):
                if next(changes) >= moment:
                    raise Cut
                return change(*args, **kwargs)

            return guarded

        try:
            with monkeypatch.context() as patch:
                for name in ("fsync", "rename", "rmdir", "truncate"):
                    patch.setattr(os, name, until_cut(getattr(os, name)))
                corridor_run(str(moment), agent)
        except Cut:
            assert corridor_run(str(moment), agent) == expected, moment
            assert len(server.requests) <= calls + 1
        else:
            break
    assert moment > 20


def test_an_agent_that_saves_is_not_played_again_from_the_start(corridor_run, server, tmp_path):
    expected = corridor_run("unbroken")
    server.script = [*[reply_by_digest] * 4, server.error(401, "invalid_api_key", "No."), reply_by_digest]
    with pytest.raises(pokegym_lab.RunStopped, match="carries on"):
        corridor_run("out")
    (calls,) = tmp_path.glob("out/**/calls.jsonl")
    calls.unlink()
    server.requests.clear()

    found = corridor_run("out")
    assert len(server.requests) == 1
    assert found[Path("episodes.csv")] == expected[Path("episodes.csv")]


@pytest.mark.parametrize("finished", [True, False])
@pytest.mark.parametrize(("log", "repaid"), [("episodes.jsonl", 0), ("calls.jsonl", 1)])
def test_a_cut_last_line_is_made_good(corridor_run, server, tmp_path, log, repaid, finished):
    expected = corridor_run("unbroken")
    if not finished:
        server.script = [*[reply_by_digest] * 3, server.error(401, "invalid_api_key", "No."), reply_by_digest]
        with pytest.raises(pokegym_lab.RunStopped):
            corridor_run("out")
    else:
        shutil.copytree(tmp_path / "unbroken", tmp_path / "out")
    (path,) = tmp_path.glob(f"out/**/{log}")
    os.truncate(path, path.stat().st_size - 20)
    server.requests.clear()

    assert corridor_run("out")[Path("episodes.csv")] == expected[Path("episodes.csv")]
    assert len(server.requests) == (0 if finished else 2 + repaid)


def test_of_two_commands_at_once_the_second_is_refused(pokegym, launch, server):
    server.script = [None]
    both = [launch(city_line(server, "out")) for _ in range(2)]
    wait_for(lambda: server.requests and any(process.poll() is not None for process in both))

    (refused,) = (process for process in both if process.poll() is not None)
    assert "Another command is using out" in refused.stderr.read()
    assert len(server.requests) == 1
    assert "No task and seed has been finished" in pokegym("report out").stdout


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_does_not_wait_for_a_silent_server(pokegym, launch, server, workers):
    server.script = [*[reply_by_digest] * 3, None]  # Each agent passes the preflight.
    process = launch(
        f"{city_line(server, 'out', 1)} --workers {workers}",
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    wait_for(lambda: len(server.requests) == 3 + workers)
    process.send_signal(signal.SIGINT)
    _, message = process.communicate(timeout=60)  # The requests would take 300 s to time out.

    assert (process.returncode, "Traceback" in message, "carries on" in message) == (130, False, True)
    assert read_ledger(Path("out/spending.json")).spent.calls == 3 + workers


def test_a_file_that_cannot_grow_stops_the_run_cleanly(pokegym, launch, server):
    server.script = [reply_by_digest]
    pokegym(city_line(server, "unbroken"))
    process = launch(
        city_line(server, "out"), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
    )
    message = process.communicate()[1]
    assert (process.returncode, "Free some space" in message, "Traceback" in message) == (3, True, False)
    assert {json.loads(path.read_bytes())["status"] for path in Path("out").rglob("trial.json")} == {
        "unfinished"
    }

    pokegym(city_line(server, "out"))
    assert results_in("out") == results_in("unbroken")


def test_a_full_disk_in_an_agents_save_is_not_its_failure(run, write_agent, stored):
    agent = write_agent(f"""
    def learn(self, episode): pass
    def save(self, folder): raise OSError({errno.ENOSPC}, "No space left on device")
    """)
    assert "No space left" in run(f"--agent {agent} --task nav-001 --episodes 1", status=3).stderr
    assert stored()[0]["status"] == "unfinished"
