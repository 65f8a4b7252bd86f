"""The results as text for an 80-column terminal."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from pokegym_lab.experiment import Experiment
from pokegym_lab.statistics import Estimate, Range, estimate, paired_difference

_CATEGORIES = {"nav": "Navigation", "interact": "Interaction", "locate": "Localisation"}
_LABEL_WIDTH, _CELL_WIDTH, _WIDTH = 14, 16, 78

_Columns = dict[str, pd.DataFrame]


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


def format_results(experiment: Experiment, episodes: pd.DataFrame) -> str:
    """Tabulate the evaluation episodes by agent and category, then each agent's lead over the first."""
    scored = episodes[episodes["phase"] == "eval"].set_index(["task", "trial"])
    # The environment reports an IMR of 0 until the first move, which would make standing still look skilful.
    scored = scored.assign(imr=scored["imr"].mask(scored["moves"].fillna(1) == 0))
    on_tasks = bool(scored["category"].isin(_CATEGORIES).any())
    measures = [_SR, _IMR] if on_tasks else [m for m in (_SR, _SCORE) if scored[m.column].notna().any()]
    titles = [title for category, title in _CATEGORIES.items() if (scored["category"] == category).any()]
    agents = {name: _split(scored[scored["agent"] == name], titles) for name in experiment.agents}
    agents = {name: columns for name, columns in agents.items() if len(columns["Average"])}

    lines = [*_heading(experiment, on_tasks), "", _line("", [*titles, "Average"]), "-" * _WIDTH]
    for name, columns in agents.items():
        privileged = " (privileged: reads the game's state)" if columns["Average"]["privileged"].any() else ""
        lines += [*_wrap(name + privileged), *_agent_rows(columns, measures), ""]
    first, *others = agents
    for name in others:
        lines += [
            *_wrap(f"{name} minus {first}, paired"),
            *_paired_rows(agents[name], agents[first], measures),
            "",
        ]
    for name in agents:
        lines += _model_use(name, episodes[episodes["agent"] == name])
    return "\n".join([*lines, *_legend(on_tasks)])


def _split(scored: pd.DataFrame, titles: Sequence[str]) -> _Columns:
    categories = scored["category"].map(_CATEGORIES)
    return {title: scored[categories == title] for title in titles} | {"Average": scored}


def _heading(experiment: Experiment, on_tasks: bool) -> list[str]:
    game = ", the built-in city (not comparable with the paper)" if on_tasks else ""
    settings = {**experiment.env_options, "model": experiment.model, "seed": experiment.seed}
    given = "; ".join(f"{key} {value}" for key, value in settings.items() if value is not None)
    return [*_wrap(f"Game: {experiment.env}{game}"), *_wrap(f"Settings: {given}")]


def _agent_rows(columns: _Columns, measures: Sequence[_Measure]) -> Iterator[str]:
    for measure in measures:
        estimates = [estimate(_sample(part, measure), measure.bounds) for part in columns.values()]
        yield from _estimate_rows(measure, estimates)
    if _IMR in measures:
        yield _line("  moves", [f"{part['moves'].sum():,}" for part in columns.values()])
        if columns["Average"]["imr"].isna().any():
            yield _line("  no moves in", [str(part["imr"].isna().sum()) for part in columns.values()])
    yield _line("  trials", [str(len(part)) for part in columns.values()])


def _paired_rows(columns: _Columns, baseline: _Columns, measures: Sequence[_Measure]) -> Iterator[str]:
    for measure in measures:
        estimates = [
            paired_difference(_sample(part, measure), _sample(baseline[title], measure), measure.bounds)
            for title, part in columns.items()
        ]
        yield from _estimate_rows(measure, estimates, sign="+")


def _sample(part: pd.DataFrame, measure: _Measure) -> "pd.Series[float]":
    return part[measure.column].astype(float)


def _estimate_rows(measure: _Measure, estimates: Sequence[Estimate | None], sign: str = "") -> list[str]:
    def number(value: float) -> str:
        return f"{value * measure.scale:{sign}z.{measure.digits}f}"

    def interval(ends: Range | None) -> str:
        return f"[{number(ends[0])}, {number(ends[1])}]" if ends else "no interval"

    return [
        _line(f"  {measure.label}", [number(found.mean) if found else "-" for found in estimates]),
        _line("", [interval(found.interval) if found else "" for found in estimates]),
    ]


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
    return [*_wrap(summary), ""]


def _legend(on_tasks: bool) -> list[str]:
    text = "Evaluation episodes only, with 95% bootstrap intervals."
    if on_tasks:
        text += " Tasks weigh equally. SR: success rate. IMR: ineffective move rate, in episodes with moves."
    return _wrap(text)


def _line(label: str, cells: Sequence[str]) -> str:
    return (label.ljust(_LABEL_WIDTH) + "".join(f" {cell}".rjust(_CELL_WIDTH) for cell in cells)).rstrip()


def _wrap(text: str) -> list[str]:
    return textwrap.wrap(text, _WIDTH, break_on_hyphens=False)
