"""The results as text for an 80-column terminal."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from pokegym_lab.experiment import Experiment
from pokegym_lab.statistics import Estimate, Range, estimate, paired_difference

_CATEGORIES = {"nav": "Navigation", "interact": "Interaction", "locate": "Localisation"}
_LABEL_WIDTH, _CELL_WIDTH, WIDTH = 14, 16, 78

_Cell = tuple[str, str]
"""A figure, and the interval that goes beneath it."""


@dataclass(frozen=True)
class _Measure:
    label: str
    column: str
    scale: float = 100
    digits: int = 1
    bounds: Range | None = (0, 1)


_SR = _Measure("SR %", "success")
_IMR = _Measure("IMR %", "imr")
_SCORE = _Measure("Score", "score", scale=1, digits=2, bounds=None)
_GVD = _Measure("GVD", "gvd", scale=1, digits=2, bounds=None)
_GTA = _Measure("GTA", "gta", scale=1, digits=2)


def format_results(experiment: Experiment, episodes: pd.DataFrame) -> str:
    """Tabulate the evaluation episodes by agent and category, then each agent's lead over the first."""
    scored = episodes[episodes["phase"] == "eval"].set_index(["task", "trial"])
    # The environment reports an IMR of 0 until the first move, which would make standing still look skilful.
    scored = scored.assign(imr=scored["imr"].mask(scored["moves"].fillna(1) == 0))
    on_tasks = bool(scored["category"].isin(_CATEGORIES).any())
    layout = _ByCategory(scored) if on_tasks else _ByMeasure(scored)
    agents = {name: scored[scored["agent"] == name] for name in experiment.agents}
    agents = {name: own for name, own in agents.items() if len(own)}

    lines = [*_heading(experiment, on_tasks), *_pilot_use(scored), "", _line("", layout.titles), "-" * WIDTH]
    for name, own in agents.items():
        privileged = " (privileged: reads the game's state)" if own["privileged"].any() else ""
        lines += [*wrap(name + privileged), *layout.rows(own), ""]
    first, *others = agents
    for name in others:
        lines += [
            *wrap(f"{name} minus {first}, paired"),
            *layout.paired_rows(agents[name], agents[first]),
            "",
        ]
    for name in agents:
        own = episodes[episodes["agent"] == name]
        lines += [*_model_use(name, own), *_forfeits(name, own)]
    return "\n".join([*lines, *_legend(on_tasks)])


class _ByCategory:
    """The paper's table: a column for each category of task."""

    def __init__(self, scored: pd.DataFrame) -> None:
        self._categories = [category for category in _CATEGORIES if (scored["category"] == category).any()]
        self.titles = [*(_CATEGORIES[category] for category in self._categories), "Average"]

    def rows(self, own: pd.DataFrame) -> Iterator[str]:
        parts = self._split(own)
        for measure in (_SR, _IMR):
            yield from _cell_rows(measure.label, [_level(measure, part) for part in parts])
        yield _line("  moves", [f"{part['moves'].sum():,}" for part in parts])
        if own["imr"].isna().any():
            yield _line("  no moves in", [str(part["imr"].isna().sum()) for part in parts])
        yield _line("  trials", [str(len(part)) for part in parts])

    def paired_rows(self, own: pd.DataFrame, baseline: pd.DataFrame) -> Iterator[str]:
        pairs = list(zip(self._split(own), self._split(baseline), strict=True))
        for measure in (_SR, _IMR):
            yield from _cell_rows(measure.label, [_lead(measure, *pair) for pair in pairs])

    def _split(self, scored: pd.DataFrame) -> list[pd.DataFrame]:
        return [*(scored[scored["category"] == category] for category in self._categories), scored]


class _ByMeasure:
    """For a game with no tasks: a column for each measure that it reports."""

    def __init__(self, scored: pd.DataFrame) -> None:
        reported = scored.dropna(axis="columns", how="all")
        self._measures = [measure for measure in (_SR, _SCORE, _GVD, _GTA) if measure.column in reported]
        self.titles = [measure.label for measure in self._measures]

    def rows(self, own: pd.DataFrame) -> list[str]:
        return _cell_rows(counted(len(own), "trial"), [_level(measure, own) for measure in self._measures])

    def paired_rows(self, own: pd.DataFrame, baseline: pd.DataFrame) -> list[str]:
        return _cell_rows("", [_lead(measure, own, baseline) for measure in self._measures])


def _heading(experiment: Experiment, on_tasks: bool) -> list[str]:
    game = ", the built-in city (not comparable with the paper)" if on_tasks else ""
    models = {"model": experiment.model, "evolver": experiment.evolver_model}
    settings = {**experiment.env_options, **models, "seed": experiment.seed}
    given = "; ".join(f"{key} {value}" for key, value in settings.items() if value is not None)
    return [*wrap(f"Game: {experiment.env}{game}"), *wrap(f"Settings: {given}")]


def _pilot_use(scored: pd.DataFrame) -> list[str]:
    flown = scored[scored["pilot"].fillna("") != ""]
    if flown.empty:
        return []
    agents, weights = "; ".join(flown["agent"].unique()), flown["pilot"].iloc[0]
    return wrap(f"Backbone of {agents}: the pilot ({weights}), a small network and not a language model.")


def _level(measure: _Measure, part: pd.DataFrame) -> _Cell:
    return _cell(measure, estimate(part[measure.column].astype(float), measure.bounds))


def _lead(measure: _Measure, part: pd.DataFrame, baseline: pd.DataFrame) -> _Cell:
    samples = part[measure.column].astype(float), baseline[measure.column].astype(float)
    return _cell(measure, paired_difference(*samples, measure.bounds), sign="+")


def _cell(measure: _Measure, found: Estimate | None, sign: str = "") -> _Cell:
    def number(value: float) -> str:
        return f"{value * measure.scale:{sign}z.{measure.digits}f}"

    if found is None:
        return "-", ""
    ends = found.interval
    return number(found.mean), f"[{number(ends[0])}, {number(ends[1])}]" if ends else "no interval"


def _cell_rows(label: str, cells: Sequence[_Cell]) -> list[str]:
    return [_line(f"  {label}", [mean for mean, _ in cells]), _line("", [interval for _, interval in cells])]


def _model_use(agent: str, episodes: pd.DataFrame) -> list[str]:
    calls, invalid, fallbacks, steps = episodes[["calls", "invalid_replies", "fallbacks", "steps"]].sum()
    if not calls:
        return []
    tokens = episodes[["input_tokens", "output_tokens"]]
    spent = (
        "tokens unknown" if tokens.isna().any(axis=None) else "{:,} tokens in, {:,} out".format(*tokens.sum())
    )
    cost = "cost unknown" if episodes["cost_usd"].isna().any() else f"${episodes['cost_usd'].sum():,.4f}"
    summary = (
        f"{agent}: {calls:,} model calls, {spent}, {cost}. "
        f"Invalid replies: {invalid:,} ({invalid / calls:.1%}). "
        f"Fallbacks: {fallbacks:,} of {steps:,} steps."
    )
    return [*wrap(summary), ""]


def _forfeits(agent: str, episodes: pd.DataFrame) -> list[str]:
    lost = int(episodes["illegal_move"].sum()) if "illegal_move" in episodes else 0
    summary = f"{agent}: {lost:,} of {counted(len(episodes), 'game')} ended in an illegal move."
    return [*wrap(summary), ""] if lost else []


def _legend(on_tasks: bool) -> list[str]:
    text = "Evaluation episodes only, with 95% bootstrap intervals."
    if on_tasks:
        text += " Tasks weigh equally. SR: success rate. IMR: ineffective move rate, in episodes with moves."
    return wrap(text)


def _line(label: str, cells: Sequence[str]) -> str:
    return (label.ljust(_LABEL_WIDTH) + "".join(f" {cell}".rjust(_CELL_WIDTH) for cell in cells)).rstrip()


def wrap(text: str) -> list[str]:
    return textwrap.wrap(text, WIDTH, break_on_hyphens=False)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
