"""The spending cap, and how a run folder remembers it."""

import math
from collections.abc import Mapping
from typing import Literal, Self

import pydantic

from pokegym_agents.models import Usage

DEFAULT_DOLLARS, DEFAULT_TOKENS = 20, 2_000_000
_ROUNDING = 1e-9

Limit = float | Literal["none"]


class Cap(pydantic.BaseModel):
    """The limits in force."""

    cost_usd: float | None = None
    tokens: int | None = None

    def share(self, usage: Usage) -> float:
        """Of whichever limit is nearer; 0 with no limit."""
        return max(
            (usage.cost_usd or 0) / self.cost_usd if self.cost_usd else 0,
            usage.tokens / self.tokens if self.tokens else 0,
        )

    def allows(self, usage: Usage) -> bool:
        return self.share(usage) <= 1 + _ROUNDING


class CapChoice(pydantic.BaseModel):
    """The limits that the user has set, as `max_cost` and `max_total_tokens`."""

    chosen: dict[str, Limit] = {}
    in_file: dict[str, Limit] = {}
    """What the experiment file last said, by which an edit of it is told from a command repeated."""

    @classmethod
    def of(cls, cap: Cap) -> Self:
        limits = {"max_cost": cap.cost_usd, "max_total_tokens": cap.tokens}
        return cls(chosen={key: limit for key, limit in limits.items() if limit})

    def revised(self, options: Mapping[str, Limit], file: Mapping[str, Limit]) -> Self:
        """Return the choice after another command. A file raises a limit only by being edited."""
        adopted = {key: limit for key, limit in file.items() if self._yields_to(key, limit)}
        return type(self)(chosen={**self.chosen, **adopted, **options}, in_file={**self.in_file, **file})

    def _yields_to(self, key: str, limit: Limit) -> bool:
        if key in self.in_file:
            return limit != self.in_file[key]
        return _amount(limit) <= _amount(self.chosen.get(key, "none"))

    @property
    def is_default(self) -> bool:
        """Whether nothing has been said about dollars."""
        return "max_cost" not in self.chosen

    def in_force(self, *, is_priced: bool = False, may_cost: bool = False) -> Cap:
        """Say whether any of the run's models costs money, and whether one of unknown price may."""
        dollars = self.chosen.get("max_cost", DEFAULT_DOLLARS if is_priced else "none")
        tokens = self.chosen.get(
            "max_total_tokens", DEFAULT_TOKENS if may_cost and self.is_default else "none"
        )
        return Cap(
            cost_usd=None if dollars == "none" else dollars, tokens=None if tokens == "none" else int(tokens)
        )


def _amount(limit: Limit) -> float:
    return math.inf if limit == "none" else limit
