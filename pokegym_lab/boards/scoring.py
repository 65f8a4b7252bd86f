"""A game's move quality as cells for a table."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

import game_envs
from game_envs.board import Board
from game_envs.catalog import evaluator_class
from game_envs.game import Game
from game_envs.metrics import Decision, Review, metric_names
from pokegym_agents import Step
from pokegym_agents.agent import Env
from pokegym_agents.agent_env import Transition
from pokegym_lab.boards.look import game_of
from pokegym_lab.boards.slips import slips
from pokegym_lab.stored.records import Cells, EpisodeRecord
from pokegym_lab.stored.traces import Position


def metrics_of(env_id: str) -> tuple[str, ...]:
    return metric_names(evaluator_class(env_id))


def game_cells(review: Review) -> Cells:
    """Each metric, and then each one's denominator."""
    return {**review.metrics, **{f"{name}_n": count for name, count in review.counts.items()}}


def move_cells(review: Review) -> list[Cells]:
    return [
        {
            "move": number,
            "action": move.action,
            "greedy_action": move.greedy,
            "value": None if move.action is None else move.values.get(move.action),
            "greedy_value": None if move.greedy is None else move.values[move.greedy],
            "best_value": max(move.values.values(), default=None),
            **move.metrics,
        }
        for number, move in enumerate(review.moves, 1)
    ]


def with_quality(
    record: EpisodeRecord,
    env_id: str,
    game: Game,
    decisions: Sequence[Decision],
    last_board: Board,
    settings: Mapping[str, Any],
) -> EpisodeRecord:
    """Return the record of a game with its metrics, its moves' values and its positions."""
    judge = evaluator_class(env_id)
    settings = {**settings, **game.model_dump(include=set(judge.model_fields))}
    review, evaluator = game_envs.review(env_id, decisions, **settings), judge.of(settings)
    boards = [np.asarray(board, np.int8) for board, _ in decisions]
    positions = [
        Position(board=board.tolist(), values=dict(move.values), slips=slips(game, evaluator, board, move))
        for board, move in zip(boards, review.moves, strict=True)
    ]
    added = {
        "metrics": record.metrics | game_cells(review),
        "move_quality": move_cells(review),
        "positions": [*positions, Position(board=last_board.tolist())],
        "action_names": () if record.action_names == game.action_names else record.action_names,
    }
    return record.model_copy(update=added)


class MoveLog(gym.Wrapper[Any, Any, Any, Any]):
    """Keeps a board game's decisions, to be scored once the agent is done with the episode."""

    def __init__(self, env: Env, env_id: str, options: Mapping[str, Any]) -> None:
        super().__init__(env)
        self._id, self._game = env_id, game_of(env_id, options)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        observation, info = super().reset(seed=seed, options=options)
        self._decisions: list[Decision] = []
        self._settled = 0
        self._board = observation.copy()  # The agent is free to write on its own.
        return observation, info

    def step(self, action: Any) -> Transition:
        transition = super().step(action)
        self._decisions.append((self._board, np.asarray(action).item()))
        self._board = transition[0].copy()
        return transition

    def settle(self, step: Step) -> None:
        """Hear how the agent came by its latest moves. A fallback earns it no credit and no blame."""
        if step.fallback:
            self._decisions[self._settled :] = [
                (board, None) for board, _ in self._decisions[self._settled :]
            ]
        self._settled = len(self._decisions)

    def scored(self, record: EpisodeRecord, settings: Mapping[str, Any]) -> EpisodeRecord:
        """Return the record of the episode just played, with its move quality added."""
        return with_quality(record, self._id, self._game, self._decisions, self._board, settings)
