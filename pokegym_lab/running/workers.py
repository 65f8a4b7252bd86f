"""Where trials are played: in this process, or in others on this machine."""

import gc
import multiprocessing
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import Protocol

import cloudpickle
import cv2

from _pokegym.processes import follow_parent
from pokegym_lab.experiment.sweep import models_of
from pokegym_lab.experiment.trial import Trial
from pokegym_lab.running.trial import Job, play_trial
from pokegym_lab.storage.records import TrialRecord


class Workers(Protocol):
    """Whatever plays the jobs of a run."""

    deaths: tuple[type[Exception], ...]
    """What a future raises when its worker has died."""

    def capacity(self) -> int:
        """How many trials can be played at once."""

    def submit(self, job: Job) -> Future[TrialRecord]: ...

    def close(self) -> None:
        """Stop without waiting for the trials under way, which can take an hour."""


class InProcess:
    """Plays in this process, where a debugger works."""

    deaths: tuple[type[Exception], ...] = ()

    def __init__(self, on_step: Callable[[Trial], None]) -> None:
        self._on_step = on_step

    def capacity(self) -> int:
        return 1

    def submit(self, job: Job) -> Future[TrialRecord]:
        future = Future[TrialRecord]()
        future.set_result(play_trial(job, partial(self._on_step, job.trial)))
        return future

    def close(self) -> None:
        pass


class ProcessPool:
    """Plays in other processes. Each has a pool of its own, since a death breaks every trial in a pool."""

    deaths: tuple[type[Exception], ...] = (BrokenProcessPool,)

    def __init__(self, count: int, examples: Sequence[Trial]) -> None:
        self._count, self._others = count, set(multiprocessing.active_children())
        self._latest: dict[ProcessPoolExecutor, Future[TrialRecord]] = {}
        # A fork of this process could deadlock on torch's threads. A fork of a clean server cannot, and
        # shares the server's imports, which would otherwise cost each worker seconds and 200 MB.
        self._context = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
        self._context.set_forkserver_preload(_needed_by(examples))

    def capacity(self) -> int:
        return self._count

    def submit(self, job: Job) -> Future[TrialRecord]:
        idle = next((pool for pool, future in self._latest.items() if future.done()), None)
        pool = idle or ProcessPoolExecutor(1, self._context, _start_worker, (dict(os.environ),))
        try:
            self._latest[pool] = pool.submit(_play_packed, cloudpickle.dumps(job))
        except BrokenProcessPool:
            del self._latest[pool]
            pool.shutdown()
            return self.submit(job)
        return self._latest[pool]

    def close(self) -> None:
        if not all(future.done() for future in self._latest.values()):
            for worker in set(multiprocessing.active_children()) - self._others:
                worker.kill()
        for pool in self._latest:
            pool.shutdown()


def _needed_by(trials: Sequence[Trial]) -> list[str]:
    modules = [__name__, *(module for trial in trials for module in trial.family.preload)]
    for spec in models_of([trial.agent for trial in trials]):
        if not spec.is_local:
            modules += ["pokegym_agents.models.hosted", "genai_prices.data", f"{spec.provider}.resources"]
            modules += [f"pydantic_ai.{part}.{spec.provider}" for part in ("models", "providers")]
    return modules


def _play_packed(packed: bytes) -> TrialRecord:
    """Play a job that was packed by cloudpickle, which can send a class that was written in a notebook."""
    job: Job = cloudpickle.loads(packed)
    if job.working_folder.is_dir():
        os.chdir(job.working_folder)
    return play_trial(job, is_worker=True)


def _start_worker(environment: Mapping[str, str]) -> None:
    gc.freeze()  # A collection would touch, and so copy, every page that is shared with the server.
    os.environ.clear()  # The server's are those of the first run in this process.
    os.environ.update(environment)
    cv2.setNumThreads(1)  # It would take every core in every worker, and spend the time fighting for them.
    follow_parent()
