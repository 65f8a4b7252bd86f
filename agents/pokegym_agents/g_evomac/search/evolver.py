"""Stage two with no language model: mutate and recombine the best configurations."""

from collections.abc import Callable, Sequence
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
from pokegym_agents.g_evomac.search.summaries import Trouble, summarise, troubles_in
from pokegym_agents.g_evomac.settings import Settings

_TRIES = 60


class SearchEvolver:
    def __init__(self, rng: np.random.Generator, settings: Settings, modalities: str) -> None:
        self._rng, self._settings, self._modalities = rng, settings, modalities

    def summarise(self, episode: Episode, frames: Sequence[Views], context: Context) -> Summary:
        return summarise(episode, frames)

    def propose(self, rollouts: Sequence[Rollout], check: Check) -> list[Configuration]:
        parents = ranked(rollouts, self._settings.score)
        best, played = parents[0].configuration, [rollout.configuration for rollout in rollouts]
        wins = [bool(rollout.success) for rollout in rollouts if rollout.configuration == best]
        remedy = self._in_better_light(parents[0])
        # A success may be luck, which only playing it again can tell. Until it fails, nothing needs mending.
        proposed = [best] if 2 * sum(wins) > len(wins) else []
        if all(wins):
            return proposed if remedy in played else [remedy]
        failures = [rollout.summary for rollout in rollouts if rollout.summary and not rollout.success]
        troubles = [
            trouble for each in failures[-self._settings.summaries :] for trouble in troubles_in(each)
        ]
        for _ in range(_TRIES):
            if len(proposed) == self._settings.candidates:
                break
            with suppress(SetupError):  # A strength may have been nudged out of its bounds.
                child = self._breed(parents[: self._settings.summaries], troubles)
                if child not in played + proposed:
                    check(child)
                    proposed.append(child)
        return proposed

    def _in_better_light(self, rollout: Rollout) -> Configuration:
        """Its configuration, with a pipeline for the gravest fault of light if it has none yet."""
        faults = rollout.summary.visual_bottlenecks if rollout.summary else []
        if "V" not in self._modalities or rollout.configuration.vision or not faults:
            return rollout.configuration
        return mutations.with_pipeline(rollout.configuration, REMEDIES.get(faults[0], ()))

    def _breed(self, parents: Sequence[Rollout], troubles: Sequence[Trouble]) -> Configuration:
        """One change to one parent, most often the best. The odds were set on training tasks."""
        rng, allowed = self._rng, self._modalities
        chosen = parents[min(rng.geometric(0.6), len(parents)) - 1]
        parent = self._in_better_light(chosen) if rng.random() < 0.8 else chosen.configuration
        changes: list[tuple[float, Callable[[], Configuration]]] = [
            (3, lambda: parent),
            (0.5, lambda: mutations.cross(mutations.pick(parents, rng).configuration, parent)),
            (0.5, lambda: mutations.drop_rule(parent, rng)),
        ]
        if "V" in allowed:
            changes.append((1, lambda: mutations.nudge_vision(parent, rng)))
        if "L" in allowed and troubles:
            changes.append(
                (3, lambda: mutations.answer_with_rule(parent, mutations.pick(troubles, rng), rng))
            )
        if "A" in allowed and troubles:
            changes.append(
                (2, lambda: mutations.answer_with_macro(parent, mutations.pick(troubles, rng), rng))
            )
        odds = np.array([weight for weight, _ in changes])
        _, change = changes[rng.choice(len(changes), p=odds / odds.sum())]
        return change()
