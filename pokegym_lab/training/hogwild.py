"""Train one network in several processes, which all update the same weights without locks."""

import math
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn

_REPORT_INTERVAL = 60
"""The seconds between reports of progress."""


@dataclass
class Worker:
    """One process's share of the work. Schedules follow the clock, so training takes the time it is given."""

    rng: np.random.Generator
    start: float
    seconds: float
    is_reporter: bool
    _reported_at: float = 0

    @property
    def progress(self) -> float:
        return (time.time() - self.start) / self.seconds

    def report(self, text: str) -> None:
        if self.is_reporter and time.time() > self._reported_at + _REPORT_INTERVAL:
            self._reported_at = time.time()
            print(f"{min(self.progress, 1):4.0%}  {text}", flush=True)

    def optimise(self, optimiser: torch.optim.Optimizer, loss: Tensor, peak_rate: float) -> None:
        """Take one gradient step, at a rate that rises quickly to its peak and then falls along a cosine."""
        progress = min(self.progress, 1)
        (group,) = optimiser.param_groups
        group["lr"] = peak_rate * min(0.02 + 30 * progress, (1 + math.cos(math.pi * progress)) / 2)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(group["params"], 2.0)
        optimiser.step()


def bfloat16() -> torch.autocast:
    """Autocast to half precision if the processor has it, which nearly doubles the speed."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


def hogwild(
    work: Callable[..., None], network: nn.Module, *arguments: Any, minutes: float, workers: int, seed: int
) -> None:
    """Call `work(worker, network, *arguments)` in each of so many processes."""
    # Unless told to keep what is freed, glibc maps each large tensor afresh, for a third of the time.
    os.environ.update(MALLOC_MMAP_THRESHOLD_=str(2**30), MALLOC_TRIM_THRESHOLD_=str(2**30))
    shared = work, (network.share_memory(), *arguments), time.time(), 60 * minutes, seed
    torch.multiprocessing.start_processes(_work, shared, workers)  # type: ignore[attr-defined,no-untyped-call]


def _work(
    rank: int, work: Callable[..., None], arguments: tuple[Any, ...], start: float, seconds: float, seed: int
) -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(0)
    work(Worker(np.random.default_rng((seed, rank)), start, seconds, is_reporter=rank == 0), *arguments)
