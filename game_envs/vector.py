"""The Gymnasium adapter for many games at once."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from _pokegym.batches import Flags, Info, Seeds, checked_mode, final_entries, flagged, seeds_of, split_mask
from game_envs.board import FORFEITED, PLAYER, REWARDS, WON, Board, Mask, score_of
from game_envs.catalog import game_class
from game_envs.env import METADATA, checked_render_mode, render, spaces_of
from game_envs.game import Game, match_of
from game_envs.kernel import composed
from game_envs.rng import Rng, rng_from

Numbers = NDArray[np.int64]

_START, _WAIT = -1, -2
"""Orders that a game in the batch can be given in place of a move."""
_REWARDS = np.array([REWARDS.get(status, 0.0) for status in range(max(REWARDS) + 1)])


class BoardGameVectorEnv(VectorEnv[Board, Numbers, NDArray[Any]]):
    """Plays a batch of games in one compiled loop.

    It takes the keywords of the single environment, and `autoreset_mode`. For the same seeds and actions it
    returns just what Gymnasium's `SyncVectorEnv` would.
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        if num_envs < 1:
            raise ValueError(f"num_envs must be at least 1, but got {num_envs!r}.")
        self.num_envs = num_envs
        self.render_mode = checked_render_mode(render_mode)
        self.autoreset_mode = checked_mode(autoreset_mode)
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        self._game = game_class(game).of(settings)
        self.single_observation_space, self.single_action_space = spaces_of(self._game)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

        self._boards = np.zeros((num_envs, *self._game.shape), np.int8)
        self._masks = np.zeros((num_envs, len(self._game.action_names)), np.int8)
        self._rng = np.random.default_rng().integers(2**64, size=(num_envs, 1), dtype=np.uint64)
        self._statuses, self._replies = np.zeros((2, num_envs), np.int64)
        self._started = False

    def reset(self, *, seed: Seeds = None, options: Info | None = None) -> tuple[Board, Info]:
        """Start every game, or those in `options["reset_mask"]`. Game i is seeded with `seed + i`."""
        chosen, others = split_mask(options, self.num_envs)
        if others:
            raise ValueError(f"The only option is 'reset_mask', but got {options!r:.80}.")
        for number, own_seed in enumerate(seeds_of(seed, self.num_envs)):
            if own_seed is not None and chosen[number]:
                self._rng[number] = rng_from(seeding.np_random(own_seed)[0])
        self._obey(np.where(chosen, _START, _WAIT))
        self._started = True
        return self._boards.copy(), self._info(chosen)

    def step(self, actions: Numbers) -> tuple[Board, NDArray[np.float64], Flags, Flags, Info]:
        over = self._statuses != PLAYER
        if not self._started or (self.autoreset_mode == AutoresetMode.DISABLED and over.any()):
            raise gym.error.ResetNeeded(f"No game is under way in env {over.argmax()}. Call reset() first.")
        self._obey(np.where(over, _START, self._checked(actions, ~over)))
        rewards, ended = _REWARDS[self._statuses], self._statuses != PLAYER
        final = self._restart(ended) if self.autoreset_mode == AutoresetMode.SAME_STEP else {}
        info = self._info(np.ones_like(ended)) | final
        return self._boards.copy(), rewards, ended, np.zeros_like(ended), info

    def action_masks(self) -> Flags:
        """Which actions are legal now, with a row for each game."""
        return self._masks.astype(np.bool_)

    def render(self) -> tuple[Any, ...]:
        if not self._started:
            raise gym.error.ResetNeeded("No game has started. Call reset() first.")
        views = zip(self._boards, self._replies.tolist(), strict=True)
        return tuple(render(self._game, self.render_mode, board, reply) for board, reply in views)

    def _obey(self, orders: Numbers) -> None:
        _batch_of(self._game)(self._boards, self._masks, self._rng, orders, self._statuses, self._replies)

    def _restart(self, ended: Flags) -> Info:
        """Start the ended games again, and return how they ended."""
        if not ended.any():
            return {}
        final = final_entries(list(self._boards[ended]), self._info(ended), ended)
        self._obey(np.where(ended, _START, _WAIT))
        return final

    def _info(self, reported: Flags) -> Info:
        info = {
            "action_mask": self._masks.copy(),
            "success": self._statuses == WON,
            "score": score_of(_REWARDS[self._statuses]),
            "illegal_move": self._statuses == FORFEITED,
        }
        return flagged(info, reported)

    def _checked(self, actions: Any, played: Flags) -> Numbers:
        moves, count = np.asarray(actions), self._masks.shape[1]
        fits = moves.shape == (self.num_envs,) and moves.dtype.kind in "iu"
        if not fits or (((moves < 0) | (moves >= count)) & played).any():
            raise ValueError(
                f"Give {self.num_envs} whole numbers from 0 to {count - 1}, but got {actions!r:.80}."
            )
        return moves.astype(np.int64, copy=False)


@lru_cache(maxsize=64)
def _batch_of(game: Game) -> Callable[[Board, Mask, Rng, Numbers, Numbers, Numbers], None]:
    start, turn, _ = match_of(game)

    def obey(
        boards: Board, masks: Mask, rng: Rng, orders: Numbers, statuses: Numbers, replies: Numbers
    ) -> None:
        for i, order in enumerate(orders):
            if order == _START:
                statuses[i], replies[i] = start(boards[i], masks[i], rng[i])
            elif order != _WAIT:
                statuses[i], replies[i] = turn(boards[i], masks[i], rng[i], order)

    return composed(obey, start, turn)
