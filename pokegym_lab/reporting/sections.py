"""The sections of the report on one environment, as data."""

from collections.abc import Iterator
from dataclasses import replace

from pokegym_agents.report import Section, Table
from pokegym_lab.analysis.curves import Learning
from pokegym_lab.analysis.result_set import ResultSet
from pokegym_lab.reporting import charts, notes, tables
from pokegym_lab.reporting.score_table import DESCRIPTIVE, GAINS, Scores, score_table
from pokegym_lab.reporting.tables import Names
from pokegym_lab.reporting.transfer import transfer_section
from pokegym_lab.reporting.verdicts import verdict_section


def sections_of(results: ResultSet, env: str, baseline: str | None, names: Names) -> Iterator[Section]:
    """Yield the verdicts, the results, the learning, the agents' own sections, the failures and the cost."""
    scores, learning = Scores(results, env, baseline), results.learning[env]
    episodes, family = learning.episodes, learning.family
    if (results.trials["env"] == env).any():
        figures = charts.evaluation_figures(learning, results.evidence[env])
        yield replace(verdict_section(results, env, names), figures=figures)
        if (results.transfer["env"] == env).any():
            yield transfer_section(results, env, names)
        evaluations = _score_tables(scores, names, is_learning=False)
        findings = [f"{agent} against {other}: {lead}" for agent, other, lead in scores.leads() if lead]
        findings = [*scores.gaps_closed(), *findings] if evaluations else [notes.no_scores(results, env)]
        yield Section("Results", findings, tables=evaluations, notes=notes.footnotes(results, env))
    if figures := charts.learning_figures(learning):
        found = [*_trend_tables(learning, names), *_score_tables(scores, names, is_learning=True)]
        terms = {metric.label: metric.definition for metric in learning.metrics}
        yield Section("Learning", introduction=DESCRIPTIVE, figures=figures, tables=found, terms=terms)
    yield from results.agent_sections[env]
    if len(episodes):
        table = tables.label_table(episodes, family, names)
        terms = {tables.format_label(label): meaning for label, meaning in family.labels.items()}
        yield Section("Failures", tables=[table], terms={title: terms[title] for title in table.columns[2:]})
    if scores.metrics:
        of_agents = episodes[episodes["participant"].isna()]
        figure = charts.cost_figure(of_agents, scores.means, scores.metrics[0])
        yield Section("Cost", figures=[figure], tables=[tables.cost_table(of_agents, names)])


def _score_tables(scores: Scores, names: Names, *, is_learning: bool) -> list[Table]:
    """Return the agents' means and their paired differences: in evaluation, or else in their learning."""
    columns = [each for each in scores.columns if bool(each.measure.kind) == is_learning]
    if not (is_learning or scores.has_categories):
        columns = [each._replace(group="", title=each.group) for each in columns]
    title = "Learning within a trial" if is_learning else "Evaluation episodes"
    found = [
        score_table(title, scores.means, columns, names, GAINS if is_learning else scores.legend(columns))
    ]
    for baseline in scores.differences["baseline"].unique():
        paired = f"{title}: paired difference from {baseline}"
        note = "In bold, those that the data separate from 0."
        found.append(score_table(paired, scores.differences, columns, names, note))
    return [table for table in found if table.rows]


def _trend_tables(learning: Learning, names: Names) -> list[Table]:
    if not learning.family.has_trends:
        return []
    table, labels = tables.trend_table(learning, names, "player"), [each.label for each in learning.metrics]
    # With the metric first, a reader can compare the agents in it.
    rows = sorted(
        ([row[1], row[0], *row[2:]] for row in table.rows), key=lambda row: labels.index(row[0].text)
    )
    by_metric = replace(table, columns=["Metric", "Agent", *table.columns[2:]], rows=rows)
    return [by_metric, tables.win_table(learning, names)]
