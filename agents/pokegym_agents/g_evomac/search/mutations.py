"""Small changes to a configuration, each in answer to something that a summary shows."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from pokegym_agents.configuration.macros import MAX_MACROS, Macro
from pokegym_agents.configuration.operations import (
    Brightness,
    Contrast,
    Gamma,
    Operation,
    Pipeline,
    Saturation,
    Sharpen,
    WhiteBalance,
)
from pokegym_agents.configuration.value import Configuration
from pokegym_agents.configuration.vision import EVERY_VIEW
from pokegym_agents.g_evomac.search.summaries import Trouble
from pokegym_agents.pilot import rules
from pokegym_agents.pilot.rules import Rule

_Item = TypeVar("_Item")

_MAX_RULES = 6
_NEUTRAL: tuple[Operation, ...] = (
    *(Gamma(value=1), Brightness(factor=1), Contrast(factor=1), Saturation(factor=1)),
    *(WhiteBalance(), Sharpen(amount=0.3)),
)


def pick(options: Sequence[_Item], rng: np.random.Generator) -> _Item:
    return options[int(rng.integers(len(options)))]


def with_pipeline(parent: Configuration, pipeline: Pipeline) -> Configuration:
    return parent.model_copy(update={"vision": {EVERY_VIEW: pipeline} if pipeline else {}})


def nudge_vision(parent: Configuration, rng: np.random.Generator) -> Configuration:
    """Change one operation's strength, or add a mild one."""
    pipeline = {operation.op: operation for operation in parent.vision.get(EVERY_VIEW, ())}
    old = pick([*pipeline.values(), *pipeline.values(), *_NEUTRAL], rng)
    old = pipeline.get(old.op, old)
    spread = 0.07 if isinstance(old, WhiteBalance) else 0.18
    strengths = {name: round(value * rng.lognormal(0, spread), 2) for name, value in list(old)[1:]}
    return with_pipeline(parent, tuple((pipeline | {old.op: old.checked(strengths)}).values()))


def answer_with_rule(parent: Configuration, trouble: Trouble, rng: np.random.Generator) -> Configuration:
    """Sampling gets a pilot out of a loop. One that is lost may have ended the step before too soon."""
    here, before = f"on step {trouble.step}", f"on step {max(trouble.step - 1, 1)}"
    kind = trouble.kind if trouble.kind in rules.CONDITIONS else "searching"
    likely = [Rule(kind, rules.VARY), Rule(here, rules.VARY), Rule("searching", rules.VARY)]
    others = [
        *(Rule(before, response) for response in (rules.VARY, rules.LATER, rules.SOONER, rules.CAREFUL)),
        *(Rule(here, rules.SOONER), Rule("lost", rules.BACK), Rule("lost", rules.SKIP)),
    ]
    return with_rule(parent, pick(3 * likely + others, rng))


def answer_with_macro(parent: Configuration, trouble: Trouble, rng: np.random.Generator) -> Configuration:
    """The macro comes with the rule that calls for it, since the pilot would never choose it unbidden."""
    condition = "blocked" if trouble.kind == "blocked" else "circling"
    macro = _draw_macro(condition, rng)
    macros = (*(each for each in parent.macros if each.name != macro.name), macro)[-MAX_MACROS:]
    return with_rule(parent.model_copy(update={"macros": macros}), Rule(condition, f"use {macro.name}"))


def drop_rule(parent: Configuration, rng: np.random.Generator) -> Configuration:
    kept = _rules_of(parent)
    return _with_rules(parent, [kept[index] for index in sorted(rng.permutation(len(kept))[1:])])


def cross(first: Configuration, second: Configuration) -> Configuration:
    """One's way of seeing, and the other's way of acting."""
    return second.model_copy(update={"vision": first.vision})


def with_rule(parent: Configuration, rule: Rule) -> Configuration:
    others = [each for each in _rules_of(parent) if each.condition != rule.condition]
    return _with_rules(parent, [*others, rule][-_MAX_RULES:])


def _draw_macro(condition: str, rng: np.random.Generator) -> Macro:
    side, times = pick(("Left", "Right"), rng), int(rng.integers(1, 4))
    if condition == "blocked":
        name, words = f"BackOff{side}", f"Step back, then sidestep {side.lower()} {times} times."
        return Macro(
            name=name, description=words, code=f"MoveBackward()\nfor _ in range({times}): Move{side}()"
        )
    words = f"Turn {side.lower()} by {60 * times} degrees, and walk on."
    code = f"for _ in range({2 * times}): Rotate{side}()\nfor _ in range(4): MoveForward()"
    return Macro(name=f"BreakAway{side}", description=words, code=code)


def _rules_of(configuration: Configuration) -> list[Rule]:
    return rules.read_rules(configuration.strategy, [macro.name for macro in configuration.macros])


def _with_rules(parent: Configuration, kept: list[Rule]) -> Configuration:
    """A macro goes when no rule calls for it."""
    macros = tuple(macro for macro in parent.macros if any(rule.action == macro.name for rule in kept))
    return parent.model_copy(update={"strategy": "\n".join(map(str, kept)), "macros": macros})
