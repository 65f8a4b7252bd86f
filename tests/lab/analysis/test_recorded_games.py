import json
import re
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import game_envs
from pokegym_lab.analysis.recorded.games import Analysis

from ...boards.games import CAT, FOUR, OTHELLO, random_steps

CLEAN = "player,game,moves\nann,1,3 3 4 4 5 5 6\nann,2,0 3 0 3 1 3 1 3\n"
FEINSTEIN = (
    "c2 b4 c5 d2 e4 e3 d1 c1 b1 d5 d6 f4 b3 b2 f3 f2 e2 b6 a4 c6 a6 a2 b5 a5 e6 e5 a3 a1 f5 f6 pass e1 f1"
)
"""Joel Feinstein's perfect game of 1993, which White wins by 20 to 16."""


@pytest.fixture
def analyze(pokegym, tmp_path):
    """Return a function that analyses one file, and returns its table of games or the refusal."""

    def invoke(content, options=f"--env {FOUR} --base 0", name="in.csv", status=0):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        result = pokegym(f"analyze {name} {options}", status)
        if status:
            assert not (tmp_path / "analysis").exists()
            return result.stderr
        return pd.read_csv(tmp_path / "analysis" / "games.csv")

    return invoke


@pytest.fixture
def read(tmp_path):
    """Return a function that reads and scores a file without the command, which is slow to draw."""

    def games(content, env_id=FOUR, base=0, name="in.csv"):
        (tmp_path / name).write_bytes(content.encode())
        analysis = Analysis(env_id, [tmp_path / name], base)
        return analysis.score(analysis.read()[0])[0]

    return games


def test_games_are_scored_from_the_players_side(analyze, tmp_path):
    games = analyze(CLEAN)
    assert games[["player", "game", "success", "steps"]].to_numpy().tolist() == [
        ["ann", 1, 1, 4],
        ["ann", 2, 0, 4],
    ]
    assert games["oci"].tolist() == pytest.approx([(3 + 2 + 1 + 0) / 12, (0 + 0 + 1 + 1) / 12])
    moves = pd.read_csv(tmp_path / "analysis" / "moves.csv")
    assert moves.loc[0, ["move", "action", "value", "best_value", "ear"]].tolist() == [1, 3, 1, 1, 1]
    assert (tmp_path / "analysis" / "curves.png").read_bytes()[1:4] == b"PNG"
    assert analyze(CLEAN, f"--env {FOUR} --base 0 --second")["success"].tolist() == [0, 1]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "sep=;\n" + CLEAN.replace(",", ";"),
        'Study 3, "spring\n\n' + CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("player,game,moves", '"Player", GAME ,Moves'),
        CLEAN.replace("ann,2", "player,game,moves\nANN,2"),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}"),
        CLEAN.replace(" ", ""),
        CLEAN.replace("ann,2", "game,player,moves\n2,ann"),
        'notes,moves,game,player\n"late,\nagain","0, 3, 0, 3, 1, 3, 1, 3",2,ann\n,c3 C3 c4 c4 c5 c5 c6,1,ann',
        '{"Player": "ann", "game": 1, "moves": [3,3,4,4,5,5,6]}\r\n\r\n'
        '{"player":"ann","game":2,"moves":"03031313"}',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, content):
    pd.testing.assert_frame_equal(read(content), read(CLEAN))


def test_the_base_is_stated_and_never_guessed(analyze, read):
    assert "--base 0 or --base 1" in analyze(CLEAN, f"--env {FOUR}", status=1)
    one_based = "player,game,moves\nann,1,4 4 5 5 6 6 7\nann,2,1 4 1 4 2 4 2 4\n"
    pd.testing.assert_frame_equal(read(one_based, base=1), read(CLEAN))
    assert "Columns run from 0 to 6 with --base 0" in analyze(one_based, status=1)


def test_numbered_games_are_sorted_and_others_keep_the_files_order(read):
    games = read("player,game,moves\na,10,3\nb,g10,3\na,9,3\nb,G9,3\nc,9/1,3\nc,1/2,3")
    assert games["game"].tolist() == ["9", "10", "G9", "g10", "9/1", "1/2"]


def test_what_was_set_and_assumed_is_printed_and_kept(pokegym, tmp_path):
    (tmp_path / "in.csv").write_text("player,game,Went first,moves\na,one,no,3\na,two,no,3")
    output = pokegym(f"analyze in.csv --env {FOUR} --base 1 --set scores=outcome").stdout
    for said in (
        "base 1; scores outcome",
        "taken to move first",
        "columns: went_first",
        "order of the files",
    ):
        assert said in output
    kept = json.loads((tmp_path / "analysis" / "analysis.json").read_bytes())
    assert (kept["base"], kept["first"], kept["settings"]) == (1, True, {"scores": "outcome"})


@pytest.mark.parametrize(
    ("moves", "base"),
    [
        (FEINSTEIN, None),
        (FEINSTEIN.replace("pass ", "").upper().replace(" ", ""), None),
        (f"{FEINSTEIN} PASS pass", None),
        (" ".join(f"({m[1]}, {ord(m[0]) - 96})" for m in FEINSTEIN.split() if m != "pass"), 1),
        (" ".join(f"{m[1]},{ord(m[0]) - 96}" for m in FEINSTEIN.split() if m != "pass"), 1),
        (" ".join(f"r{m[1]}c{ord(m[0]) - 96}" for m in FEINSTEIN.split() if m != "pass"), 1),
        (" ".join(str(6 * int(m[1]) - 6 + ord(m[0]) - 97) for m in FEINSTEIN.split() if m != "pass"), 0),
    ],
)
def test_a_published_othello_game_replays_in_every_notation(read, moves, base):
    games = read(f"player;game;first;moves\nBlack;1;Yes;{moves}\nWhite;1;no;{moves}", OTHELLO, base)
    assert games[["success", "steps"]].to_numpy().tolist() == [[0, 16], [1, 16]]


def test_circle_cat_games_measure_as_they_did_when_played(analyze):
    env, lines, expected = gym.make(CAT, size=7, walls=20, shifted="even"), [], []
    for seed in range(12):
        played = list(random_steps(env, seed))
        record = {
            "player": "p",
            "game": seed,
            "walls": np.argwhere(played[0][0] == 1).tolist(),
            "moves": [action for _, action, _ in played],
            "Cat moves": [np.argwhere(step[0] == 2)[0].tolist() for *_, step in played if step[1] != 1],
        }
        lines.append(json.dumps(record))
        metrics = game_envs.measure(CAT, [step[:2] for step in played], shifted="even", epc_weight=2)
        expected.append(metrics | {"success": int(played[-1][2][1] == 1)})
    options = f"--env {CAT} --base 0 --set size=7 --set shifted=even --set epc_weight=2"
    games = analyze("\n".join(lines), options, "in.jsonl")
    pd.testing.assert_frame_equal(games[list(expected[0])], pd.DataFrame(expected), check_dtype=False)


def test_unfinished_games_count_in_no_win_rate_and_short_othello_ones_stay_off_the_curves(analyze, tmp_path):
    content = f"player,game,moves\na,1,c2 b4\na,2,{FEINSTEIN[:29]}\na,3,{FEINSTEIN}"
    assert analyze(content, f"--env {OTHELLO} --second")["success"].fillna(-1).tolist() == [-1, -1, 1]
    wins = pd.read_csv(tmp_path / "analysis" / "learning.csv").iloc[-1]
    assert (wins["games"], wins["mean"]) == (2, 1)


def test_several_files_and_groups_are_compared(pokegym, tmp_path):
    for name in ("people", "$\\oops$"):
        rows = [f"{name},{player},{game},3 3 4 4 5 5 6" for player in "ab" for game in range(11)]
        (tmp_path / f"{len(name)}.csv").write_text("\n".join(["group,player,game,moves", *rows]))
    output = pokegym(f"analyze 6.csv 7.csv --env {FOUR} --base 0").stdout
    assert "people: 2 players, 22 games" in output
    assert "$\\oops$: 2 players, 22 games" in output
    assert (tmp_path / "analysis" / "stages.png").exists()


def test_escape_codes_in_a_group_or_a_message_are_shown_as_text(pokegym, tmp_path):
    (tmp_path / "in.csv").write_text("group,player,game,moves\nred\x1b]0;title\x07,a,1,3 3")
    assert "red ]0;title : 1 player" in pokegym(f"analyze in.csv --env {FOUR} --base 0").stdout
    (tmp_path / "\x1b]0;title\x07.csv").write_text(HEAD)
    assert " ]0;title .csv has no games" in pokegym(f"analyze \x1b]0;title\x07.csv --env {FOUR}", 1).stderr


def test_names_stay_text_in_a_spreadsheet(analyze, tmp_path):
    assert analyze("group,player,game,moves\n+g,=1+1,@1,3")["player"].tolist() == ["'=1+1"]
    for name in ("games", "moves", "learning", "curves"):
        assert set(pd.read_csv(tmp_path / "analysis" / f"{name}.csv")["group"]) == {"'+g"}


GAME = '{"player": "a", "game": 1, "moves": [3]'
HEAD, CAT_HEAD = "player,game,moves\n", "player;game;walls;moves;cat_moves\n"


@pytest.mark.parametrize(
    ("env_id", "content", "message"),
    [
        (
            FOUR,
            HEAD + "a,1,3\nbo,7,0 0 0 0 0 0 0",
            "in.csv, line 3, game '7' of player 'bo': move 7, '0', is illegal",
        ),
        (FOUR, HEAD + "a,1,3 3 4 4 5 5 6 0", "move 8, '0', comes after the end of the game"),
        (FOUR, HEAD + "a,1,3 x", "move 2, 'x', is not a column"),
        (FOUR, HEAD + "a,1,3 -1", "move 2, '-1', is not a column"),
        (FOUR, HEAD + "a,1,3.34455E+17", "what a spreadsheet makes of a long number"),
        (FOUR, HEAD + "a,1,3,3,4", "line 2 has more cells than the header"),
        (FOUR, HEAD + 'a,1,"3 3\na,2,3', "not valid CSV"),
        (FOUR, HEAD + "a,1,", "line 2: 'moves' is empty"),
        (FOUR, HEAD + ",1,3", "line 2: 'player' is empty"),
        (FOUR, HEAD + "a,1,3\nA,1.0,4", "both at in.csv, line 2 and at in.csv, line 3"),
        (FOUR, HEAD + "".join(f"a,{game},9\n" for game in range(30)), "30 of 30 games cannot be replayed"),
        (FOUR, HEAD, "has no games"),
        (FOUR, "", "has no column 'player' or 'game' or 'moves'"),
        (FOUR, "player,round,moves\na,1,3", "has no column 'game'"),
        (FOUR, "player,game,moves,Moves\na,1,3,4", "has 'moves' twice"),
        (FOUR, "player,game,moves,first\na,1,3,1", "Write yes or no"),
        (FOUR, b"\xd0\xcf\x11\xe0\xa1\xb1", "Excel file in the old format, or one with a password"),
        (FOUR, HEAD + "a,1,04-Mar", "what a spreadsheet takes for a date"),
        (FOUR, HEAD + "#N/A,1,3", "'player' is #N/A, a formula that failed"),
        (FOUR, '{"player": "a", "game": NaN, "moves": [3]}', "line 1: 'game' is empty"),
        (FOUR, GAME + ', "moves": [4]}', "'moves' is given twice"),
        (FOUR, GAME + ",}", "Remove the comma after the last item"),
        pytest.param(FOUR, HEAD + "a,1," + "3 " * 60_000, "over 100,000 characters", id="long cell"),
        (FOUR, '{"player": "a", "game": 1}', "line 1 has no 'moves'"),
        (FOUR, '{"player": "a",\n"game": 1}', "line 1 is not a JSON object"),
        (OTHELLO, HEAD + "a,1,c2 a1", "move 2, 'a1', is illegal for the opponent"),
        (FOUR, '{"player": "a", "game": 1, "moves": [[5, 3], [4, 3]]}', "'(5, 3)', is not a column"),
        (FOUR, GAME + "}\n" + GAME + ', "first": false}', "line 1: 'first' is empty"),
        (CAT, CAT_HEAD + "a;1;8;0;", "List the cell of each wall"),
        (CAT, CAT_HEAD + "a;1;0, 3, 7, 1;(0,0);", "List the cell of each wall"),
        (OTHELLO, HEAD + "a,1,c2 pass", "move 2, 'pass', is illegal"),
        (OTHELLO, HEAD + "a,1,g1", "runs from a1 to f6"),
        (CAT, HEAD + "a,1,3", "has no column 'walls' or 'cat_moves'"),
        (CAT, CAT_HEAD + "a;1;;(0,0);(9,9)", "cat move 1, '(9,9)', is illegal"),
        (CAT, CAT_HEAD + "a;1;(0,0);(0,0);", "move 1, '(0,0)', is illegal for the player"),
        (CAT, CAT_HEAD + "a;1;;0 1;", "move 2, '1', has no cat move before it"),
        (CAT, CAT_HEAD + "a;1;(5,5);0;", "on the cat's cell"),
        (CAT, CAT_HEAD + "a;1;2,5;0;", "could be one cell or two"),
        (CAT, CAT_HEAD + "a;1;(0,11);0;", "wall 1, '(0,11)', is off the board"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(analyze, env_id, content, message):
    assert message in analyze(content, f"--env {env_id} --base 0", status=1)


def test_faulty_options_are_refused(analyze, pokegym, tmp_path):
    assert "Choose from: FourInARow-v0" in analyze(CLEAN, "--env Chess", status=1)
    assert "Did you mean 'depth'" in analyze(CLEAN, f"--env {OTHELLO} --set dept=3", status=1)
    assert "depth=0 cannot be used" in analyze(CLEAN, f"--env {OTHELLO} --set depth=0", status=1)
    assert "No such file" in pokegym(f"analyze missing.csv --env {FOUR}", status=1).stderr
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(50_000_001)
    assert "over 50 MB" in pokegym(f"analyze huge.csv --env {FOUR}", status=1).stderr


@pytest.mark.parametrize("source", ["games.csv", "other.csv"])
def test_a_users_files_are_never_overwritten(analyze, tmp_path, source):
    (tmp_path / "games.csv").write_text(CLEAN)
    assert "would overwrite games.csv" in analyze(CLEAN, f"--env {FOUR} --base 0 --out .", source, status=1)
    assert (tmp_path / "games.csv").read_text() == CLEAN


def test_half_of_a_character_in_a_name_is_replaced(analyze):
    assert analyze(GAME.replace('"a"', '"a\\ud83d"') + "}")["player"].tolist() == ["a?"]


def test_the_manuals_files_are_read(read):
    page = (Path(__file__).parents[3] / "docs" / "recorded-games.md").read_text(encoding="utf-8")
    four, cat, same_cat = re.findall(r"```(?:csv|jsonl)\n(.*?)```", page, re.DOTALL)
    assert read(four, base=1)["success"].tolist() == [1, 0]
    for content in (same_cat, re.sub(r"(\d)]", r"\1.0]", same_cat), re.sub(r"(\d)]", r'"\1"]', same_cat)):
        pd.testing.assert_frame_equal(read(content, CAT), read(cat, CAT))
