"""The trends of every metric for every group of players, as tables."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pokegym_lab.boards import trends
from pokegym_lab.boards.filters import FEWEST_GAMES
from pokegym_lab.boards.trends import History

WIN = "success"


@dataclass(frozen=True)
class Learning:
    """Repeated games of groups of players. In a run, a group is an agent and a player is a trial."""

    games: pd.DataFrame
    """A row for each game, with `group`, `player` and the metrics. Each player's are in the order played."""
    metrics: Sequence[str]
    privileged: Collection[str] = ()
    """The groups that read the game's state."""
    people: Collection[str] = ()
    """The groups that are a study's participants."""

    def label(self, group: str) -> str:
        return f"{group} (privileged)" if group in self.privileged else group

    @property
    def groups(self) -> list[str]:
        return list(self.games["group"].unique())

    @property
    def has_stages(self) -> bool:
        return bool(self.games.groupby(["group", "player"]).size().max() >= FEWEST_GAMES)

    def histories(self, group: str, metric: str) -> list[History]:
        players = self.games[self.games["group"] == group].groupby("player")[metric]
        return [values.to_numpy(dtype=float, na_value=np.nan) for _, values in players]

    def curves(self) -> pd.DataFrame:
        """The median across players of each block of games."""
        tables = []
        for names, histories in self._each():
            blocks = trends.by_block(histories)
            points = {"first_game": blocks.columns, "players": blocks.count(), "median": blocks.median()}
            tables.append(pd.DataFrame(names | points))
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A player who failed to finish a game has no trend, as early failures would look like learning."""
        failed = self.games[self.games["failure"] != ""] if "failure" in self.games else self.games[:0]
        players = self.games.set_index(["group", "player"]).index
        whole = replace(self, games=self.games[~players.isin(failed.set_index(["group", "player"]).index)])
        return pd.DataFrame(
            [names | _summarise(histories, whole.histories(**names)) for names, histories in self._each()]
        )

    def _each(self) -> Iterator[tuple[dict[str, Any], list[History]]]:
        for group in self.groups:
            for metric in (*self.metrics, WIN):
                yield {"group": group, "metric": metric}, self.histories(group, metric)


def _summarise(histories: Sequence[History], whole: Sequence[History]) -> dict[str, Any]:
    stages = trends.by_stage(histories)
    improved, compared = trends.count_improved(trends.by_stage(whole))
    slope, durability = trends.slope(whole), trends.durability(whole) if whole else None
    low, high = slope.interval if slope and slope.interval else (np.nan, np.nan)
    return {
        "players": len(histories),
        "games": sum(map(len, histories)),
        "mean": trends.overall(histories),
        **{str(stage): median for stage, median in stages.median().items()},
        "improved": improved,
        "compared": compared,
        "slope": slope.mean if slope else np.nan,
        "slope_low": low,
        "slope_high": high,
        "slope_players": slope.count if slope else 0,
        "durability": durability.kept if durability else np.nan,
        "gain_p": durability.p_value if durability else np.nan,
    }
