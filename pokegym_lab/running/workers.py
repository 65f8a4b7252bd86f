"""Playing trials in other processes."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool

import cv2

from pokegym_agents import SetupError
from pokegym_lab.experiment import Trial
from pokegym_lab.records import TrialRecord
from pokegym_lab.store import RunFolder
from pokegym_lab.trial import play_trial


def play_in_workers(
    trials: Sequence[Trial], folder: RunFolder, workers: int
) -> Generator[tuple[Trial, TrialRecord], None, None]:
    """Yield each trial with its record as it ends. Closing the generator stops the workers at once."""
    others = set(multiprocessing.active_children())
    # Spawned, because a forked copy of a process that has started torch or numba threads can deadlock.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker, (workers,))
    try:
        futures = {pool.submit(play_trial, trial, folder.state_path(trial)): trial for trial in trials}
        for future in as_completed(futures):
            yield futures.pop(future), future.result()
    except BaseException as error:
        # An executor would wait for the trials under way, and those can take an hour.
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
        if isinstance(error, BrokenProcessPool):
            raise SetupError(
                "A worker process died, perhaps for lack of memory. Finished trials are saved: "
                "run the command again with fewer --workers."
            ) from error
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(workers: int) -> None:
    # torch and OpenCV would each take every core in every worker, and spend the time fighting for them.
    threads = max((os.cpu_count() or 1) // workers, 1)
    os.environ.setdefault("OMP_NUM_THREADS", str(threads))
    cv2.setNumThreads(threads)
    _follow_parent()


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and stop if it is killed: an orphan would go on paying for calls."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_after_parent, daemon=True).start()


def _exit_after_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
