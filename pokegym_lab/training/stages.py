"""Trains one network in rounds, each of which collects examples and then takes some gradient steps.

All that is random in a round is drawn from the seed and the round's number, and each round is stored as it
ends. So a training that is cut short carries on, and ends with the weights that an unbroken one would.
"""

import math
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from pokegym_env.kernel import Array
from pokegym_lab.storage.files import open_whole
from pokegym_lab.storage.tensorboard import ScalarWriter
from pokegym_lab.training.optimiser import Optimiser

Examples = dict[str, Array]
"""Inputs and labels by name, each with a row for every example."""
Collect = Callable[[np.random.Generator, float], Examples]
"""Makes one round's examples, given the share of the rounds that are done."""


@dataclass(frozen=True)
class Stage:
    """How one of the pilot's networks is trained.

    Attributes:
        name: The network's attribute of `Pilot`.
        losses: Returns the parts of the network's loss on a batch.
        share: Its gradient steps, as a share of those of perception.
        rounds_kept: How many of the latest rounds' examples a batch is drawn from.
    """

    name: str
    losses: Callable[[nn.Module, Examples, np.random.Generator], dict[str, Tensor]]
    share: float
    batch: int
    steps_per_round: int
    rounds_kept: int
    peak_rate: float
    weight_decay: float = 0.05

    def generator(self, seed: int, *more: int) -> np.random.Generator:
        return np.random.default_rng((seed, zlib.crc32(self.name.encode()), *more))


def joined(parts: Iterable[Examples]) -> Examples:
    parts = list(parts)
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def fit(
    stage: Stage,
    network: nn.Module,
    collect: Collect,
    *,
    steps: int,
    seed: int,
    folder: Path,
    curves: ScalarWriter | None = None,
) -> None:
    """Train `network` for `stage.share` of `steps`, from where the checkpoint in `folder` left off."""
    steps = math.ceil(steps * stage.share)
    rounds = math.ceil(steps / stage.steps_per_round)
    optimiser = Optimiser(network, stage.peak_rate, stage.weight_decay)
    checkpoint = _Checkpoint(folder / stage.name, network, optimiser, stage.rounds_kept)
    for number in range(checkpoint.restore(rounds), rounds):
        rng, losses = stage.generator(seed, number), []
        network.eval()
        checkpoint.examples.append(collect(rng, number / rounds))
        network.train()
        torch.manual_seed(int(rng.integers(2**63)))
        for step in range(steps)[number * stage.steps_per_round :][: stage.steps_per_round]:
            parts = stage.losses(network, _draw(checkpoint.examples, stage.batch, rng), rng)
            optimiser.step(torch.stack(list(parts.values())).sum(), (step + 0.5) / steps)
            losses.append([part.item() for part in parts.values()])
        checkpoint.store(number)
        means = dict(zip(parts, np.mean(losses, 0), strict=True))
        if curves:
            curves.write(step + 1, {f"{stage.name}/{name}": mean for name, mean in means.items()})
        listed = ", ".join(f"{name} {mean:.2f}" for name, mean in means.items())
        print(f"{stage.name}: step {step + 1:,} of {steps:,}; loss on {listed}", flush=True)
    network.eval()


def _draw(rounds: Sequence[Examples], count: int, rng: np.random.Generator) -> Examples:
    sizes = np.array([len(next(iter(examples.values()))) for examples in rounds])
    counts = rng.multinomial(count, sizes / sizes.sum())
    picks = {
        number: rng.integers(sizes[number], size=counts[number]) for number in np.flatnonzero(counts).tolist()
    }
    return joined(
        {name: array[rows] for name, array in rounds[number].items()} for number, rows in picks.items()
    )


class _Checkpoint:
    """A stage's state after its latest round, with the examples of the rounds that are still in use."""

    def __init__(self, folder: Path, network: nn.Module, optimiser: Optimiser, rounds_kept: int) -> None:
        self._folder, self._rounds_kept = folder, rounds_kept
        self._parts: dict[str, nn.Module | Optimiser] = {"network": network, "optimiser": optimiser}
        self.examples: deque[Examples] = deque(maxlen=rounds_kept)

    def restore(self, rounds: int) -> int:
        """Load what was stored, if anything, and return how many of the `rounds` are done."""
        if not (path := self._folder / "state.pt").exists():
            return 0
        state = torch.load(path, weights_only=True)
        for name, part in self._parts.items():
            part.load_state_dict(state[name])
        done: int = state["done"]
        self.examples.extend(self._read(range(done)[-self._rounds_kept :]) if done < rounds else ())
        return done

    def store(self, number: int) -> None:
        with open_whole(self._path_of(number)) as file:
            np.savez(file, allow_pickle=False, **self.examples[-1])
        with open_whole(self._folder / "state.pt") as file:
            torch.save(
                {name: part.state_dict() for name, part in self._parts.items()} | {"done": number + 1}, file
            )
        self._path_of(number - self._rounds_kept).unlink(missing_ok=True)

    def _read(self, numbers: Iterable[int]) -> Iterator[Examples]:
        for number in numbers:
            with np.load(self._path_of(number)) as arrays:
                yield dict(arrays)

    def _path_of(self, number: int) -> Path:
        return self._folder / f"round-{number}.npz"
