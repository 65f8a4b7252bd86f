"""A trial as it is handed to a worker."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from pokegym_lab.plan import Trial
from pokegym_lab.running.calling import Line
from pokegym_lab.stored.trial_folder import TrialFolder


@dataclass(frozen=True)
class Job:
    """All that a worker needs. Playing it twice does no harm."""

    trial: Trial
    folder: TrialFolder
    line: Line
    threads: int
    """For PyTorch, whose sums come out a little differently for each number."""
    working_folder: Path = field(default_factory=Path.cwd)
    """Where the experiment's paths start from."""


def threads_for(trial: Trial, workers: int) -> int:
    """One, so that results do not depend on the number of workers. A local model is too slow for that."""
    if (chosen := os.environ.get("OMP_NUM_THREADS", "")).isdigit():
        return max(int(chosen), 1)
    is_local = any(spec.is_local for spec in trial.entrant.models.values())
    return max((os.cpu_count() or 1) // workers, 1) if is_local else 1
