"""A participant's game, played again from its seed whenever it is needed. Nothing is kept in memory."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from game_envs.board import PLAYER, Board
from game_envs.env import BoardGameEnv
from game_envs.game import match_of
from pokegym_lab.families.boards.base import BoardGame, board_game
from pokegym_lab.families.boards.scoring import score_moves
from pokegym_lab.storage.records import EpisodeRecord, StepRecord, derive_seed
from pokegym_lab.storage.study_folder import Move, Participant, StudyRecord


@dataclass
class StudyGame:
    """One game of a participant, as far as it has been played."""

    family: BoardGame
    seed: int
    moves: list[Move]
    boards: list[Board]
    """The board before each move, and the latest."""
    info: dict[str, Any]

    @property
    def legal(self) -> list[int]:
        return list(map(int, np.flatnonzero(self.info["action_mask"])))

    @property
    def is_over(self) -> bool:
        return not self.legal

    @property
    def is_abandoned(self) -> bool:
        """Whether it is unfinished, and too short to count."""
        return not self.is_over and len(self.moves) < self.family.fewest_moves

    def before_reply(self) -> Board:
        """Return the board as the participant's latest move left it."""
        if not self.moves:
            return self.boards[0]
        board = self.boards[-2].copy()
        match_of(self.family.game).rules.play(board, PLAYER, self.moves[-1].action)
        return board

    def record(self) -> EpisodeRecord:
        """Return the game as an agent's would be stored. An unfinished one has no outcome."""
        actions = [move.action for move in self.moves]
        record = EpisodeRecord(
            phase="learn",
            seed=self.seed,
            success=self.info["success"] if self.is_over else None,
            score=self.info["score"] if self.is_over else np.nan,
            metrics={"illegal_move": self.info["illegal_move"]},
            usage={},
            lesson="",
            primitive_actions=actions,
            steps=[StepRecord(action=action) for action in actions],
            seconds=[move.seconds for move in self.moves],
        )
        decisions = list(zip(self.boards, actions, strict=False))
        return record.with_traces(
            **score_moves(record, self.family.env_id, self.family.game, decisions, self.boards[-1], {})
        )


def current_game(study: StudyRecord, participant: Participant) -> StudyGame | None:
    """Return the latest game that they have begun, or None before the first and after the last."""
    if participant.game is None or participant.game >= study.games:
        return None
    seed = derive_seed(study.seed, "", participant.number, "learn", participant.game)
    return play_moves(board_game(participant.env, study.options), seed, participant.moves)


def play_moves(family: BoardGame, seed: int, moves: list[Move]) -> StudyGame:
    env = BoardGameEnv(family.env_id, **family.options)
    board, info = env.reset(seed=seed)
    boards = [board]
    for move in moves:
        board, _, _, _, info = env.step(move.action)
        boards.append(board)
    return StudyGame(family, seed, moves, boards, info)
