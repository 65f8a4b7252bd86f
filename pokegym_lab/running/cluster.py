"""Playing trials on a Dask cluster whose workers share the run folder."""

import multiprocessing
import threading
from concurrent.futures import Future
from typing import Any

import distributed

from pokegym_agents import SetupError
from pokegym_lab.running.stops import RunStopped
from pokegym_lab.running.trial import Job
from pokegym_lab.running.workers import ProcessPool
from pokegym_lab.storage.records import TrialRecord

_CONNECT_SECONDS = 10
_here = threading.local()


class Cluster:
    """Plays on a Dask cluster. A dead worker's trial goes to another, which carries on from its folder."""

    deaths: tuple[type[Exception], ...] = (distributed.KilledWorker, *ProcessPool.deaths)

    def __init__(self, address: str) -> None:
        try:
            self._client: Any = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SetupError(
                f"No Dask scheduler answers at {address}. Start one with `dask scheduler`. {error}"
            ) from error
        self._executor = self._client.get_executor(pure=False)

    def capacity(self) -> int:
        """Count the cluster's threads as they come and go. With none, one trial waits for the first."""
        try:
            return max(sum(self._client.nthreads().values()), 1)
        except (OSError, RuntimeError, AttributeError) as error:  # The last, once the client has given up.
            raise RunStopped("The scheduler was lost.") from error

    def submit(self, job: Job) -> Future[TrialRecord]:
        future: Future[TrialRecord] = self._executor.submit(_play_on_worker, job)
        return future

    def close(self) -> None:
        self._client.close()


def _play_on_worker(job: Job) -> TrialRecord:
    """Play in a process of this Dask thread's own, so that trials share no random state and no crash."""
    ledger = job.gateway.ledger
    if not ledger.path.exists():
        raise SetupError(
            f"A worker cannot see {ledger.path.parent}. Put the run folder, and the folder that you run the "
            "command in, on storage that every worker has at the same path."
        )
    if getattr(_here, "command", None) != ledger.command:  # Code may have been edited since the last one.
        if hasattr(_here, "process"):
            _here.process.close()
        # A daemon, which a Dask worker is, may have no children lest it orphan them. Ours follow it out.
        multiprocessing.current_process().daemon = False
        _here.command, _here.process = ledger.command, ProcessPool(1, [job.trial])
    record: TrialRecord = _here.process.submit(job).result()
    return record
