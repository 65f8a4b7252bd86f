"""The paper's filters for incomplete play."""

FEWEST_GAMES = 11
"""That a participant must finish. With fewer, the three stages would overlap."""
_FEWEST_MOVES = {"Othello6-v0": 5}


def is_abandoned(env_id: str, moves: int) -> bool:
    """Whether an unfinished game, with so many moves by the player, stays off the curves."""
    return moves < _FEWEST_MOVES.get(env_id, 0)
