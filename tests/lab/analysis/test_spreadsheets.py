"""Recorded games that have been through a spreadsheet."""

import datetime
import io
import zipfile

import openpyxl
import pandas as pd
import pytest

from pokegym_agents import SetupError
from pokegym_lab.analysis.recorded.games import Analysis

from ...boards.games import FOUR, OTHELLO
from ...memory import peak_bytes

HEADER = ["player", "game", "moves"]
HEAD = "player,game,moves\n"
WIN, LOSS = "3 3 4 4 5 5 6", "0 1 2 1 2 1 2 1"
SHEET = "xl/worksheets/sheet1.xml"


@pytest.fixture
def read(tmp_path):
    """Return a function that gives a file's games, each as (player, game, score), and the notes."""

    def games(content, base=0, env_id=FOUR):
        path = tmp_path / ("in.csv" if isinstance(content, str) else "in.xlsx")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        recorded, notes = Analysis(env_id, [path], base).read()
        return [(each.player, each.game, each.replay.score) for each in recorded], " ".join(notes)

    return games


def workbook(hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def one_game(moves):
    return workbook(Games=[HEADER, ["a", 1, moves]])


def with_xml(content, old, new):
    """The workbook, with its first sheet edited."""
    with (
        zipfile.ZipFile(io.BytesIO(content)) as source,
        zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as edited,
    ):
        assert old in source.read(SHEET)
        for name in source.namelist():
            edited.writestr(name, source.read(name).replace(old, new) if name == SHEET else source.read(name))
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_excels_plain_csv_and_unicode_text_are_read(tmp_path, encoding):
    (path := tmp_path / "in.csv").write_text(f"{HEAD}José,1,{WIN}\n", encoding, newline="\r\n")
    (game,), _ = Analysis(FOUR, [path], 0).read()
    assert (game.player, game.replay.score) == ("José", 1)


def test_a_workbook_reads_like_csv(read):
    table = pd.DataFrame(
        {"Player": ["José", 7], "Game": [1.0, 2], "Moves": [WIN, WIN], "First": [True, False]}
    )
    table.to_excel(file := io.BytesIO(), startrow=2, startcol=1)
    assert read(file.getvalue())[0] == read(table.astype({"Game": int}).to_csv())[0]
    assert read(file.getvalue())[0] == [("José", "1", 1), ("7", "2", 0)]


def test_every_sheet_with_the_columns_is_read_and_the_others_are_named(read):
    games, notes = read(
        workbook(
            Notes=[["Spring study"]],
            Ann=[["Ann's games"], HEADER, [], ["ann", 1, WIN]],
            Old=[HEADER, ["cy", 1, WIN]],
            Bo=[HEADER[::-1], [LOSS, 1, "bo"]],
            Empty=[],
            hidden=["Old"],
        )
    )
    assert games == [("ann", "1", 1), ("bo", "1", 0)]
    assert "lack the columns: Notes, Old." in notes


def test_a_workbook_that_understates_its_range_loses_no_game(read):
    assert read(with_xml(one_game(WIN), b"A1:C2", b"A1:A1"))[0] == [("a", "1", 1)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (one_game("3 9"), "in.xlsx, sheet 'Games', row 2, game '1' of player 'a': move 2"),
        (one_game(datetime.date(2001, 3, 4)), "takes for a date"),
        (one_game(334455667788991122), "makes of a long number"),
        (workbook(Games=[HEADER, ["a", 1, 3, 3, 4]]), "row 2 has more cells than the header"),
        (workbook(Games=[HEADER, ["a", 1, WIN], [None, 2, WIN]]), "row 3: 'player' is empty.*merged cells"),
        (workbook(Games=[["player", "round", "moves"]]), "has no column 'game'"),
        (one_game(WIN)[:-30], "damaged workbook"),
        (with_xml(one_game(WIN), b"</sheetData>", b""), "damaged workbook"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_workbook_is_refused_with_the_cause(read, content, message):
    with pytest.raises(SetupError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("unit", "count", "message"),
    [
        (b" ", 50_000_000, "unpacks to over 50 MB"),
        (b'<row><c r="XFD3"/></row>', 2000, "over 20,000,000 cells"),
        (b'<row r="2000000000"/>', 1, "over 20,000,000 cells"),
    ],
)
def test_a_small_workbook_that_unpacks_to_a_huge_one_is_refused(read, unit, count, message):
    with pytest.raises(SetupError, match=message):
        read(with_xml(one_game(WIN), b"</sheetData>", unit * count + b"</sheetData>"))


def test_one_stray_cell_in_the_far_corner_is_named(read):
    stray = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
    with pytest.raises(SetupError, match="row 1048576 has more cells"):
        read(with_xml(one_game(WIN), b"</sheetData>", stray))


def test_memory_is_in_proportion_to_the_file(read, monkeypatch):
    monkeypatch.setattr(
        "pokegym_lab.analysis.recorded.sheets._MAX_FILE", 30_000
    )  # Or the read's buffer would count.
    header = ",".join([*HEADER, *(f"c{number}" for number in range(2000))])
    content = "\n".join([header, *(f"a,{number},3" for number in range(2000))])
    games, notes = read(content)
    assert (len(games), "and 1,980 more." in notes) == (2000, True)
    assert peak_bytes(lambda: read(content)) < 10_000_000


@pytest.mark.parametrize(
    ("given", "played"),
    [
        ("1.1 1.2 1.9 1.11 1.12", "1.1 1.2 1.9 1.11 1.12"),
        ("2.1 2.2 1.1 1.9 1.10", "1.1 1.9 1.10 2.1 2.2"),
        ("s2 s1 s1.5", "s1 s1.5 s2"),
        ("10.0 9.0 1.1E+1", "9.0 10.0 1.1E+1"),
        ("1700000000000000002 1700000000000000001", "1700000000000000001 1700000000000000002"),
    ],
)
def test_games_are_sorted_by_their_whole_numbers_alone(read, given, played):
    games, _ = read(HEAD + "".join(f"a,{game},3\n" for game in given.split()))
    assert [game for _, game, _ in games] == played.split()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (
            "1.1 1.11 1.12 1.2",
            r"line 5: game '1.2' of player 'a' stands after '1.12', so the order is unclear",
        ),
        ("1.8 1.9 1.1", "the order is unclear"),
        ("1.1 1.9 1.1", r"turns 1\.10 into 1\.1"),
    ],
)
def test_numbers_that_a_spreadsheet_has_sorted_or_shortened_are_refused(read, given, message):
    with pytest.raises(SetupError, match=message):
        read(HEAD + "".join(f"a,{game},3\n" for game in given.split()))


@pytest.mark.parametrize(
    ("content", "base", "cause"),
    [
        (HEAD + "a,1,1212121", 0, "drops a leading zero"),
        (HEAD + "007,01,1212121.0", 0, "drops a leading zero"),
        ('{"player": "a", "game": 1, "moves": 1212121}', 0, "drops a leading zero"),
        (workbook(Games=[HEADER, ["a", 1, 1212121], ["a", 2, "01212121"]]), 0, "drops a leading zero"),
        (HEAD + "a,1,12345671234567100", 1, "after the 15th into a zero"),
        (HEAD + "a,1,3.000", 0, "marked its thousands"),
        (HEAD + 'a,1,"3,001"', 0, "marked its thousands"),
    ],
    ids=lambda value: "xlsx" if isinstance(value, bytes) else None,
)
def test_digits_that_may_have_been_taken_for_a_number_are_ambiguous(read, content, base, cause):
    with pytest.raises(SetupError, match=f"is ambiguous.*{cause}.*with spaces between them"):
        read(content, base)


@pytest.mark.parametrize(
    ("content", "base", "scores"),
    [
        (HEAD + "a,1,1212121\na,2,01212121", 0, [1, 0]),
        ('{"player": "a", "game": 1, "moves": "1212121"}', 0, [1]),
        (one_game("1212121"), 0, [1]),
        (one_game(1212121), 1, [1]),
        (HEAD + "a,1,1212121", 1, [1]),
    ],
    ids=lambda value: "xlsx" if isinstance(value, bytes) else None,
)
def test_digits_that_can_have_lost_nothing_are_read(read, content, base, scores):
    assert [score for *_, score in read(content, base)[0]] == scores


def test_a_cells_number_is_not_taken_for_columns_run_together(read):
    assert read(HEAD + "a,1,13", env_id=OTHELLO)[0] == [("a", "1", None)]
