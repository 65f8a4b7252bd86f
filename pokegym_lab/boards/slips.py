"""Mistakes that need no search to see."""

import numpy as np

from game_envs.board import LOST, OPPONENT, PLAYER, WON, Board
from game_envs.evaluator import Evaluator
from game_envs.game import Game, Rules
from game_envs.match import match_of
from game_envs.metrics import Move


def slips(game: Game, evaluator: Evaluator, board: Board, move: Move) -> list[str]:
    """Return a move's failure labels. An illegal move or a fallback has none of these."""
    if move.action is None or move.greedy is None or move.action not in move.values:
        return []
    rules, legal = match_of(game).rules, list(move.values)
    wins = [action for action in legal if rules.play(board.copy(), PLAYER, action) == WON]
    is_greedy = evaluator.appeal(board, move.action) == evaluator.appeal(board, move.greedy)
    found = {
        "missed_win": bool(wins) and move.action not in wins,
        "missed_block": not wins and _leaves_a_threat(rules, board, move.action, legal),
        "greedy_trap": is_greedy and move.metrics["gta"] == 0,
    }
    return [label for label, applies in found.items() if applies]


def _leaves_a_threat(rules: Rules, board: Board, action: int, legal: list[int]) -> bool:
    """Whether the opponent was one move from winning, and still is, though another move would have helped."""

    def is_fatal(each: int) -> bool:
        after = board.copy()
        return rules.play(after, PLAYER, each) == OPPONENT and _opponent_can_win(rules, after)

    return _opponent_can_win(rules, board) and is_fatal(action) and not all(map(is_fatal, legal))


def _opponent_can_win(rules: Rules, board: Board) -> bool:
    mask = np.zeros(board.size, np.int8)
    rules.mark_legal(board, OPPONENT, mask)
    return any(rules.play(board.copy(), OPPONENT, reply) == LOST for reply in np.flatnonzero(mask).tolist())
