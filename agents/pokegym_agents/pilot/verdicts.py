"""What the pilot makes of the verdict on its screen."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from pokegym_agents.pilot.choices import LOOKS, Choice, Finding, look_odds
from pokegym_agents.pilot.percepts import OUTCOMES, SIGNS, Array, Percept


class Portrait(NamedTuple):
    """An option that a verdict shows, with its mark and the probability of each of `LOOKS`."""

    mark: str
    looks: Array

    def among(self, options: Sequence[str]) -> str:
        return max(options, key=lambda option: self.looks[LOOKS.index(option)])


class Verdict(NamedTuple):
    """One of `OUTCOMES`, and the portraits of the latest options that were chosen or wanted."""

    outcome: str
    portraits: tuple[Portrait, ...]

    @classmethod
    def of(cls, seen: Percept) -> Self:
        portraits = (
            Portrait(SIGNS[marks.argmax()], look_odds(shapes, colours))
            for marks, shapes, colours in zip(seen["mark"], seen["shape"], seen["colour"], strict=True)
            if marks.argmax() and seen["outcome"].argmax()
        )
        return cls(OUTCOMES[seen["outcome"].argmax()], tuple(portraits))

    def findings(self, choices: Sequence[Choice], passed: int) -> Iterator[Finding]:
        """Say what the portraits show, given how many choices had been `passed` before this verdict."""
        chosen = sum(portrait.mark != "wanted" for portrait in self.portraits)
        made = min(passed + (self.outcome in ("won", "lost")), len(choices))
        index = max(made - chosen, 0) - 1  # A long chain's first portraits have been pushed off the card.
        for portrait in self.portraits:
            index += portrait.mark != "wanted"
            if 0 <= index < len(choices):
                yield Finding(index + 1, portrait.among(choices[index].options), portrait.mark != "wrong")
