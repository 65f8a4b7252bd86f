"""Finds and loads a pilot's weights. It imports torch only once an agent asks for the network."""

import functools
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pokegym_agents.errors import SetupError, needs_extra

if TYPE_CHECKING:
    from pokegym_agents.pilot.model import Pilot

_BUILT_IN = Path(__file__).with_name("weights.safetensors")


@dataclass
class PilotWeights:
    """A file of the pilot's weights, which is the built-in one by default."""

    path: Path = _BUILT_IN
    used: bool = False
    """Whether an agent has asked for the network, so that results can say so."""

    @classmethod
    def named(cls, model: str | None) -> Self | None:
        """Return the weights that a `--model` value names, or None if it names a language model."""
        provider, _, path = (model or "pilot").partition(":")
        if provider != "pilot":
            return None
        if path and not Path(path).expanduser().is_file():
            raise SetupError(f"There is no pilot at {path}. `pokegym train-pilot` makes one.")
        return cls(Path(path).expanduser()) if path else cls()

    def digest(self) -> str:
        return _digest(self.path.resolve(), self.path.stat().st_mtime_ns)

    def network(self) -> "Pilot":
        self.used = True
        return _load(self.path, self.path.stat().st_mtime_ns)


@functools.lru_cache(maxsize=4)
def _digest(path: Path, modified: int) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:12]


@functools.lru_cache(maxsize=4)
def _load(path: Path, modified: int) -> "Pilot":
    with needs_extra("learn", "With no --model the pilot plays, which"):
        from pokegym_agents.pilot.model import Pilot
    return Pilot.load(path)
