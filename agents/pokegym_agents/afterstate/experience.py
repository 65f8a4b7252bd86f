"""A finished game as it is stored, and the examples that it gives to learn from."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field, NonNegativeInt, model_validator
from scipy import sparse

from _pokegym.validation import StrictModel
from pokegym_agents.afterstate.features import Features, Floats
from pokegym_agents.episode import Episode
from pokegym_agents.simulator import NOBODY, OPPONENT, PLAYER, Boards, Successors


class Game(StrictModel):
    """The board before each of the player's moves and after the last, those moves, and the reward."""

    boards: list[list[list[int]]]
    moves: list[NonNegativeInt]
    reward: Annotated[float, Field(ge=-1, le=1)]

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        if len(self.boards) != len(self.moves) + 1:
            raise ValueError("A game has one more board than it has moves.")
        return self

    @classmethod
    def of(cls, episode: Episode) -> Self:
        boards = [*(step.observation for step in episode.steps), episode.final_observation]
        return cls(
            boards=np.array(boards).tolist(),
            moves=[int(step.action) for step in episode.steps],
            reward=sum(step.reward for step in episode.steps),
        )


class Examples(NamedTuple):
    """What one game shows."""

    afterstates: Floats
    """The features of the position after each of the player's moves, unless that ended the game."""
    reward: float
    options: sparse.csr_array
    """The features of each reply that the opponent had, less those of the one that it chose."""
    option_counts: Sequence[int]
    """How many of those rows belong to each choice."""


def examples_in(game: Game, features: Features) -> Examples:
    simulator, boards = features.simulator, np.array(game.boards)
    played = np.array(game.moves)[:, None] == np.arange(simulator.action_count)
    after = simulator.successors(boards[:-1], PLAYER, played)
    replies = simulator.successors(after.boards, np.where(after.sides == OPPONENT, OPPONENT, NOBODY))
    options, counts = _choices(replies, boards[1:][after.parents], features)
    return Examples(features.of(after.boards[after.sides != NOBODY], PLAYER), game.reward, options, counts)


def _choices(replies: Successors, seen: Boards, features: Features) -> tuple[sparse.csr_array, list[int]]:
    """Tell which reply led to each board that was `seen` next. None did if the opponent moved twice.

    Replies that end the game are left out, since the rules say what they are worth.
    """
    goes_on = replies.sides != NOBODY
    parents, boards = replies.parents[goes_on], replies.boards[goes_on]
    rows = features.of(boards, OPPONENT)
    chosen = np.flatnonzero((boards == seen[parents]).all(axis=(1, 2)))
    choices = [rows[parents == parents[row]] - rows[row] for row in chosen]
    return sparse.csr_array(np.vstack([rows[:0], *choices])), [len(each) for each in choices]
