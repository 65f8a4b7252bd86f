"""The tables that a run leaves as CSV."""

from itertools import zip_longest
from pathlib import Path

from _pokegym import busy_files
from game_envs.catalog import is_board_game
from pokegym_lab.boards.output import FILES
from pokegym_lab.reporting.corpus import Corpus
from pokegym_lab.reporting.frames import in_tables, to_csv
from pokegym_lab.stored.files import open_whole, write_whole


def write_tables(corpus: Corpus, out: Path, baseline: str | None = None) -> None:
    write_whole(out / "episodes.csv", to_csv(corpus.episodes))
    write_whole(out / "summary.csv", to_csv(corpus.summary()))
    write_whole(out / "differences.csv", to_csv(corpus.differences(baseline)))
    if corpus.studies:
        write_whole(out / "participants.csv", to_csv(corpus.participants.drop(columns="folder")))
    if len(corpus.envs) > 1:  # The run may have had one environment before.
        for name in ("moves.csv", *FILES):
            busy_files.remove(out / name)
    for env in filter(is_board_game, corpus.envs):
        _write_moves(corpus, env, folder_for(env, corpus, out) / "moves.csv")


def folder_for(env: str, corpus: Corpus, out: Path) -> Path:
    return out if len(corpus.envs) == 1 else out / env


def _write_moves(corpus: Corpus, env: str, path: Path) -> None:
    rows = (
        {"agent": trial["agent"], "trial": trial["trial"], "episode": number, "phase": episode.phase, **move}
        | ({"seconds": seconds} if corpus.studies else {})
        for trial, number, episode in corpus.records(env)
        for move, seconds in zip_longest(episode.move_quality, episode.seconds)
    )
    with open_whole(path) as file:
        # As objects, so that a missing action does not turn the rest into floats.
        for number, table in enumerate(in_tables(rows, dtype=object)):
            file.write(to_csv(table, header=number == 0).encode())
