import numpy as np
import pytest
import textarena

import game_envs
from game_envs.board import DRAWN, LOST, OPPONENT, PLAYER, WON
from game_envs.othello import rules
from game_envs.othello.game import Othello

from .games import OTHELLO, drawn, random_positions

TOP = [[100, -20, 10, 10, -20, 100], [-20, -50, -2, -2, -50, -20], [10, -2, 1, 1, -2, 10]]


def legal(board, side):
    mask = np.zeros(36, np.int8)
    rules.mark_legal(board, side, mask)
    return np.flatnonzero(mask).tolist()


def child(board, side, cell):
    board = board.copy()
    rules.play(board, side, cell)
    return board


def test_the_rules_agree_with_text_arena():
    rng, outcomes, passes = np.random.default_rng(0), set(), 0
    for _ in range(300):
        peer, board, status, over = textarena.make("Othello-v0-small-raw"), Othello().opening(), PLAYER, False
        peer.reset(num_players=2)
        while not over:
            moves = [6 * row + column for row, column in peer.state.game_state["valid_moves"]]
            side = (PLAYER, OPPONENT)[peer.state.current_player_id]
            assert (status, legal(board, side)) == (side if moves else -side, moves)
            if moves:
                move = int(rng.choice(moves))
                status = rules.play(board, side, move)
            over, _ = peer.step(str(list(divmod(move, 6))) if moves else "pass")
            passes += not moves
            assert np.array_equal(np.array(["", "B", "W"])[board], peer.board)
        assert status == {1: WON, 0: DRAWN, -1: LOST}[peer.state.rewards[0]]
        outcomes.add(status)
    assert outcomes == {WON, DRAWN, LOST}
    assert passes > 100


def test_perft():
    def count(board, side, depth, totals):
        moves = legal(board, side)
        totals[depth] += len(moves) or 1  # A forced pass is a ply.
        if depth + 1 < len(totals):
            for after in [child(board, side, move) for move in moves] or [board]:
                count(after, -side, depth + 1, totals)
        return totals

    assert count(Othello().opening(), PLAYER, 0, [0] * 9) == [
        4,
        12,
        56,
        244,
        1364,
        7604,
        47740,
        308716,
        2114912,
    ]


def test_the_first_mover_starts_on_the_same_cells_in_either_seat():
    for first, mover in ((True, PLAYER), (False, OPPONENT)):
        assert np.argwhere(Othello(first=first).opening() == mover).tolist() == [[2, 3], [3, 2]]


def test_the_game_ends_when_neither_side_can_move_though_cells_are_empty():
    board = drawn("X O . . . .\n" + ". . . . . .\n" * 4 + ". . . O O O")
    assert rules.play(board, PLAYER, 2) == DRAWN


def minimax(board, side, depth, weights, mobility=5, disc=3, endgame=10, win=10000, pass_plies=1):
    def search(board, side, depth):
        own, other, lead = legal(board, PLAYER), legal(board, OPPONENT), int(board.sum())
        if not own and not other:
            return win * np.sign(lead) + lead
        if depth == 0:
            late = np.sum(board == 0) < endgame
            return np.sum(board * weights) + mobility * (len(own) - len(other)) + disc * lead * late
        if not legal(board, side):
            return search(board, -side, depth - pass_plies)
        values = [search(child(board, side, move), -side, depth - 1) for move in legal(board, side)]
        return max(values) if side == PLAYER else min(values)

    return {move: search(child(board, side, move), -side, depth - 1) for move in legal(board, side)}


@pytest.mark.slow
def test_values_are_those_of_plain_minimax_to_depth_five():
    for board, _ in random_positions(OTHELLO, 2):
        assert game_envs.action_values(OTHELLO, board) == minimax(board, PLAYER, 5, np.array(TOP + TOP[::-1]))


def test_every_term_of_the_search_is_a_setting():
    weights = np.arange(36).reshape(6, 6) / 4
    settings = {"mobility_weight": 2, "disc_weight": 7, "endgame_empties": 15, "win_value": 500}
    for board, _ in random_positions(OTHELLO, 12):
        values = game_envs.action_values(
            OTHELLO, board, depth=3, weights=weights, pass_uses_ply=False, **settings
        )
        assert values == pytest.approx(minimax(board, PLAYER, 3, weights, *settings.values(), pass_plies=0))
