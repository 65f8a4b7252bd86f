"""A participant's game, played again from its seed whenever it is needed. Nothing is kept in memory."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from game_envs.board import PLAYER, Board
from game_envs.env import BoardGameEnv
from game_envs.game import Game
from game_envs.match import match_of
from pokegym_lab.boards.look import game_of
from pokegym_lab.boards.scoring import with_quality
from pokegym_lab.seeds import derive_seed
from pokegym_lab.stored.records import EpisodeRecord, StepRecord
from pokegym_lab.study.folder import Move, Participant, StudyRecord


@dataclass
class Table:
    env: str
    game: Game
    seed: int
    moves: list[Move]
    boards: list[Board]
    """The one before each move, and the latest."""
    info: dict[str, Any]

    @property
    def legal(self) -> list[int]:
        return list(map(int, np.flatnonzero(self.info["action_mask"])))

    @property
    def is_over(self) -> bool:
        return not self.legal

    def before_reply(self) -> Board:
        """The board as the participant's latest move left it."""
        if not self.moves:
            return self.boards[0]
        board = self.boards[-2].copy()
        match_of(self.game).rules.play(board, PLAYER, self.moves[-1].action)
        return board

    def record(self) -> EpisodeRecord:
        """The game as an agent's would be stored. An unfinished one has no outcome."""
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
        return with_quality(record, self.env, self.game, decisions, self.boards[-1], {})


def set_table(study: StudyRecord, participant: Participant) -> Table | None:
    """Return the latest game that they have begun, or None before the first and after the last."""
    if participant.game is None or participant.game >= study.games:
        return None
    seed = derive_seed(study.seed, "", participant.number, "learn", participant.game)
    return play_out(participant.env, study.options, seed, participant.moves)


def play_out(env_id: str, options: dict[str, Any], seed: int, moves: list[Move]) -> Table:
    env = BoardGameEnv(env_id, **options)
    board, info = env.reset(seed=seed)
    boards = [board]
    for move in moves:
        board, _, _, _, info = env.step(move.action)
        boards.append(board)
    return Table(env_id, game_of(env_id, options), seed, moves, boards, info)
