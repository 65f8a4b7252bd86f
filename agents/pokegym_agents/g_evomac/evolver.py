"""The seam behind which a language model or a search proposes configurations."""

from collections.abc import Callable, Sequence
from typing import Protocol

from pokegym_agents.agent import Context
from pokegym_agents.configuration.value import Configuration
from pokegym_agents.episode import Episode
from pokegym_agents.frames import Views
from pokegym_agents.g_evomac.history import Rollout, Summary

Check = Callable[[Configuration], None]
"""Raises `SetupError`, with the reason, for a configuration that cannot be played."""


class Evolver(Protocol):
    def summarise(self, episode: Episode, frames: Sequence[Views], context: Context) -> Summary | None:
        """Stage one. `frames` and `context` are as the policy had them."""

    def propose(self, rollouts: Sequence[Rollout], check: Check) -> list[Configuration]:
        """Stage two. It gives fewer candidates than were asked for if it cannot find enough."""
