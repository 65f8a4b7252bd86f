"""The process-wide random generators, which threads share and libraries draw from unasked."""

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


def seed_globals(seed: int) -> None:
    """For agents that draw from `random`, `numpy.random` or torch, and not from their context."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
