"""The process-wide state that results depend on: random generators, and torch's number of threads."""

import random
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

_TORCH = threading.RLock()


@contextmanager
def seeded_torch(seed: int) -> Iterator[None]:
    """Draw from `seed`, one thread at a time, and leave torch's generator as the user had it."""
    import torch

    with _TORCH, torch.random.fork_rng():
        torch.manual_seed(seed)
        yield


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """The last digits of torch's results depend on the number of threads."""
    if not (torch := sys.modules.get("torch")):
        yield
        return
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def seed_globals(seed: int) -> None:
    """For agents that draw from `random`, `numpy.random` or torch, and not from their context."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
