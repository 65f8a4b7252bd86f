"""What G-EvoMAC tried in each round, and how good its predictor was."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pokegym_agents import Configuration, SetupError
from pokegym_agents.configuration.vision import enhance
from pokegym_agents.frames import Views
from pokegym_agents.g_evomac.history import CONFIGURATION, HISTORY, KEY_FRAME, Candidate, History, Rollout
from pokegym_agents.g_evomac.key_frame import load_frame
from pokegym_agents.g_evomac.predictor.diagnostics import diagnose
from pokegym_agents.g_evomac.selector import Forecast
from pokegym_lab.page.markup import Cell, Table
from pokegym_lab.page.packing import picture_url
from pokegym_lab.page.tables import episodes_link
from pokegym_lab.reporting.charts import Chart, Line
from pokegym_lab.stored.trial_folder import TrialFolder

_KINDS = "Vision", "Language", "Action"
_BINS = 12
POINTS = f"A point is a forecast or, with over {_BINS}, the mean of a bin of them."
_PICTURE_WIDTH = 320


class Entry(NamedTuple):
    round: int
    candidate: Candidate
    episode: int | None
    """The learning episode in which it was played, if it was."""
    rollout: Rollout | None


@dataclass(frozen=True)
class Search:
    """One trial's."""

    trial: Mapping[Any, Any]
    history: History
    state: Path

    def entries(self) -> Iterator[Entry]:
        played = enumerate(self.history.rollouts)
        for number, candidates in enumerate(self.history.rounds):
            for candidate in candidates:
                yield Entry(
                    number, candidate, *next(played, (None, None)) if candidate.chosen else (None, None)
                )


def find_searches(trials: pd.DataFrame) -> list[Search]:
    """They are known by their files, since the agent's code may not be here."""
    searches = []
    for trial in trials.to_dict("records"):
        state = TrialFolder(Path(trial["folder"])).state_path
        if (state / HISTORY).is_file() and (state / CONFIGURATION).is_file():
            with suppress(SetupError):
                searches.append(Search(trial, History.load(state / HISTORY), state))
    return [search for search in searches if search.history.rollouts]


def describe_search(search: Search) -> dict[str, Any]:
    """For the page's template."""
    trial, history = search.trial, search.history
    filters = {key: trial[key] for key in ("env", "agent", "task", "trial")}
    rounds: dict[int, list[dict[str, Any]]] = {}
    for number, candidate, episode, rollout in search.entries():
        rounds.setdefault(number, []).append(
            {
                "candidate": candidate,
                "changes": history.best(before_round=number).diff(candidate.configuration).splitlines(),
                "rollout": rollout,
                "episode": episode,
                "link": episodes_link(**filters, first=episode, last=episode),
            }
        )
    return {"trial": trial, "history": history, "rounds": rounds, "frames": _before_and_after(search)}


def _before_and_after(search: Search) -> list[tuple[str, str]]:
    """Return a caption and a picture for the key frame, and for each different way that it was shown."""
    try:
        frame = load_frame(search.state / KEY_FRAME, search.history.views)
    except SetupError:
        return []
    chosen = search.history.best()
    named: dict[str, str] = {}
    for caption, configuration in (
        ("Before", Configuration()),
        ("After", chosen),
        *((f"Round {number}", each.configuration) for number, each in enumerate(search.history.rollouts, 1)),
    ):
        named.setdefault(_picture(configuration, frame), caption)
    return [(caption, picture) for picture, caption in named.items()]


def _picture(configuration: Configuration, frame: Views) -> str:
    view = "front" if "front" in frame else next(iter(frame))
    return picture_url(enhance(configuration.vision, {view: frame[view]})[view], _PICTURE_WIDTH)


def forecasts(searches: Sequence[Search]) -> pd.DataFrame:
    """Return each played candidate's μ, σ and score. Scores beyond 0 to 1 were rescaled, and are left out."""
    rows = [
        (search.trial["agent"], entry.candidate.mean, entry.candidate.spread, entry.rollout.scores[score])
        for search in searches
        for score in [search.history.score]
        if all(0 <= rollout.scores[score] <= 1 for rollout in search.history.rollouts)
        for entry in search.entries()
        if entry.rollout and entry.candidate.mean is not None
    ]
    table = pd.DataFrame(rows, columns=["agent", "mean", "spread", "score"])
    return table.assign(error=(table["mean"] - table["score"]).abs())


def calibration_charts(table: pd.DataFrame) -> list[Chart]:
    def binned(x: str, y: str) -> list[Line]:
        lines = []
        for agent, own in table.groupby("agent", sort=False):
            bins = np.array_split(own.sort_values(x)[[x, y]].to_numpy(float), min(len(own), _BINS))
            means = np.array([each.mean(axis=0) for each in bins])
            lines.append(Line(str(agent), means[:, 0].tolist(), means[:, 1], joined=False))
        return lines

    return [
        Chart("Score against forecast", "μ", binned("mean", "score"), x_is_count=False, diagonal=True),
        Chart("Error against uncertainty", "σ", binned("spread", "error"), x_is_count=False, diagonal=True),
    ]


def calibration_table(table: pd.DataFrame) -> Table:
    rows = []
    for agent, own in table.groupby("agent", sort=False):
        mean, spread, scores = own[["mean", "spread", "score"]].to_numpy(float).T
        found = diagnose(Forecast(mean.clip(0, 1), spread), scores, [], 0)
        figures = (
            "-" if np.isnan(each) else f"{each:z.2f}"
            for each in (found.ece, found.error_against_spread, found.spearman)
        )
        rows.append([Cell(text) for text in (str(agent), f"{len(own):,}", *figures)])
    titles = "Agent", "Forecasts", "ECE", "r of error with σ", "Spearman of score with μ"
    note = "Only a chosen candidate is played, so these are not a fair sample of all candidates."
    return Table("Calibration", [("", title) for title in titles], rows, note)


def attention_tables(searches: Sequence[Search]) -> Iterator[Table]:
    maps: dict[str, list[pd.DataFrame]] = {}
    for search in searches:
        if attention := search.history.attention:
            maps.setdefault(search.trial["agent"], []).append(pd.DataFrame(attention, _KINDS, dtype=float))
    for agent, own in maps.items():
        means = pd.concat(own).groupby(level=0, sort=False).mean().dropna()
        rows = [
            [Cell(str(kind)), *(Cell(f"{share:.2f}", heat=share) for share in shares)]
            for kind, shares in means.iterrows()
        ]
        note = "The share of a node's attention that goes to each kind of node, at a trial's last forecast."
        yield Table(
            f"Attention of {agent}", [("", "Node"), *(("Attends to", each) for each in _KINDS)], rows, note
        )
