"""From the settings and the environment to the parts that the loop uses."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from pokegym_agents.agent import Context
from pokegym_agents.agent_env import AgentEnv
from pokegym_agents.configuration.value import Configuration
from pokegym_agents.configuration.vision import with_frames
from pokegym_agents.errors import SetupError, needs_extra
from pokegym_agents.frames import Views, find_views
from pokegym_agents.g_evomac.evolver import Evolver
from pokegym_agents.g_evomac.history import Attention, Rollout
from pokegym_agents.g_evomac.judge import Judge
from pokegym_agents.g_evomac.language_evolver import LanguageEvolver
from pokegym_agents.g_evomac.search.evolver import SearchEvolver
from pokegym_agents.g_evomac.selector import Forecast
from pokegym_agents.g_evomac.settings import Settings
from pokegym_agents.language.adapter import has_command_slots
from pokegym_agents.language.asking import Adviser
from pokegym_agents.pilot.rules import read_rules


class Predictor(Protocol):
    def forecast(
        self, candidates: Sequence[Configuration], rollouts: Sequence[Rollout], key_frame: Views
    ) -> Forecast: ...


@runtime_checkable
class Trained(Protocol):
    attention: Attention | None

    def save(self, folder: Path) -> None: ...
    def load(self, folder: Path) -> None: ...


def as_played(context: Context, settings: Settings) -> Context:
    """The context with the frames that G-EvoMAC draws for a game that has none."""
    return context.within(with_frames(AgentEnv(context))) if settings.frames else context


def choose_modalities(context: Context, settings: Settings) -> str:
    lacking = {
        "V": "" if find_views(context.observation_space) else "V needs frames",
        "L": "",
        "A": "" if has_command_slots(context.action_space, context.action_names) else "A needs command lists",
    }
    for letter in settings.modalities or "":
        if lacking[letter]:
            raise SetupError(f"{lacking[letter]}, which this game does not have. Take it out of modalities.")
    return settings.modalities or "".join(letter for letter, lack in lacking.items() if not lack)


def check_modalities(candidate: Configuration, modalities: str, context: Context) -> None:
    advises = bool(candidate.strategy)
    if context.model is None and "A" in modalities:
        # The pilot plays a macro only when a rule calls for it, so such a rule is part of the macro.
        macros = [macro.name for macro in candidate.macros]
        rules = read_rules(candidate.strategy, [*context.action_names, *macros])
        advises = any(rule.action not in macros for rule in rules)
    given = {"vision": candidate.vision, "strategy": advises, "macros": candidate.macros}
    for letter, (key, is_given) in zip("VLA", given.items(), strict=True):
        if is_given and letter not in modalities:
            raise SetupError(f'Leave out "{key}", which may not be changed here.')


def make_evolver(context: Context, settings: Settings, modalities: str) -> Evolver:
    if adviser := _adviser(context, settings):
        return LanguageEvolver(context, adviser, settings, modalities)
    return SearchEvolver(context.rng, settings, modalities)


def make_predictor(context: Context, settings: Settings) -> Predictor | None:
    if settings.predictor == "judge":
        if not (adviser := _adviser(context, settings)):
            raise SetupError("predictor=judge needs a language model. Name a --model or an --evolver-model.")
        return Judge(context.rules, adviser, settings)
    if not settings.uses_network:
        return None
    with needs_extra("learn", "G-EvoMAC's predictor"):
        from pokegym_agents.g_evomac.predictor.learned import LearnedPredictor
    return LearnedPredictor(settings, context.rng)


def _adviser(context: Context, settings: Settings) -> Adviser | None:
    model = context.evolver_model or context.model
    return Adviser(context, model, settings.attempts) if model else None
