"""G-EvoMAC's section of the report: what it tried in each round, and how good its predictor was."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from pokegym_agents.configuration.config import Configuration
from pokegym_agents.configuration.vision import enhance
from pokegym_agents.errors import SetupError
from pokegym_agents.g_evomac.forecasts import Forecast, diagnose
from pokegym_agents.g_evomac.history import Candidate, History
from pokegym_agents.g_evomac.key_frame import KEY_FRAME, load_frame
from pokegym_agents.models import Image
from pokegym_agents.report import (
    MOST_PANELS,
    Cell,
    Chart,
    Figure,
    Link,
    Panel,
    SavedTrial,
    Section,
    Series,
    Table,
)

_NODES = "Vision", "Language", "Action"
_BINS = 12
_INTRODUCTION = (
    "V is the visual pipeline, L the strategy and A the macros. μ and σ are the predictor's forecast of the "
    "score that the search climbs. With no forecast, every candidate of a generation is played, or one at "
    "random. Each trial's folder has its own history.json."
)


class _Search(NamedTuple):
    trial: SavedTrial
    history: History

    def candidates(self) -> Iterator[tuple[int, Candidate, int | None]]:
        """Yield each candidate between its generation and the episode in which it was played, if it was."""
        episodes = iter(range(len(self.history.rollouts)))
        for generation, candidates in enumerate(self.history.rounds):
            for candidate in candidates:
                yield generation, candidate, next(episodes, None) if candidate.chosen else None


def report(trials: Sequence[SavedTrial]) -> Section | None:
    """Describe those of `trials` in which G-EvoMAC, or a user's subclass of it, saved a search."""
    if not (searches := list(_searches_in(trials))):
        return None
    forecasts = _forecasts(searches)
    return Section(
        "G-EvoMAC",
        introduction=_INTRODUCTION,
        panels=[_panel(each, in_full=number < MOST_PANELS) for number, each in enumerate(searches)],
        figures=[_calibration_figure(forecasts)] if len(forecasts) else [],
        tables=[*([_calibration_table(forecasts)] if len(forecasts) else []), *_attention_tables(searches)],
        summary="What was evolved (V: vision, L: strategy, A: macros).",
    )


def _searches_in(trials: Sequence[SavedTrial]) -> Iterator[_Search]:
    for trial in trials:
        with suppress(SetupError, OSError):  # Another agent may save files of the same names.
            history = History.load(trial.state)
            if history.rollouts and (trial.state / "configuration.json").is_file():
                yield _Search(trial, history)


def _panel(search: _Search, *, in_full: bool) -> Panel:
    best = search.history.best()
    pictures = _key_frames(search) if in_full else {}
    return Panel(
        search.trial,
        [bool(rollout.success) for rollout in search.history.rollouts],
        summary=str(best.model_copy(update={"strategy": " ".join(best.strategy.split())})),
        texts={"Final configuration": str(best)}
        | ({"The key frame": "No pipeline that was played changed it."} if len(pictures) == 1 else {}),
        pictures=pictures if len(pictures) > 1 else {},
        tables=[_candidate_table(search)] if in_full else [],
    )


def _key_frames(search: _Search) -> dict[str, Image]:
    """Return the key frame, and each different picture that a pipeline made of it, by their captions."""
    history = search.history
    try:
        frame = load_frame(search.trial.state / KEY_FRAME, history.views)
    except SetupError:
        return {}
    view = "front" if "front" in frame else next(iter(frame))
    named = {"The key frame, before enhancement": Configuration(), "After": history.best()}
    named |= {f"Round {number}": each.configuration for number, each in enumerate(history.rollouts, 1)}
    pictures: dict[str, Image] = {}
    for caption, configuration in named.items():
        picture = enhance(configuration.vision, {view: frame[view]})[view]
        if not any(np.array_equal(picture, other) for other in pictures.values()):
            pictures[caption] = picture
    return pictures


def _candidate_table(search: _Search) -> Table:
    history, rows = search.history, []
    for generation, candidate, episode in search.candidates():
        forecast = (Cell("-" if each is None else f"{each:.2f}") for each in (candidate.mean, candidate.std))
        unplayed = "no episode left" if candidate.waiting or candidate.chosen else "passed over"
        outcome = Cell(unplayed), Cell("")
        if episode is not None:
            rollout = history.rollouts[episode]
            score = f"{'✓ ' if rollout.success else ''}{rollout.scores[history.score]:.2f}"
            outcome = Cell(f"played in round {episode + 1}", link=Link((episode, episode))), Cell(score)
        diff = history.best(before_round=generation).diff(candidate.configuration).splitlines()
        name = Cell(f"No. {generation}" if generation else "Start")
        cells = name, *forecast, *outcome, Cell("", diff=diff or ["no change"])
        rows.append([cell._replace(heat=0.15 * candidate.chosen) for cell in cells])
    columns = "Generation", "μ", "σ", "Choice", "Score", "Change from the best so far"
    return Table("Candidates", columns, rows)


def _forecasts(searches: Sequence[_Search]) -> pd.DataFrame:
    """Return each played candidate's μ, σ and score. Scores beyond 0 to 1 were rescaled, and are left out."""
    rows = []
    for search in searches:
        scores = [rollout.scores[search.history.score] for rollout in search.history.rollouts]
        if all(0 <= score <= 1 for score in scores):
            rows += [
                (search.trial.agent, candidate.mean, candidate.std, scores[episode])
                for _, candidate, episode in search.candidates()
                if episode is not None and candidate.mean is not None
            ]
    table = pd.DataFrame(rows, columns=["agent", "mean", "std", "score"])
    return table.assign(error=(table["mean"] - table["score"]).abs())


def _calibration_figure(forecasts: pd.DataFrame) -> Figure:
    def chart(title: str, x_label: str, x: str, y: str) -> Chart:
        series = []
        for agent, own in forecasts.groupby("agent", sort=False):
            bins = np.array_split(own.sort_values(x)[[x, y]].to_numpy(float), min(len(own), _BINS))
            xs, ys = np.transpose([each.mean(axis=0) for each in bins]).tolist()
            series.append(Series(str(agent), xs, ys, is_line=False))
        return Chart(title, x_label, series, x_is_count=False, has_diagonal=True)

    caption = (
        f"A point is a forecast or, with over {_BINS}, the mean of a bin of them. "
        "A calibrated predictor is on the dotted line."
    )
    charts = (
        chart("Score against forecast", "μ", "mean", "score"),
        chart("Error against uncertainty", "σ", "std", "error"),
    )
    return Figure("calibration", "The predictor", caption, charts)


def _calibration_table(forecasts: pd.DataFrame) -> Table:
    rows = []
    for agent, own in forecasts.groupby("agent", sort=False):
        mean, std, scores = own[["mean", "std", "score"]].to_numpy(float).T
        found = diagnose(Forecast(mean.clip(0, 1), std), scores, [], 0)
        figures = found.ece, found.error_against_std, found.spearman
        texts = ("-" if np.isnan(each) else f"{each:z.2f}" for each in figures)
        rows.append([Cell(text) for text in (str(agent), f"{len(own):,}", *texts)])
    note = "Only a chosen candidate is played, so these are not a fair sample of all candidates."
    columns = "Agent", "Forecasts", "ECE", "r of error with σ", "Spearman of score with μ"
    return Table("Calibration", columns, rows, note)


def _attention_tables(searches: Sequence[_Search]) -> Iterator[Table]:
    maps: dict[str, list[pd.DataFrame]] = {}
    for trial, history in searches:
        if history.attention:
            maps.setdefault(trial.agent, []).append(pd.DataFrame(history.attention, _NODES, dtype=float))
    for agent, own in maps.items():
        means = pd.concat(own).groupby(level=0, sort=False).mean().dropna()
        rows = [
            [Cell(str(node)), *(Cell(f"{share:.2f}", heat=share) for share in shares)]
            for node, shares in means.iterrows()
        ]
        note = "The share of a node's attention that goes to each kind of node, at a trial's last forecast."
        yield Table(f"Attention of {agent}", ("Node", *_NODES), rows, note, groups=("", *["Attends to"] * 3))
