"""The parts that a language model plays: the paper's evolver, and the judge of its ablation."""

from collections.abc import Sequence
from typing import Annotated, get_args

import numpy as np
import pydantic

from pokegym_agents import sandbox
from pokegym_agents.agent import Context
from pokegym_agents.configuration.config import MAX_MACROS, MAX_STRATEGY, Configuration
from pokegym_agents.configuration.vision import Operation
from pokegym_agents.episode import Episode
from pokegym_agents.frames import Views, find_views
from pokegym_agents.g_evomac.forecasts import Forecast
from pokegym_agents.g_evomac.history import Check, Review, RolloutRecord, Summary, ranked
from pokegym_agents.g_evomac.settings import Settings
from pokegym_agents.language.adapter import is_grid_of_codes
from pokegym_agents.language.structured import StructuredCaller, load_prompt
from pokegym_agents.language.trajectory import last_frame, outcome, transcript
from pokegym_agents.models import Part
from pokegym_agents.pilot.rules import GUIDE, Status

_PACKAGE = "pokegym_agents.g_evomac"
_SUMMARISE, _EVOLVE, _JUDGE = (load_prompt(_PACKAGE, name) for name in ("summarise", "evolve", "judge"))
_FORMATS = {letter: load_prompt(_PACKAGE, f"format_{letter.lower()}") for letter in "VLA"}
_FRAMES_SHOWN = 3


class LanguageEvolver:
    """The paper's `Evolver`: a language model summarises each episode, then writes configurations."""

    def __init__(
        self, context: Context, caller: StructuredCaller, settings: Settings, modalities: str
    ) -> None:
        self._caller, self._settings = caller, settings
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

    def summarise(
        self, episode: Episode, frames: Sequence[Views], statuses: Sequence[Status], context: Context
    ) -> Review:
        parts: list[Part] = [_task(context.instruction) + transcript(episode, context)]
        shown = frames[:: len(frames) // _FRAMES_SHOWN + 1] if self._settings.frames else []
        for number, frame in enumerate(shown, 1):
            for view, image in frame.items():
                if not is_grid_of_codes(view, image):
                    parts += [f"\nMoment {number} of {len(shown)}, view {view!r}:", image]
        parts += last_frame(episode, context) if self._settings.frames else []
        return self._caller.ask(parts, Summary, system=_SUMMARISE.substitute(rules=context.rules)), None

    def propose(self, rollouts: Sequence[RolloutRecord], check: Check) -> list[Configuration]:
        """Make one request for each candidate, so that a refusal costs only the one at fault."""
        proposed: list[Configuration] = []

        def check_is_new(candidate: Configuration) -> None:
            if candidate in proposed:
                raise ValueError("It has already been proposed in this round. Try another idea.")
            check(candidate)

        record = _format_history(rollouts, self._settings)
        for _ in range(self._settings.candidates):
            rivals = "".join(f"\nAlready proposed in this round: {_as_json(each)}" for each in proposed)
            parts = [record, f"{rivals}\nPropose a configuration."]
            if candidate := self._caller.ask(parts, Configuration, system=self._system, check=check_is_new):
                proposed.append(candidate)
        return proposed


def _format_history(rollouts: Sequence[RolloutRecord], settings: Settings) -> str:
    """Describe the task, then the best episode and the latest ones, `settings.summaries` in all."""
    best = ranked(rollouts, settings.score)[0]
    others = [rollout for rollout in reversed(rollouts) if rollout is not best]
    shown = [best, *others][: settings.summaries]
    return _task(rollouts[-1].instruction) + "\n".join(
        f"Episode {number}{' (the best so far)' if rollout is best else ''}: "
        f"{outcome(rollout.success, rollout.scores[settings.score])}\n"
        f"configuration: {_as_json(rollout.configuration)}\n{rollout.summary or 'no summary'}\n"
        for number, rollout in enumerate(rollouts, 1)
        if any(rollout is each for each in shown)
    )


def _as_json(configuration: Configuration) -> str:
    return configuration.model_dump_json(exclude={"format_version"})


def _task(instruction: str) -> str:
    return f"The task: {instruction}\n\n" if instruction else ""


def _explain(operation: type[Operation]) -> str:
    """Describe an operation from its schema, so that the prompt cannot disagree with what is accepted."""
    schema = operation.model_json_schema()
    name = schema["properties"].pop("op")["const"]
    bounds = (
        f"{key} {each.get('enum') or '{minimum} to {maximum}'.format(**each)}"
        for key, each in schema["properties"].items()
    )
    return f"  - {name} ({', '.join(bounds)}). {schema['description']}"


class _Verdict(pydantic.BaseModel):
    scores: list[Annotated[float, pydantic.Field(ge=0, le=1)]]


class JudgePredictor:
    """The predictor that asks the evolver's language model for each candidate's score."""

    def __init__(self, rules: str, caller: StructuredCaller, settings: Settings) -> None:
        self._system, self._caller, self._settings = _JUDGE.substitute(rules=rules), caller, settings

    def forecast(
        self, candidates: Sequence[Configuration], rollouts: Sequence[RolloutRecord], key_frame: Views
    ) -> Forecast:
        """Return the scores with a σ of 0. With no verdict the candidates tie, and the first is played."""

        def check(verdict: _Verdict) -> None:
            if len(verdict.scores) != len(candidates):
                raise ValueError(f"Give exactly {len(candidates)} scores.")

        listed = [f"\nCandidate {number}: {_as_json(each)}" for number, each in enumerate(candidates, 1)]
        parts = [_format_history(rollouts, self._settings), *listed]
        verdict = self._caller.ask(parts, _Verdict, system=self._system, role="judge", check=check)
        zeros = np.zeros(len(candidates))
        return Forecast(np.array(verdict.scores) if verdict else zeros, zeros)
