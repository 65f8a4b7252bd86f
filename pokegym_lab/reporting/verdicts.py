"""The verdicts in plain words, and as a table."""

import math
from collections.abc import Iterator

from pokegym_agents.report import Cell, Section, Table
from pokegym_lab.analysis.controls import CONTROLS
from pokegym_lab.analysis.evidence import Evidence
from pokegym_lab.analysis.result_set import ResultSet
from pokegym_lab.analysis.verdicts import ERROR_RATE, REACHED, Verdict
from pokegym_lab.families import SUCCESS, Metric
from pokegym_lab.reporting.render.write_tables import ABSENT
from pokegym_lab.reporting.tables import Names
from pokegym_lab.text import counted, format_dollars, listed, wrap

_WORDS = {"learned": "learned", "no_gain": "no gain", "unclear": "unclear"}


def format_verdicts(results: ResultSet) -> str:
    """Return each environment's verdicts, for a terminal."""
    parts = []
    for env in (env for env, evidence in results.evidence.items() if evidence.roles):
        lines = [line for each in _sentences(results, env) for line in wrap(each, hanging="  ")]
        parts.append("\n".join([*wrap(f"Did it learn? {_scope(results, env)}"), "", *lines]))
    return "\n\n".join(parts)


def verdict_section(results: ResultSet, env: str, names: Names) -> Section:
    evidence = results.evidence[env]
    metric = evidence.metric
    rows = [_row(each, metric, names) for each in results.verdicts_in(env) if each.control]
    titles = "Agent", "Verdict", metric.heading, *CONTROLS, "Gain", "Gap closed %", "Episodes needed"
    table = Table("Verdicts", titles, rows, _method(results, env))
    terms = {
        "Learned": "The final evaluation beats both controls.",
        "No gain": f"A gain of {_least(evidence)} is ruled out.",
        "Unclear": "Neither is shown.",
        "Gain": "The lead over the stronger control.",
        "learn=false": "The same agent with no experience.",
        "placebo=true": "The same agent after as many learning episodes in a decoy.",
        "Episodes needed": f"The learning episodes after which it had {REACHED:.0%} of its gain.",
    }
    findings = list(_sentences(results, env))
    return Section("Did it learn?", findings, tables=[table] if rows else [], terms=terms if rows else {})


def _scope(results: ResultSet, env: str) -> str:
    return f"{env}, by the final evaluation's {_name(results.evidence[env].metric)}:"


def _name(metric: Metric) -> str:
    return metric.title.lower() if metric.name == SUCCESS.name else metric.label


def _sentences(results: ResultSet, env: str) -> Iterator[str]:
    """Yield a paragraph on each agent that may learn, and one on the rest. Controls are not listed."""
    evidence, verdicts = results.evidence[env], results.verdicts_in(env)
    names = {each.agent: each.agent for each in verdicts}
    names |= {agent: f"{agent} (privileged)" for agent in results.privileged}
    fixed: dict[str, list[str]] = {}
    for found in (each for each in verdicts if not each.control_of):
        if found.verdict == "no_gain" and not found.control:
            fixed.setdefault(found.reason, []).append(names[found.agent])
            continue
        details = [_comparison(found, evidence.metric), _conclusion(found, evidence)]
        details += _progress(found) if found.control else []
        yield " ".join(filter(None, [f"{names[found.agent]}: {_WORDS[found.verdict].upper()}.", *details]))
    for reason, agents in fixed.items():
        yield f"{listed(agents)}: NO GAIN. {reason if len(agents) == 1 else reason.replace('It', 'Each', 1)}"
    if any(each.control for each in verdicts):
        yield _method(results, env)


def _comparison(found: Verdict, metric: Metric) -> str:
    if not found.control:
        return ""
    unit = "%" if metric.is_percentage else ""
    levels = zip(CONTROLS, (found.no_learning, found.placebo), strict=True)
    others = [f"{metric.show(level)}{unit} with {kind}" for kind, level in levels if not math.isnan(level)]
    interval = f" {_interval(found, metric)}" if math.isfinite(found.high - found.low) else ""
    return (
        f"In {counted(found.trials, 'trial')} it scored {metric.show(found.value)}{unit}, against "
        f"{listed(others)}. That is a gain of {metric.show(found.gain, '+')}{' points' if unit else ''}"
        f"{interval} over the stronger control."
    )


def _conclusion(found: Verdict, evidence: Evidence) -> str:
    return f"A gain of {_least(evidence)} is ruled out." if found.verdict == "no_gain" else found.reason


def _progress(found: Verdict) -> list[str]:
    gap = f"Its score is {found.gap_closed:z.0%} of the way from the floor to the ceiling."
    needed = counted(found.episodes_needed or 0, "learning episode")
    return [
        "" if math.isnan(found.gap_closed) else gap,
        "" if found.episodes_needed is None else f"It had {REACHED:.0%} of its gain after {needed}.",
        f"One trial's learning took {_cost(found)}.",
    ]


def _cost(found: Verdict) -> str:
    decisions = counted(round(found.decisions), "decision")
    if not found.tokens:
        return decisions
    dollars = "an unknown sum" if math.isnan(found.cost_usd) else format_dollars(found.cost_usd)
    return f"{decisions}, {counted(round(found.tokens), 'token')} and {dollars}"


def _method(results: ResultSet, env: str) -> str:
    level = next((each.confidence for each in results.verdicts if each.control), 1 - ERROR_RATE)
    own = results.trials[results.trials["env"] == env]
    unfinished = "" if own["scored"].all() else " The run is unfinished, so these verdicts may change."
    return (
        f"Brackets are {100 * level:.4g}% intervals. That keeps the chance of any error, over all the "
        f"comparisons with controls, to {ERROR_RATE:.0%}.{unfinished}"
    )


def _row(found: Verdict, metric: Metric, names: Names) -> list[Cell]:
    levels = found.no_learning, found.placebo
    return [
        Cell(names[found.agent]),
        Cell(_WORDS[found.verdict], is_strong=found.verdict == "learned"),
        Cell(metric.show(found.value), [f"n={found.trials}"]),
        *(ABSENT if math.isnan(level) else Cell(metric.show(level)) for level in levels),
        Cell(metric.show(found.gain, "+"), [_interval(found, metric)]),
        ABSENT if math.isnan(found.gap_closed) else Cell(f"{100 * found.gap_closed:z.1f}"),
        ABSENT if found.episodes_needed is None else Cell(f"{found.episodes_needed:,}"),
    ]


def _interval(found: Verdict, metric: Metric) -> str:
    return f"[{metric.show(found.low, '+')}, {metric.show(found.high, '+')}]"


def _least(evidence: Evidence) -> str:
    if (least := evidence.least_gain) is None:
        return "a size that the family has not named"
    return f"{100 * least:.3g} points" if evidence.metric.is_percentage else f"{least:.3g}"
