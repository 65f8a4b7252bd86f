"""What `episodic` remembers of one task, and what it concludes from that."""

import numpy as np
from pydantic import ConfigDict, NonNegativeInt

from _pokegym.validation import StrictModel
from pokegym_agents.pilot.choices import Choice, Finding
from pokegym_agents.pilot.percepts import Array
from pokegym_agents.pilot.town import TownMap


class Tally(StrictModel):
    """How many episodes got as far as an answer, right or wrong, and how many ran out of time before one."""

    answered: NonNegativeInt = 0
    stalled: NonNegativeInt = 0

    @property
    def promise(self) -> float:
        return (self.answered + 1) / (self.answered + self.stalled + 2)

    def after(self, is_answered: bool) -> "Tally":
        return Tally(answered=self.answered + is_answered, stalled=self.stalled + (not is_answered))


class Experience(StrictModel):
    """The findings of every episode under one instruction, and how each way of playing has fared."""

    model_config = ConfigDict(frozen=False)

    instruction: str
    findings: tuple[Finding, ...] = ()
    greedy: Tally = Tally()
    sampling: Tally = Tally()

    @property
    def should_sample(self) -> bool:
        """Whether to sample the pilot's commands, which gets it out of a mistake that it would repeat."""
        return self.sampling.promise > self.greedy.promise

    def add(self, findings: list[Finding], has_won: bool) -> None:
        is_answered = has_won or not all(finding.is_right for finding in findings)
        if self.should_sample:
            self.sampling = self.sampling.after(is_answered)
        else:
            self.greedy = self.greedy.after(is_answered)
        self.findings = (*self.findings, *findings)

    def weigh(self, choice: Choice) -> Array:
        """Return the probability that each option of a choice is the right one."""
        return np.asarray(choice.belief(self.findings) @ [choice.having(mark) for mark in choice.marks])


def merged(towns: list[TownMap], new: TownMap) -> list[TownMap]:
    """Join a new map to each earlier one that it can be laid over. The others are kept for a later one."""
    apart = []
    for town in towns:
        if joined := new.joined(town):
            new = joined
        else:
            apart.append(town)
    return [new, *apart]
