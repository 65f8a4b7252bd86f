from functools import cache

import gymnasium as gym
import numpy as np
import pyspiel
import pytest

import game_envs
from game_envs.board import DRAWN, LOST, OPPONENT, PLAYER, WON
from game_envs.four_in_a_row import rules, solver

from .games import FOUR, drawn, random_steps

CONNECT_FOUR = pyspiel.load_game("connect_four")


def board_of(state, player=0):
    marks = np.array([list(row) for row in str(state).split()])
    return ((marks == "xo"[player]).astype(np.int8) - (marks == "ox"[player])).astype(np.int8)


def legal(board):
    mask = np.zeros(7, np.int8)
    rules.mark_legal(board, PLAYER, mask)
    return np.flatnonzero(mask).tolist()


def drawn_out_move(state, rng):
    """Avoid winning if possible, so that the board fills up."""
    quiet = [move for move in state.legal_actions() if state.child(move).returns() == [0, 0]]
    return int(rng.choice(quiet or state.legal_actions()))


@pytest.mark.parametrize("drawn_out", [False, True])
def test_the_rules_agree_with_open_spiel(drawn_out):
    rng, outcomes = np.random.default_rng(0), set()
    for _ in range(500):
        state, board, status = CONNECT_FOUR.new_initial_state(), np.zeros((6, 7), np.int8), PLAYER
        while not state.is_terminal():
            assert (status, legal(board)) == (
                (PLAYER, OPPONENT)[state.current_player()],
                state.legal_actions(),
            )
            move = drawn_out_move(state, rng) if drawn_out else int(rng.choice(state.legal_actions()))
            state.apply_action(move)
            status = rules.play(board, status, move)
            assert np.array_equal(board, board_of(state))
        assert status == {1: WON, 0: DRAWN, -1: LOST}[state.returns()[0]]
        outcomes.add(status)
    assert outcomes >= ({WON, DRAWN, LOST} if drawn_out else {WON, LOST})


@pytest.mark.parametrize("first", [True, False])
def test_the_env_agrees_with_open_spiel_from_either_seat(first):
    env, seat = gym.make(FOUR, opponent="random", first=first), int(not first)

    def follow(state, board):
        for column in np.flatnonzero((board != board_of(state, seat)).any(axis=0)):
            state.apply_action(column)
        assert np.array_equal(board, board_of(state, seat))

    for seed in range(100):
        state = CONNECT_FOUR.new_initial_state()
        for before, action, (after, reward, over, _, _) in random_steps(env, seed):
            follow(state, before)
            state.apply_action(action)
            follow(state, after)
            assert (over, reward) == (state.is_terminal(), state.returns()[seat])


def test_the_numbers_of_distinct_positions_are_the_published_ones():
    positions, side = {bytes(42)}, PLAYER
    for expected in (7, 49, 238, 1120, 4263, 16422, 54859, 184275):  # OEIS A212693
        boards, positions = [np.frombuffer(cells, np.int8).reshape(6, 7) for cells in positions], set()
        ended = set()
        for board in map(np.copy, boards):
            for column in legal(board):
                child = board.copy()
                (positions if rules.play(child, side, column) == -side else ended).add(child.tobytes())
        assert len(positions | ended) == expected
        side = -side


def test_a_win_with_the_last_disc_is_no_draw():
    board = drawn("""
        X X X . O X O
        O O X O X O X
        X X O X O X O
        O O X O O O X
        X X O X X X O
        O O X O O O X
    """)
    assert rules.play(board.copy(), PLAYER, 3) == WON
    assert rules.play(board.copy(), OPPONENT, 3) == DRAWN


def test_the_empty_board_has_its_known_values():
    assert game_envs.action_values(FOUR, np.zeros((6, 7))) == dict(enumerate([-2, -1, 0, 1, 0, -1, -2]))


def test_the_solver_agrees_with_exhaustive_search_in_open_spiel():
    states = {}

    def value(state, move):
        child = state.child(move)
        if child.is_terminal():
            return (43 - state.move_number()) // 2 if any(child.returns()) else 0
        states[str(child)] = child
        return -score(str(child))

    @cache
    def score(key):
        return max(value(states[key], move) for move in states[key].legal_actions())

    rng, signs = np.random.default_rng(1), set()
    for game in range(150):
        state = CONNECT_FOUR.new_initial_state()
        while state.move_number() < 30 + game % 12 and not state.is_terminal():
            state.apply_action(drawn_out_move(state, rng))
        if not state.is_terminal():
            expected = {move: value(state, move) for move in state.legal_actions()}
            assert game_envs.action_values(FOUR, board_of(state, state.current_player())) == expected
            signs |= set(np.sign(list(expected.values())))
    assert signs == {-1, 0, 1}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["L3_R1", "L2_R1", "L2_R2", "L1_R1", "L1_R2", "L1_R3"])
def test_the_solver_scores_pascal_pons_test_sets(reference_data, name):
    lines = (reference_data / "pons" / f"Test_{name}").read_text().splitlines()
    assert len(lines) == 1000
    for moves, expected in map(str.split, lines):
        board, side = np.zeros((6, 7), np.int8), PLAYER
        for column in moves:
            side = rules.play(board, side, int(column) - 1)
        assert solver.score(board, side) == int(expected), moves
