"""Stage two with no language model: mutate and recombine the best configurations."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import numpy as np

from pokegym_agents.agent import Context
from pokegym_agents.configuration.value import Configuration
from pokegym_agents.episode import Episode
from pokegym_agents.errors import SetupError
from pokegym_agents.frames import Views
from pokegym_agents.g_evomac.evolver import Check
from pokegym_agents.g_evomac.history import Rollout, Summary, ranked
from pokegym_agents.g_evomac.search import mutations
from pokegym_agents.g_evomac.search.light import REMEDIES
from pokegym_agents.g_evomac.search.summaries import summarise, troubles_in
from pokegym_agents.g_evomac.settings import Settings

_TRIES = 60


class SearchEvolver:
    def __init__(self, rng: np.random.Generator, settings: Settings, modalities: str) -> None:
        self._rng, self._settings, self._modalities = rng, settings, modalities

    def summarise(
        self, episode: Episode, frames: Sequence[Views], context: Context, instruction: str
    ) -> Summary:
        return summarise(episode, frames)

    def propose(self, rollouts: Sequence[Rollout], check: Check) -> list[Configuration]:
        best = ranked(rollouts, self._settings.score)
        played = [rollout.configuration for rollout in rollouts]
        # One success may be luck, and only playing it again can tell.
        proposed = [best[0].configuration] if best[0].success else []
        for _ in range(_TRIES):
            if len(proposed) == self._settings.candidates:
                break
            with suppress(SetupError):  # A strength may have been nudged out of its bounds.
                child = self._breed(best[: self._settings.summaries])
                if child not in played + proposed:
                    check(child)
                    proposed.append(child)
        return proposed

    def _breed(self, parents: Sequence[Rollout]) -> Configuration:
        weights, changes = zip(*self._changes(parents), strict=True)
        change: Callable[[], Configuration] = changes[
            self._rng.choice(len(changes), p=weights / np.sum(weights))
        ]
        return change()

    def _changes(self, parents: Sequence[Rollout]) -> Iterator[tuple[float, Callable[[], Configuration]]]:
        """What could be done to one of the parents, each with its weight."""
        rng, allowed = self._rng, self._modalities
        chosen = parents[min(rng.geometric(0.6), len(parents)) - 1]
        parent, summary = chosen.configuration, chosen.summary
        assert summary is not None
        faults = [fault for fault in summary.visual_bottlenecks if fault in REMEDIES]
        if "V" in allowed and faults and not parent.vision:
            parent = mutations.with_pipeline(parent, REMEDIES[faults[0]])
            yield 3, lambda: parent
        troubles = troubles_in(summary)
        yield 0.3, lambda: mutations.cross(mutations.pick(parents, rng).configuration, parent)
        yield 0.3, lambda: mutations.drop_rule(parent, rng)
        if "V" in allowed:
            yield 1, lambda: mutations.nudge_vision(parent, rng)
        if "L" in allowed and troubles:
            yield 2, lambda: mutations.answer_with_rule(parent, mutations.pick(troubles, rng), rng)
        if "A" in allowed and troubles:
            yield 1, lambda: mutations.answer_with_macro(parent, mutations.pick(troubles, rng), rng)
