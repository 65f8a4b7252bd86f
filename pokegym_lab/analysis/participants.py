"""A study's games, after the paper's filters."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pokegym_lab.analysis.trends import FEWEST_GAMES
from pokegym_lab.families.boards.study_game import current_game
from pokegym_lab.storage.records import EnvRecord, EpisodeRecord
from pokegym_lab.storage.study_folder import Participant, ParticipantFolder, StudyFolder, StudyRecord

PARTICIPANT_COLUMNS = ("agent", "env", "participant", "trial", "games", "scored", "left_out", "folder")


@dataclass(frozen=True)
class Study:
    """A study's folder and its settings."""

    folder: StudyFolder
    record: StudyRecord

    @classmethod
    def of(cls, folder: StudyFolder) -> Self:
        return cls(folder, folder.read())

    @property
    def envs(self) -> dict[str, EnvRecord]:
        """The study's games, as a run would describe them."""
        options = self.record.options
        return {
            env: EnvRecord(name=env, options=options, metrics={}, tasks={"": ""}) for env in self.record.envs
        }

    def row(self, participant: Participant) -> dict[str, Any]:
        """Return `PARTICIPANT_COLUMNS`. `left_out` says what is not counted, and why."""
        own = self.folder.folder_of(participant.code)
        games, needed = own.count_episodes(), min(self.record.games, FEWEST_GAMES)
        game = current_game(self.record, participant) if participant.game == games else None
        games += bool(game and game.is_over)
        if participant.answer != self.record.admit:
            left_out = "Screened out." if participant.answer else "Did not answer the screening question."
        elif games < needed:
            left_out = f"Finished too few games: {games} of {needed}."
        elif game and game.moves and game.is_abandoned:
            left_out = f"Counted, except for game {games + 1}, which was abandoned at its start."
        else:
            left_out = ""
        names = self.record.label, participant.env, participant.code, participant.number
        return dict(
            zip(PARTICIPANT_COLUMNS, (*names, games, games >= needed, left_out, str(own.path)), strict=True)
        )


def episodes_of_participant(path: Path) -> Iterator[EpisodeRecord]:
    """Yield the finished games, and then any that is under way and long enough to count."""
    own, study = ParticipantFolder(path), StudyFolder(path.resolve().parent.parent).read()
    participant, logged = own.read(), list(own.episodes())
    yield from logged
    game = current_game(study, participant) if participant and participant.game == len(logged) else None
    if game and game.moves and not game.is_abandoned:
        yield game.record()
