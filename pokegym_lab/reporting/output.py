"""The tables that a run leaves, and its report as text."""

from pathlib import Path

from game_envs.catalog import is_board_game
from pokegym_lab.reporting.frames import in_tables, to_csv
from pokegym_lab.reporting.notes import spending
from pokegym_lab.reporting.results import Results
from pokegym_lab.reporting.table import format_results
from pokegym_lab.stored.files import open_whole, write_whole


def write_tables(results: Results, out: Path, baseline: str | None = None) -> None:
    write_whole(out / "episodes.csv", to_csv(results.episodes))
    write_whole(out / "summary.csv", to_csv(results.summary()))
    write_whole(out / "differences.csv", to_csv(results.differences(baseline)))
    for env in filter(is_board_game, _envs(results)):
        _write_moves(results, env, _folder_for(env, results, out) / "moves.csv")


def report(results: Results, out: Path | None, baseline: str | None = None) -> str:
    """Return each environment's table. A board game's learning curves are drawn into `out`, if given."""
    sections = []
    for env in _envs(results):
        sections.append(format_results(results, env, baseline))
        if is_board_game(env):
            sections.append(_report_learning(results, env, out and _folder_for(env, results, out)))
    return "\n\n".join(filter(None, [*sections, "\n".join(spending(results))]))


def _envs(results: Results) -> list[str]:
    return list(results.runs[0].record.envs)


def _folder_for(env: str, results: Results, out: Path) -> Path:
    return out if len(_envs(results)) == 1 else out / env


def _write_moves(results: Results, env: str, path: Path) -> None:
    rows = (
        {"agent": trial["agent"], "trial": trial["trial"], "episode": number, "phase": episode.phase, **move}
        for trial, number, episode in results.records(env)
        for move in episode.move_quality
    )
    with open_whole(path) as file:
        # As objects, so that a missing action does not turn the rest into floats.
        for number, table in enumerate(in_tables(rows, dtype=object)):
            file.write(to_csv(table, header=number == 0).encode())


def _report_learning(results: Results, env: str, out: Path | None) -> str:
    # These import matplotlib, which takes a second.
    from pokegym_lab.boards.learning import Learning
    from pokegym_lab.boards.output import report_learning
    from pokegym_lab.boards.scoring import metrics_of
    from pokegym_lab.boards.table import format_learning

    episodes = results.scored_episodes(env)
    games = episodes[episodes["phase"] == "learn"].rename(columns={"agent": "group", "trial": "player"})
    if games.empty:
        return ""
    learning = Learning(games, metrics_of(env), set(games["group"][games["privileged"] == 1]))
    text = report_learning(learning, env, out, "trial") if out else format_learning(learning, "trial")
    return f"Learning episodes:\n\n{text}"
