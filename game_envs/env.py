"""The Gymnasium adapter for one game at a time."""

import operator
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from game_envs.board import FORFEITED, PLAYER, REWARDS, WON, Board, score_of
from game_envs.catalog import evaluator_class, game_class
from game_envs.evaluator import Evaluator
from game_envs.game import Game, Match, match_of
from game_envs.rng import rng_from
from game_envs.simulator import Simulator, simulator_of

METADATA = {"render_modes": ["ansi", "rgb_array"], "render_fps": 2}
_NOT_STARTED = 0


class BoardGameEnv(gym.Env[Board, int]):
    """A board game, such as Four in a Row, Othello6 or CircleCat, against its own opponent.

    ## Observation
    The board as `int8`, row 0 on top: 1 for the player's discs and -1 for the opponent's, whoever started.
    In CircleCat, 1 is a wall and 2 is the cat.

    ## Action
    A column in Four in a Row, and otherwise a cell as row * width + column. A step is the player's move
    and the reply. `action_masks()` and `info["action_mask"]` give the legal moves.

    ## Reward and end
    1, 0 or -1 when the game ends, and 0 before. An illegal move ends the game at -1.

    ## Arguments
    - `opponent`: `random`, `greedy` or `search`; also `perfect` in Four in a Row, `lookahead` in CircleCat.
    - `first`: whether the player starts.
    - `size`, `walls`, `cat`, `shifted`: CircleCat's board.
    """

    metadata = METADATA

    def __init__(self, game: str, *, render_mode: str | None = None, **settings: Any) -> None:
        self.render_mode = checked_render_mode(render_mode)
        self._id = game
        self._game = game_class(game).of(settings)
        self.observation_space, self.action_space = spaces_of(self._game)
        self.action_names = self._game.action_names
        self.rules = self._game.explanation
        self._board = np.zeros(self._game.shape, np.int8)
        self._mask = np.zeros(len(self.action_names), np.int8)
        self._status, self._reply = _NOT_STARTED, -1
        self._rng_source: np.random.Generator | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Board, dict[str, Any]]:
        super().reset(seed=seed)
        if options:
            raise ValueError(f"There are no reset options, but got {options!r:.80}. Give settings to make.")
        if self._rng_source is not self.np_random:  # Otherwise the RNG goes on from the last game.
            self._rng, self._rng_source = rng_from(self.np_random), self.np_random
        self._status, self._reply = self._match.start(self._board, self._mask, self._rng)
        return self._board.copy(), self._info()

    def step(self, action: int) -> tuple[Board, float, bool, bool, dict[str, Any]]:
        if self._status != PLAYER:
            raise gym.error.ResetNeeded("No game is under way. Call reset() to start one.")
        status, self._reply = self._match.turn(self._board, self._mask, self._rng, self._checked(action))
        self._status = status
        return self._board.copy(), REWARDS[status], status != PLAYER, False, self._info()

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are legal now, under the name that MaskablePPO looks for."""
        return self._mask.astype(np.bool_)

    def describe(self, observation: Board) -> str:
        """Put an observation into words, for a language agent."""
        return self._game.describe(np.asarray(observation))

    def draw(self, observation: Board) -> NDArray[np.uint8]:
        """Paint an observation, for an agent that looks at pictures."""
        return self._game.draw(np.asarray(observation), -1)

    @property
    def board_simulator(self) -> Simulator:
        """The rules alone, which any agent may use to look ahead."""
        return simulator_of(self._game)

    def oracle_action(self) -> int:
        """A move with no regret. It is privileged: not for agents.

        After the end it is 0, since a vector env takes one more action on which to reset.
        """
        return self._evaluator.best_action(self._board) if self._status == PLAYER else 0

    def greedy_action(self) -> int:
        """The baseline of GVD and GTA. It is privileged too, because the evaluator breaks its ties."""
        return self._evaluator.greedy_action(self._board) if self._status == PLAYER else 0

    @property
    def metric_settings(self) -> dict[str, Any]:
        """The keywords that `measure` must be given for this environment's boards."""
        return self._game.model_dump(include=set(evaluator_class(self._id).model_fields))

    def render(self) -> Any:
        if self._status == _NOT_STARTED:
            raise gym.error.ResetNeeded("No game has started. Call reset() first.")
        return render(self._game, self.render_mode, self._board, self._reply)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_match"}

    @cached_property
    def _match(self) -> Match:
        return match_of(self._game)

    @cached_property
    def _evaluator(self) -> Evaluator:
        return evaluator_class(self._id).of(self.metric_settings)

    def _checked(self, action: Any) -> int:
        try:
            move = operator.index(action)
        except TypeError:
            move = _only_integer_in(action)
        if not 0 <= move < len(self._mask):
            raise ValueError(
                f"An action is one whole number from 0 to {len(self._mask) - 1}, but got {action!r:.80}."
            )
        return move

    def _info(self) -> dict[str, Any]:
        return {
            "action_mask": self._mask.copy(),
            "success": self._status == WON,
            "score": score_of(REWARDS[self._status]),
            "illegal_move": self._status == FORFEITED,
        }


def spaces_of(game: Game) -> tuple[gym.Space[Board], gym.Space[Any]]:
    cells = spaces.Box(min(game.symbols), max(game.symbols), game.shape, np.int8)
    return cells, spaces.Discrete(len(game.action_names))


def checked_render_mode(mode: str | None) -> str | None:
    if mode not in (None, "ansi", "rgb_array"):
        raise ValueError(f"render_mode={mode!r} cannot be used. Choose 'ansi', 'rgb_array' or None.")
    return mode


def render(game: Game, mode: str | None, board: Board, reply: int) -> Any:
    if mode == "rgb_array":
        return game.draw(board, reply)
    return game.describe(board) + "\n" if mode == "ansi" else None


def _only_integer_in(action: Any) -> int:
    """Unwrap a batch of one, as some trainers send. Anything else becomes -1, which is no action."""
    try:
        return operator.index(np.asarray(action).item())
    except (TypeError, ValueError):
        return -1
