"""Turns what the pilot has found out about a task's choices into sentences of its strategy."""

from collections.abc import Iterator, Sequence

from pokegym_agents.configuration.config import Configuration
from pokegym_agents.pilot import rules
from pokegym_agents.pilot.choices import Choice, Finding
from pokegym_agents.pilot.itinerary import choices_in


def with_findings(parent: Configuration, instruction: str, findings: Sequence[Finding]) -> Configuration:
    """Return a configuration whose sentences on choices are those that follow from the findings."""
    kept = [line for line in parent.strategy.splitlines() if not line.startswith("When on choice")]
    new = [str(rule) for choice in choices_in(instruction) for rule in _rules_for(choice, findings)]
    return parent.model_copy(update={"strategy": "\n".join([*kept, *new])})


def _rules_for(choice: Choice, findings: Sequence[Finding]) -> Iterator[rules.Rule]:
    likely = choice.likely_marks(findings)
    unlikely = [mark for mark in choice.marks if mark not in likely]
    # The right member of a crowd may well have a colour or a shape that is not the mark.
    avoids = not unlikely or (choice.is_listed and len(unlikely) < len(likely))
    verb, marks = (rules.AVOID, unlikely) if avoids else (rules.CHOOSE, likely)
    return (rules.on_choice(choice.number, verb, mark) for mark in marks)
