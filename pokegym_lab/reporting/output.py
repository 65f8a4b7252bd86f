"""The report as text, with the learning curves of a board game."""

from pathlib import Path

from _pokegym.text import printable_lines
from game_envs.catalog import is_board_game
from pokegym_lab.boards.learning import Learning
from pokegym_lab.boards.output import report_learning
from pokegym_lab.boards.scoring import metrics_of
from pokegym_lab.boards.table import format_learning
from pokegym_lab.reporting.corpus import Corpus
from pokegym_lab.reporting.csv_files import folder_for
from pokegym_lab.reporting.notes import spending, turnout
from pokegym_lab.reporting.table import format_results
from pokegym_lab.reporting.text import wrap_each


def report(corpus: Corpus, out: Path | None, baseline: str | None = None) -> str:
    """Return each environment's table. A board game's learning curves are drawn into `out`, if given."""
    sections = []
    for env in corpus.envs:
        sections.append(format_results(corpus, env, baseline))
        if is_board_game(env):
            sections.append(_report_learning(corpus, env, out and folder_for(env, corpus, out)))
    left_out = corpus.participants[corpus.participants["left_out"] != ""]
    reasons = [f"  {row.participant}, {row.env}: {row.left_out}" for row in left_out.itertuples()]
    sections += ["\n".join([*wrap_each(turnout(corpus)), *reasons]), "\n".join(wrap_each(spending(corpus)))]
    return printable_lines("\n\n".join(filter(None, sections)))


def _report_learning(corpus: Corpus, env: str, out: Path | None) -> str:
    if not (learning := learning_in(corpus, env)):
        return ""
    text = report_learning(learning, env, out, "trial") if out else format_learning(learning, "trial")
    return f"Learning episodes:\n\n{text}"


def learning_in(corpus: Corpus, env: str) -> Learning | None:
    """The learning episodes of a board game, if there are any."""
    episodes = corpus.scored_episodes(env)
    games = episodes[episodes["phase"] == "learn"].rename(columns={"agent": "group", "trial": "player"})
    privileged = set(games["group"][games["privileged"] == 1])
    return Learning(games, metrics_of(env), privileged, corpus.people) if len(games) else None
