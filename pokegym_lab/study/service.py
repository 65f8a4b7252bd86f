"""What a participant can do, and all that they are shown. This knows nothing of HTTP.

Each change names the game and the turn that it is meant for. One that comes twice, or from a tab that has
fallen behind, does nothing.
"""

import hashlib
import secrets
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from pokegym_lab.families.boards.base import board_game
from pokegym_lab.families.boards.study_game import StudyGame, current_game, play_moves
from pokegym_lab.storage.study_folder import Answer, Move, Participant, StudyFolder, StudyRecord

_LETTERS = "23456789BCDFGHJKMNPQRSTVWXZ"
"""None is easily taken for another, and they spell no word and no number."""


class StudyService:
    """Serves one study to its participants, one request at a time."""

    def __init__(self, folder: StudyFolder, study: StudyRecord) -> None:
        self.folder, self.study = folder, study
        self._lock = threading.Lock()

    def warm_up(self) -> None:
        """Compile the games and their evaluators now, and not while someone waits for a reply."""
        for env in self.study.envs:
            current = play_moves(board_game(env, self.study.options), 0, [])
            while not current.is_over:
                moves = [*current.moves, Move(action=current.legal[0], seconds=0)]
                current = play_moves(current.family, 0, moves)
            current.record()

    @contextmanager
    def receive(self, secret: str) -> Iterator["Session"]:
        """Attend to one browser, while all others wait."""
        with self._lock, self.folder.lock():
            yield Session(self.folder, self.study, secret)


class Session:
    """One request of the participant whose browser holds `secret`."""

    def __init__(self, folder: StudyFolder, study: StudyRecord, secret: str) -> None:
        self._folder, self._study = folder, study
        self._key = hashlib.sha256(secret.encode()).hexdigest()
        self.code = _format_code(int(self._key, 16))
        self._own = folder.folder_of(self.code)
        stored = self._own.read()
        self._participant = stored if stored and secrets.compare_digest(stored.key, self._key) else None
        self._current = current_game(study, self._participant) if self._participant else None
        self._log_finished_game()  # In case the server was stopped just after the last move.

    def consent(self) -> None:
        others = self._folder.participants()
        if self._own.read() or len(others) >= self._study.limit:
            return
        players = Counter(each.env for each in others if each.answer in (None, self._study.admit))
        env = min(self._study.envs, key=lambda each: players[each])
        participant = Participant(
            code=self.code,
            key=self._key,
            completion_code=_format_code(secrets.randbits(128)),
            consented=datetime.now(UTC),
            env=env,
            number=1 + max((each.number for each in others if each.env == env), default=-1),
        )
        self._store(participant)

    def answer(self, answer: Answer) -> None:
        if self._participant and self._participant.answer is None:
            self._store(self._participant, answer=answer)

    def begin(self, game: int) -> None:
        """Begin the next game. The one after the last stands for the end of the study."""
        participant = self._participant
        if not participant or participant.answer != self._study.admit:
            return
        is_ready = participant.game is None or (self._current and self._current.is_over)
        if is_ready and game == (0 if participant.game is None else participant.game + 1):
            self._store(participant, game=game, moves=[])

    def move(self, game: int, turn: int, move: Move) -> None:
        participant, current = self._participant, self._current
        if not (participant and current) or (game, turn) != (participant.game, len(participant.moves)):
            return
        if move.action in current.legal:
            self._store(participant, moves=[*participant.moves, move])
            self._log_finished_game()

    def withdraw(self) -> None:
        if self._participant:
            self._folder.withdraw(self._participant)
            self._participant = self._current = None

    def view(self) -> dict[str, Any]:
        """Return all that is ever sent to a browser. It holds no value, no metric and no seed."""
        study, participant = self._study, self._participant
        if participant is None:
            is_full = len(self._folder.participants()) >= study.limit
            return {"stage": "full"} if is_full else {"stage": "consent", "consent": study.consent}
        family = board_game(participant.env, study.options)
        name, known = family.name, {"code": participant.code, "consent": study.consent}
        if participant.answer is None:
            return known | {"stage": "screening", "question": study.question.replace("{game}", name)}
        if participant.answer != study.admit:
            return known | {"stage": "screened_out"}
        if participant.game == study.games:
            return known | {"stage": "done", "completion_code": participant.completion_code}
        about = known | {
            "name": name,
            "rules": family.instructions(),
            "look": family.board_data(),
            "games": study.games,
        }
        if self._current is None:
            return about | {"stage": "rules"}
        return about | {"stage": "playing", "game": participant.game} | _view_of(self._current)

    def _store(self, participant: Participant, **changes: Any) -> None:
        self._participant = participant.model_copy(update=changes)
        self._current = current_game(self._study, self._participant)
        self._own.write(self._participant)

    def _log_finished_game(self) -> None:
        participant, current = self._participant, self._current
        if participant and current and current.is_over and self._own.count_episodes() == participant.game:
            self._own.add_episode(current.record())


def _view_of(current: StudyGame) -> dict[str, Any]:
    return {
        "turn": len(current.moves),
        "board": current.boards[-1].tolist(),
        "before_reply": current.before_reply().tolist(),
        "legal": current.legal,
        "outcome": current.family.outcome(current.info["score"]) if current.is_over else None,
    }


def _format_code(number: int) -> str:
    letters = "".join(_LETTERS[number // len(_LETTERS) ** place % len(_LETTERS)] for place in range(8))
    return f"{letters[:4]}-{letters[4:]}"
