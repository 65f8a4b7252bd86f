"""The paper's evolver: a language model summarises each episode, then writes configurations."""

from collections.abc import Sequence
from typing import get_args

from pokegym_agents import sandbox
from pokegym_agents.agent import Context
from pokegym_agents.configuration.macros import MAX_MACROS
from pokegym_agents.configuration.operations import Operation
from pokegym_agents.configuration.value import MAX_STRATEGY, Configuration
from pokegym_agents.episode import Episode
from pokegym_agents.frames import Views, find_views
from pokegym_agents.g_evomac.evolver import Check
from pokegym_agents.g_evomac.history import Rollout, Summary, ranked
from pokegym_agents.g_evomac.settings import Settings
from pokegym_agents.language.asking import Adviser, load_prompt
from pokegym_agents.language.observations import is_grid_of_codes
from pokegym_agents.language.trajectory import outcome, transcript
from pokegym_agents.models import Part
from pokegym_agents.pilot.rules import GUIDE

_SUMMARISE, _EVOLVE = (load_prompt("pokegym_agents.g_evomac", name) for name in ("summarise", "evolve"))
_FORMATS = {letter: load_prompt("pokegym_agents.g_evomac", f"format_{letter.lower()}") for letter in "VLA"}
_FRAMES_SHOWN = 3


class LanguageEvolver:
    def __init__(self, context: Context, adviser: Adviser, settings: Settings, modalities: str) -> None:
        self._adviser, self._settings = adviser, settings
        facts = {
            "views": ", ".join(find_views(context.observation_space)),
            "operations": "\n".join(map(_explain, get_args(Operation))),
            "max_strategy": MAX_STRATEGY,
            "guide": "" if context.model else GUIDE,
            "commands": ", ".join(f"{name}()" for name in context.action_names[1:]),
            "max_macros": MAX_MACROS,
            "max_code": sandbox.MAX_CODE,
            "max_commands": sandbox.MAX_COMMANDS,
        }
        keys = "".join(_FORMATS[letter].substitute(facts) for letter in modalities)
        if context.model is None and "A" in modalities and "L" not in modalities:
            keys += f'- "strategy": only the sentences that call for your macros. {GUIDE}\n'
        self._system = _EVOLVE.substitute(rules=context.rules, keys=keys)

    def summarise(self, episode: Episode, frames: Sequence[Views], context: Context) -> Summary | None:
        parts: list[Part] = [_task(context.instruction) + transcript(episode, context)]
        shown = frames[:: len(frames) // _FRAMES_SHOWN + 1] if self._settings.frames else []
        for number, frame in enumerate(shown, 1):
            for view, image in frame.items():
                if not is_grid_of_codes(view, image):
                    parts += [f"\nMoment {number} of {len(shown)}, view {view!r}:", image]
        return self._adviser.ask(parts, Summary, system=_SUMMARISE.substitute(rules=context.rules))

    def propose(self, rollouts: Sequence[Rollout], check: Check) -> list[Configuration]:
        """One request for each candidate, so that a refusal costs only the one at fault."""
        proposed: list[Configuration] = []

        def check_is_new(candidate: Configuration) -> None:
            if candidate in proposed:
                raise ValueError("It has already been proposed in this round. Try another idea.")
            check(candidate)

        record = recount(rollouts, self._settings)
        for _ in range(self._settings.candidates):
            rivals = "".join(f"\nAlready proposed in this round: {as_json(each)}" for each in proposed)
            parts = [record, f"{rivals}\nPropose a configuration."]
            if candidate := self._adviser.ask(parts, Configuration, system=self._system, check=check_is_new):
                proposed.append(candidate)
        return proposed


def recount(rollouts: Sequence[Rollout], settings: Settings) -> str:
    """The task, then the best episode and the latest ones, `settings.summaries` in all."""
    best = ranked(rollouts, settings.score)[0]
    others = [rollout for rollout in reversed(rollouts) if rollout is not best]
    shown = [best, *others][: settings.summaries]
    return _task(rollouts[-1].instruction) + "\n".join(
        f"Episode {number}{' (the best so far)' if rollout is best else ''}: "
        f"{outcome(rollout.success, rollout.scores[settings.score])}\n"
        f"configuration: {as_json(rollout.configuration)}\n{rollout.summary or 'no summary'}\n"
        for number, rollout in enumerate(rollouts, 1)
        if any(rollout is each for each in shown)
    )


def as_json(configuration: Configuration) -> str:
    return configuration.model_dump_json(exclude={"format_version"})


def _task(instruction: str) -> str:
    return f"The task: {instruction}\n\n" if instruction else ""


def _explain(operation: type[Operation]) -> str:
    """Read from the schema, so that the prompt cannot disagree with what is accepted."""
    schema = operation.model_json_schema()
    name = schema["properties"].pop("op")["const"]
    bounds = (
        f"{key} {each.get('enum') or '{minimum} to {maximum}'.format(**each)}"
        for key, each in schema["properties"].items()
    )
    return f"  - {name} ({', '.join(bounds)}). {schema['description']}"
