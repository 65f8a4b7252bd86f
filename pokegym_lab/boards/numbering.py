"""What the names of a player's games say about the order in which they were played."""

import re
from dataclasses import dataclass
from decimal import Decimal

_NUMBERED = re.compile(r"(?P<label>\D*)(?P<whole>\d{1,30})(?:\.(?P<part>\d{1,30}))?(?P<power>e\+?\d\d?)?")


@dataclass(frozen=True)
class GameNumber:
    """A name such as 12, 12.0, game12 or 3.12, in pieces. Any other name is all label."""

    label: str
    whole: Decimal = Decimal(-1)
    part: str = ""
    """The digits after the point, unless all are zeros. They stay text, since 1.1 and 1.10 are two games."""

    @classmethod
    def of(cls, name: str) -> "GameNumber":
        if not (match := _NUMBERED.fullmatch(name.casefold())):
            return cls(name.casefold())
        if match["power"]:
            return cls(match["label"], Decimal(match[0].removeprefix(match["label"])))
        return cls(match["label"], Decimal(match["whole"]), match["part"] if int(match["part"] or 0) else "")

    def may_follow(self, earlier: "GameNumber") -> bool:
        """Whether the digits after the point count upwards, if those before it are the same."""
        return self.whole != earlier.whole or int(self.part or 0) > int(earlier.part or 0)
