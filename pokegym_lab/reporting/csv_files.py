"""The tables that a run leaves as CSV."""

from itertools import zip_longest
from pathlib import Path

from game_envs.catalog import is_board_game
from pokegym_lab.reporting.frames import in_tables, to_csv
from pokegym_lab.reporting.results import Results
from pokegym_lab.stored.files import open_whole, write_whole


def write_tables(results: Results, out: Path, baseline: str | None = None) -> None:
    write_whole(out / "episodes.csv", to_csv(results.episodes))
    write_whole(out / "summary.csv", to_csv(results.summary()))
    write_whole(out / "differences.csv", to_csv(results.differences(baseline)))
    if results.studies:
        write_whole(out / "participants.csv", to_csv(results.participants.drop(columns="folder")))
    for env in filter(is_board_game, results.envs):
        _write_moves(results, env, folder_for(env, results, out) / "moves.csv")


def folder_for(env: str, results: Results, out: Path) -> Path:
    return out if len(results.envs) == 1 else out / env


def _write_moves(results: Results, env: str, path: Path) -> None:
    rows = (
        {"agent": trial["agent"], "trial": trial["trial"], "episode": number, "phase": episode.phase, **move}
        | ({"seconds": seconds} if results.studies else {})
        for trial, number, episode in results.records(env)
        for move, seconds in zip_longest(episode.move_quality, episode.seconds)
    )
    with open_whole(path) as file:
        # As objects, so that a missing action does not turn the rest into floats.
        for number, table in enumerate(in_tables(rows, dtype=object)):
            file.write(to_csv(table, header=number == 0).encode())
