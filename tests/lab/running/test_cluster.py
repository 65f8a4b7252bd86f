"""Trials on a Dask cluster of local processes."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import distributed
import pytest

import pokegym_lab
from pokegym_lab.storage.spending import read_ledger

from ...waiting import wait_for
from ..runs import LEARNERS, SMALL, reply_by_digest, results_in


@pytest.fixture
def cluster(server):
    """Made after the server, so that its workers have the keys."""
    private = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with distributed.LocalCluster(n_workers=2, threads_per_worker=2, **private) as cluster:
        yield cluster


@pytest.mark.slow
def test_killing_a_worker_changes_no_result(cluster, server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # The workers are elsewhere.
    server.script = [reply_by_digest]
    keys = {
        "agents": [f"{LEARNERS}:Careful", "g-evomac,predictor=none", "oracle"],
        "model": f"openai:gpt-4o,base_url={server.url}",
        "tasks": ["nav-001", "locate-001"],
        "env_options": {"resolution": (64, 36), "max_episode_steps": 5},
        "episodes": 3,
        "trials": 3,
    }
    pokegym_lab.run(**keys, out="here")
    calls, server.requests = len(server.requests), []

    with ThreadPoolExecutor() as threads:
        running = threads.submit(pokegym_lab.run, **keys, out="out", scheduler=cluster.scheduler_address)
        wait_for(lambda: len(server.requests) > calls / 3)
        os.kill(victim := cluster.workers[0].pid, signal.SIGKILL)
        assert not running.done()
        running.result()

    assert cluster.workers[0].pid != victim
    assert results_in("out") == results_in("here")
    assert calls <= len(server.requests) <= read_ledger(Path("out/spending.json")).spent.calls <= calls + 2


@pytest.mark.slow
@pytest.mark.nightly
def test_workers_that_outlive_a_killed_command_do_no_harm(cluster, pokegym, launch, server):
    server.script = [reply_by_digest]
    line = (
        f"run --agent {LEARNERS}:Careful,pause=0.2 {SMALL} --task nav-001 --set max_episode_steps=2 "
        f"--trials 3 --episodes 8 --model openai:gpt-4o --base-url {server.url}"
    )
    pokegym(f"{line} --out here --workers 3")
    calls, server.requests = len(server.requests), []

    process = launch(f"{line} --out out --scheduler {cluster.scheduler_address}")
    wait_for(lambda: len(server.requests) > 6)
    process.kill()
    process.wait()
    pokegym(f"{line} --out out --scheduler {cluster.scheduler_address}")

    assert results_in("out") == results_in("here")
    assert len(server.requests) == calls


@pytest.mark.slow
def test_losing_the_scheduler_is_a_stop(cluster, launch, server):
    server.script = [lambda request: time.sleep(0.2) or reply_by_digest(request)]
    model = f"--model openai:gpt-4o --base-url {server.url}"
    process = launch(
        f"run --agent zero-shot {SMALL} {model} --out out --scheduler {cluster.scheduler_address}"
    )
    wait_for(lambda: len(server.requests) > 2)
    cluster.sync(cluster.scheduler.close)
    message = process.communicate(timeout=120)[1]
    assert (process.returncode, "scheduler was lost" in message) == (3, True), message


def test_a_bad_address_is_refused_before_anything_is_written(run):
    assert "dask scheduler" in run("--agent random --task nav-001 --scheduler nonsense://", status=1).stderr
    assert not Path("out").exists()
