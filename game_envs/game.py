"""What a board game must supply, and how it is joined to its opponent."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pydantic

from _pokegym.validation import StrictModel
from game_envs.board import FORFEITED, OPPONENT, PLAYER, Board, Image, Mask
from game_envs.kernel import composed, kernel
from game_envs.rng import Rng

Opponent = Callable[[Board, Rng], int]
"""Chooses the opponent's move. It is asked only when there is one, and leaves the board as it was."""
Outcome = tuple[int, int]
"""How the game stands, and the opponent's latest move or -1."""


class Settings(StrictModel):
    """A hashable set of keywords, whose errors are worded for a caller of `gym.make` or `measure`."""

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        """Check a user's keywords, or raise a ValueError that says what would be accepted."""
        try:
            return cls(**keywords)
        except pydantic.ValidationError as error:
            fault = error.errors()[0]
        if not fault["loc"]:  # From a check of several settings together, which words its own message.
            raise ValueError(fault["msg"].removeprefix("Value error, "))
        name = str(fault["loc"][0])
        if name not in cls.model_fields:
            raise ValueError(f"There is no setting {name!r}. Choose from: {', '.join(cls.model_fields)}.")
        remedy = cls.model_fields[name].description or fault["msg"].replace("Input", "It")
        raise ValueError(f"{name}={keywords[name]!r:.80} cannot be used. {remedy}.")


@kernel
def _leave_as_it_is(board: Board, rng: Rng) -> None:
    pass


class Rules(NamedTuple):
    """A game as functions or kernels that work in place. A move is a column, or row * width + column."""

    mark_legal: Callable[[Board, int, Mask], None]
    """Fills the mask with a side's legal moves."""
    play: Callable[[Board, int, int], int]
    """Plays a side's legal move, and returns the side to move next, or WON, DRAWN or LOST for the player."""
    scatter: Callable[[Board, Rng], None] = _leave_as_it_is
    """Adds to the opening board whatever is random in it."""


class Game(Settings):
    """One game with its settings. The fields are the keywords of `gym.make`."""

    opponent: str = pydantic.Field("default", pattern="^default$", description="This game has one opponent")
    first: bool = True

    symbols: ClassVar[Mapping[int, str]]
    """How each value that a cell can have is written."""
    unique_pieces: ClassVar[tuple[int, ...]] = ()
    """The values that exactly one cell of every board has, on which the rules may rely."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @property
    @abstractmethod
    def explanation(self) -> str:
        """The rules and the notation in words, with no hint of strategy."""

    @abstractmethod
    def opening(self) -> Board:
        """The board before the first move, without its random parts."""

    @abstractmethod
    def rules(self) -> Rules: ...

    @abstractmethod
    def make_opponent(self) -> Opponent: ...

    def draw(self, board: Board, reply: int) -> Image:
        """Paint the board, by default as a grid of its symbols. `reply` is the opponent's last move or -1."""
        from game_envs.canvas import draw_grid

        return draw_grid([[self.symbols[cell] if cell else "" for cell in row] for row in board.tolist()])

    @property
    def action_names(self) -> tuple[str, ...]:
        return tuple(f"r{row}c{column}" for row, column in np.ndindex(self.shape))

    @property
    def moves_are_columns(self) -> bool:
        """Whether a move names a column that a piece falls down, and not a cell."""
        return len(self.action_names) < self.shape[0] * self.shape[1]

    def describe(self, board: Board) -> str:
        """Write the board as text, with the numbers that the action names use."""
        header = "   " + "".join(f"c{column}".rjust(3) for column in range(self.shape[1]))
        rows = [
            f"r{number} " + "".join(self.symbols[cell].rjust(3) for cell in row)
            for number, row in enumerate(board.tolist())
        ]
        return "\n".join([header, *rows])


class Match(NamedTuple):
    """A game joined to its opponent.

    Both functions work in place, and play on until the player is to move or the game is over.
    """

    start: Callable[[Board, Mask, Rng], Outcome]
    turn: Callable[[Board, Mask, Rng, int], Outcome]
    rules: Rules
    """The rules behind both functions. A second call of `Game.rules` might compile them anew."""


@lru_cache(maxsize=64)
def match_of(game: Game) -> Match:
    """Join a game's kernels, so that a whole step costs Python one call."""
    mark_legal, play, scatter = rules = game.rules()
    choose = game.make_opponent()
    opening, opener = game.opening(), PLAYER if game.first else OPPONENT

    def answer(board: Board, mask: Mask, rng: Rng, status: int) -> Outcome:
        reply = -1
        while status == OPPONENT:  # More than once when the player has to pass.
            reply = choose(board, rng)
            status = play(board, OPPONENT, reply)
        if status == PLAYER:
            mark_legal(board, PLAYER, mask)
        else:
            mask.fill(0)
        return status, reply

    answer = composed(answer, choose, *rules)

    def start(board: Board, mask: Mask, rng: Rng) -> Outcome:
        _copy(opening, board)
        scatter(board, rng)
        return answer(board, mask, rng, opener)

    def turn(board: Board, mask: Mask, rng: Rng, action: int) -> Outcome:
        return answer(board, mask, rng, play(board, PLAYER, action) if mask[action] else FORFEITED)

    return Match(composed(start, answer), composed(turn, answer), rules)


@kernel
def _copy(source: Board, target: Board) -> None:
    for cell in range(source.size):
        target.flat[cell] = source.flat[cell]
