"""Files that another program has open. Windows' refusal is simulated, since Linux has no such thing."""

import errno
import os
import pickle
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from _pokegym import busy_files
from _pokegym.busy_files import FileBusyError
from pokegym_env.desktop.saves import Saves
from pokegym_env.errors import GameError
from pokegym_lab.cli import app
from pokegym_lab.storage.files import write_whole

RUN = "run --agent random --env FourInARow-v0 --episodes 0 --trials 1 --out out"


@pytest.fixture
def held(monkeypatch):
    """The names of the files that are open elsewhere, and how many more attempts each will refuse."""
    refusals = {}

    def unless_held(change):
        def attempt(*paths, **options):
            for name in (Path(path).name for path in paths):
                if refusals.get(name, 0) > 0:
                    refusals[name] -= 1
                    raise PermissionError(errno.EACCES, "Access is denied")
            return change(*paths, **options)

        return attempt

    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, unless_held(getattr(os, name)))
    monkeypatch.setattr(busy_files, "PATIENCE_SECONDS", 0.5)
    return refusals


def test_a_reader_that_lets_go_is_waited_for(held, tmp_path):
    write_whole(books := tmp_path / "spending.json", "old")
    held["spending.json"] = 2
    write_whole(books, "new")
    assert (books.read_text(), held) == ("new", {"spending.json": 0})


def test_a_file_that_stays_open_is_named_and_keeps_its_content(held, tmp_path):
    write_whole(table := tmp_path / "episodes.csv", "old")
    held["episodes.csv"] = float("inf")
    with pytest.raises(
        FileBusyError, match=rf"replace {re.escape(str(table))}: another program.*Close"
    ) as caught:
        write_whole(table, "new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"episodes.csv": "old"}
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)  # As it leaves a worker.


def test_a_folder_is_deleted_once_the_file_in_it_is_closed(held, tmp_path):
    write_whole(tmp_path / "checkpoint" / "weights", "")
    held["weights"] = 2
    busy_files.remove(tmp_path / "checkpoint")
    assert not any(tmp_path.iterdir())


def test_any_other_failure_is_not_blamed_on_another_program(tmp_path):
    with pytest.raises(FileNotFoundError):
        busy_files.replace(tmp_path / "absent", tmp_path / "target")


def test_saves_that_cannot_be_given_back_stay_in_their_backup(held, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    write_whole(slot := tmp_path / "saves" / "slot", "mine")
    saves = Saves(slot.parent)
    with pytest.raises(GameError, match=r"(?s)slot: another program.*safe in"), saves.borrowed():  # noqa: PT012
        slot.write_text("the agent's")
        held["slot"] = float("inf")
    held.clear()
    with pytest.warns(UserWarning, match="was restored"):
        saves.recover()
    assert slot.read_text() == "mine"


def test_a_run_whose_table_is_open_in_a_spreadsheet_loses_no_trial(held, pokegym, episodes, stored, no_page):
    pokegym(RUN)
    held["episodes.csv"] = float("inf")
    refused = CliRunner().invoke(app, [*RUN.split(), "--trials", "2"], catch_exceptions=False)
    assert refused.exit_code != 0
    assert "episodes.csv: another program has it open" in " ".join(refused.output.split())
    assert [trial["status"] for trial in stored()] == ["finished"] * 2

    held.clear()
    pokegym(f"{RUN} --trials 2")
    assert set(episodes()["trial"]) == {0, 1}
