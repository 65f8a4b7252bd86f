import json
import math
from pathlib import Path

import numpy as np
import pytest

import game_envs
from game_envs import action_values, measure, review

from .games import CAT, FOUR, GAMES, OTHELLO, drawn, random_positions

EMPTY = np.zeros((6, 7), np.int8)
"""Its values are -2, -1, 0, 1, 0, -1 and -2, and every column is equally greedy."""
TWO_FLIPS = drawn("""
    . . . . . .
    . . . O . .
    . . X O X .
    . . O O . .
    . . . O . .
    . . . . . .
""")
MUST_BLOCK = drawn("""
    . . . . . . .
    . . . . . . .
    . . . . . . .
    O . . . . . .
    O . . X . . .
    O . . X . X .
""")


def papers_metrics(env_id, decisions):
    return {name: value for name, value in measure(env_id, decisions).items() if name != "regret"}


def test_the_worked_examples_match():
    games = json.loads(Path(__file__).with_name("worked_games.json").read_bytes())
    assert {game["game"] for game in games} == set(GAMES)
    for game in games:
        for decision in game["decisions"]:
            expected = {int(action): value for action, value in decision["values"].items()}
            assert action_values(game["game"], decision["board"]) == pytest.approx(expected, abs=1e-6)
        decisions = [(decision["board"], decision["action"]) for decision in game["decisions"]]
        assert papers_metrics(game["game"], decisions) == pytest.approx(game["metrics"], abs=1e-6)


def shares(values, temperature):
    weights = np.exp(np.array(values) / temperature)
    return weights / weights.sum()


def test_the_first_move_of_four_in_a_row_by_hand():
    spread = math.sqrt(11 / 7 - (5 / 7) ** 2)
    softmax = shares([-2, -1, 0, 1, 0, -1, -2], spread)
    expected = {"gvd": softmax[1] - softmax[3], "gta": None, "ear": 0, "cpq": None, "oci": 1 / 3}
    assert papers_metrics(FOUR, [(EMPTY, 1)]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("settings", "name", "expected"),
    [
        ({"temperature": 2}, "gvd", np.subtract(*shares([-2, -1, 0, 1, 0, -1, -2], 2)[[1, 3]])),
        ({"greedy_ties": "worst"}, "gta", 1),
        ({"greedy_ties": "worst", "trap_threshold": 3}, "gta", 1),
        ({"greedy_ties": "worst", "trap_threshold": 3.5}, "gta", None),
        ({"critical_threshold": 1}, "cpq", 0),
        (
            {"scores": "outcome", "temperature": 1},
            "gvd",
            np.subtract(*shares([-1, -1, 0, 1, 0, -1, -1], 1)[[1, 3]]),
        ),
    ],
)
def test_settings_change_what_they_name(settings, name, expected):
    assert measure(FOUR, [(EMPTY, 1)], **settings)[name] == pytest.approx(expected)


def test_tied_best_moves_all_agree_with_the_solver_and_are_not_critical():
    two_wins = drawn(". . . . . . .\n" * 4 + ". . O O O . .\n. . X X X . .")
    decisions = [(two_wins, 1), (two_wins, 5)]
    assert [measure(FOUR, decisions)[name] for name in ("ear", "cpq")] == [1, None]
    assert measure(FOUR, decisions, best_ties="central")["ear"] == 0.5
    assert measure(FOUR, decisions, critical_ties=True, critical_threshold=1)["cpq"] == 1


def test_a_forced_block_is_critical_and_is_the_greedy_move():
    result = review(FOUR, [(MUST_BLOCK, 0), (MUST_BLOCK, 3), (MUST_BLOCK, 3), (EMPTY, 3)])
    assert [move.greedy for move in result.moves] == [0, 0, 0, 3]
    assert (result.metrics["cpq"], result.counts["cpq"], result.counts["ear"]) == (1 / 3, 3, 4)


def test_oci_covers_the_first_four_moves():
    decisions = random_positions(FOUR, 1)
    centrality = [1 - abs(column - 3) / 3 for _, column in decisions]
    assert len(decisions) > 4
    assert measure(FOUR, decisions)["oci"] == pytest.approx(np.mean(centrality[:4]))
    assert measure(FOUR, decisions, opening_moves=2)["oci"] == pytest.approx(np.mean(centrality[:2]))


def test_othello_by_hand():
    # r4c2 flips two discs and the others one, and it is also the best move by a clear 15.
    assert action_values(OTHELLO, TWO_FLIPS) == {2: 0, 4: -22, 26: 15, 28: -60}
    result = review(OTHELLO, [(TWO_FLIPS, action) for action in (2, 26, 28)])
    assert {move.greedy for move in result.moves} == {26}
    assert [move.metrics["cpq"] for move in result.moves] == [0, 1, 0]
    assert (result.metrics["gta"], result.counts["gta"]) == (None, 0)


def test_a_trap_is_avoided_only_by_doing_better_than_the_greedy_move():
    board = drawn(". . . . . .\n. O . . . .\n. . X O O .\n. . O . . .\n. . . . . .\n. . . . . .")
    corner_only = {"depth": 1, "mobility_weight": 0, "weights": np.diag([5, 0, 0, 0, 0, 0])}
    result = review(OTHELLO, [(board, action) for action in (0, 17, 26)], **corner_only)
    # Two discs tempt at r2c5. The corner is better by just the threshold, and r4c2 is no better.
    assert [(move.greedy, move.metrics["gta"]) for move in result.moves] == [(17, 1), (17, 0), (17, 0)]


def test_mci_is_the_lead_in_legal_moves_after_the_move():
    board = drawn("X O . . . .\n. . . . . .\nX O . . . .\n. . . . . .\nX O . . . .\nO X . . . .")
    # After r0c2, X can play r2c2, r3c1 and r4c2, and O can play r3c0 and r5c2.
    assert measure(OTHELLO, [(board, 2)])["mci"] == 1
    board[5, :2] = 0
    assert measure(OTHELLO, [(board, 2)])["mci"] == 2


def test_equal_values_give_a_gvd_of_zero():
    start = drawn(". . . . . .\n" * 2 + ". . O X . .\n. . X O . .\n" + ". . . . . .\n" * 2)
    assert measure(OTHELLO, [(start, 8)]) == {"gvd": 0, "gta": None, "regret": None, "mci": 0, "cpq": None}


@pytest.mark.parametrize(
    ("env_id", "names"), [(FOUR, "ear cpq oci"), (OTHELLO, "mci cpq"), (CAT, "epd epc car")]
)
def test_with_no_moves_every_metric_is_none(env_id, names):
    assert measure(env_id, []) == dict.fromkeys(["gvd", "gta", "regret", *names.split()])


def test_illegal_and_fallback_moves_have_the_worst_regret_and_are_otherwise_left_out():
    result = review(
        OTHELLO, [(TWO_FLIPS, 0), (TWO_FLIPS, None), (TWO_FLIPS, 4), (TWO_FLIPS, -1), (TWO_FLIPS, 99)]
    )
    legal = measure(OTHELLO, [(TWO_FLIPS, 4)])
    assert result.metrics == legal | {"regret": pytest.approx((legal["regret"] + 4) / 5)}
    assert (result.illegal_moves, result.fallbacks, result.counts["gvd"]) == (3, 1, 1)


def test_a_finished_game_has_no_values():
    won = MUST_BLOCK.copy()
    won[2, 0] = -1
    assert action_values(FOUR, won) == action_values(FOUR, -won) == {}
    assert action_values(OTHELLO, np.ones((6, 6))) == {}
    assert action_values(CAT, np.diag([2, 0, 0, 0, 0])) == {}


@pytest.mark.parametrize(
    ("env_id", "flip", "settings"),
    [
        (FOUR, np.fliplr, {}),
        (OTHELLO, np.fliplr, {}),
        (OTHELLO, np.transpose, {}),
        (CAT, np.flipud, {}),
        (CAT, np.fliplr, {"shifted": "even"}),
    ],
)
def test_a_mirrored_game_measures_the_same(env_id, flip, settings):
    decisions = random_positions(env_id, 4)
    shape = (1, 7) if env_id == FOUR else decisions[0][0].shape
    image = flip(np.arange(math.prod(shape)).reshape(shape)).ravel().tolist()
    mirrored = review(env_id, [(flip(board), image[action]) for board, action in decisions], **settings)
    for move, twin in zip(review(env_id, decisions).moves, mirrored.moves, strict=True):
        assert twin.values == {image[action]: value for action, value in move.values.items()}
        assert twin.metrics == pytest.approx(move.metrics)


@pytest.mark.parametrize(
    ("env_id", "board", "message"),
    [
        (FOUR, EMPTY.T, r"shape \(6, 7\)"),
        (FOUR, EMPTY + 2, "must be among"),
        (FOUR, EMPTY + 0.5, "must be among"),
        (FOUR, MUST_BLOCK[::-1], "Row 0 must be the top"),
        (FOUR, np.minimum(MUST_BLOCK, 0), "cannot be 1's turn"),
        (OTHELLO, "board", "shape"),
        (CAT, np.zeros((11, 11)), "0 cats"),
        (CAT, np.zeros((11, 10)), "square"),
        (CAT, np.zeros((500, 500)), "the most is 31"),
        ("Chess-v0", EMPTY, "Choose from: FourInARow-v0"),
    ],
)
def test_a_bad_board_is_refused(env_id, board, message):
    with pytest.raises(ValueError, match=message):
        action_values(env_id, board)


def test_a_bad_decision_or_setting_is_named():
    with pytest.raises(ValueError, match=r"decisions\[1\].*pair"):
        measure(FOUR, [(EMPTY, 0), (EMPTY, 1.5)])
    with pytest.raises(ValueError, match="no setting 'depth'"):
        measure(FOUR, [], depth=3)
    with pytest.raises(ValueError, match="6 rows of 6"):
        measure(OTHELLO, [], weights=[[1]])
    with pytest.raises(AttributeError):
        game_envs.solve  # noqa: B018
