"""All that the report says about one environment."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from game_envs.catalog import is_board_game
from pokegym_lab.boards.figures import caption, curve_charts, stage_charts
from pokegym_lab.page import evolution, tables
from pokegym_lab.page.curves import cost_chart, round_charts
from pokegym_lab.page.markup import Table
from pokegym_lab.reporting import notes
from pokegym_lab.reporting.charts import Chart
from pokegym_lab.reporting.corpus import Corpus
from pokegym_lab.reporting.labels import LABELS
from pokegym_lab.reporting.layout import layout_of, verdict
from pokegym_lab.reporting.output import learning_in


class Sheet(NamedTuple):
    name: str
    """Of its file."""
    title: str
    caption: str
    charts: list[Chart]


@dataclass
class Part:
    title: str
    findings: list[str] = field(default_factory=list)
    sheets: list[Sheet] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    terms: dict[str, str] = field(default_factory=dict)
    searches: list[evolution.Search] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Chapter:
    def __init__(self, corpus: Corpus, env: str, baseline: str | None, styles: tables.Styles) -> None:
        self.env, self.heading = env, notes.heading(corpus, env)
        self._corpus, self._styles, self._episodes = corpus, styles, corpus.scored_episodes(env)
        self._of_agents = self._episodes[self._episodes["participant"].isna()]
        self._trials = corpus.trials[corpus.trials["env"] == env]
        self._levels, self._leads = (
            table[table["env"] == env] for table in (corpus.summary(), corpus.differences(baseline))
        )
        self.parts = list(self._parts())

    def _parts(self) -> Iterator[Part]:
        if len(self._trials):
            yield self._outcome()
        learning = self._learning()
        learning.tables += tables.score_tables(self._levels, self._leads, self._styles, gains=True)
        if learning.sheets:
            yield learning
        if searches := evolution.find_searches(self._trials[self._trials["scored"]]):
            yield _evolution(searches)
        if len(self._episodes):
            table = tables.label_table(self._episodes, self.env, self._styles)
            terms = {tables.spell_label(label): text for label, text in LABELS.items()}
            yield Part(
                "Failures", tables=[table], terms={title: terms[title] for _, title in table.columns[2:]}
            )
        if len(self._levels):
            about = "The evaluation episodes, with 95% intervals, against the mean cost of a whole trial."
            sheet = Sheet("cost", "Score against cost", about, [cost_chart(self._of_agents, self._levels)])
            yield Part("Cost", sheets=[sheet], tables=[tables.cost_table(self._of_agents, self._styles)])

    def _outcome(self) -> Part:
        scores = tables.score_tables(self._levels, self._leads, self._styles, gains=False)
        findings = [] if scores else ["No task and seed has been finished by every agent."]
        for (agent, baseline), own in self._leads.groupby(["agent", "baseline"], sort=False):
            findings.append(f"{agent} against {baseline}: {verdict(layout_of(self._levels), own)}")
        return Part("Results", findings, tables=scores, notes=notes.footnotes(self._corpus, self.env))

    def _learning(self) -> Part:
        if not is_board_game(self.env):
            about = "Means over trials, with 95% intervals. Eval is the evaluation episode."
            charts = round_charts(self._episodes, self.env)
            return Part("Learning", sheets=[Sheet("curves", "By round", about, charts)] if charts else [])
        if not (learning := learning_in(self._corpus, self.env)):
            return Part("Learning")
        about = f"The {caption(learning)}."
        sheets = [
            Sheet(
                "curves",
                "By group of five games",
                f"{about} A last group may be smaller.",
                curve_charts(learning),
            ),
            Sheet("stages", "In three stages", about, stage_charts(learning)),
        ]
        drawn = [sheet for sheet in sheets if sheet.charts]
        return Part("Learning", sheets=drawn, tables=tables.board_tables(learning, self._styles))


def _evolution(searches: list[evolution.Search]) -> Part:
    part = Part("G-EvoMAC", searches=searches)
    forecasts = evolution.forecasts(searches)
    if len(forecasts):
        about = f"{evolution.POINTS} A calibrated predictor is on the dotted line."
        part.sheets.append(
            Sheet("calibration", "The predictor", about, evolution.calibration_charts(forecasts))
        )
        part.tables.append(evolution.calibration_table(forecasts))
    part.tables += evolution.attention_tables(searches)
    return part
