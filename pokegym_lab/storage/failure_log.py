"""The failures of a trial. They outlast every restart of it, so that no lost episode gets a second try."""

from pathlib import Path
from typing import Any

import pydantic

from pokegym_lab.storage.files import DamageError, append_line, drop_unfinished_line, read_lines
from pokegym_lab.storage.records import EpisodeRecord, Failure


class Entry(pydantic.BaseModel):
    attempt: str
    """The digest of the code and settings that failed."""
    episode: int
    """The episode's place in the trial."""
    failure: Failure
    lost: EpisodeRecord | None = None
    """The episode, if the failure lost it."""
    generators: list[Any] = []
    """The agent's random state after that."""


class FailureLog:
    """The entries of one agent's code and settings. Those of others stay in the file, and bind nothing."""

    def __init__(self, path: Path, attempt: str) -> None:
        self._path, self._attempt = path, attempt
        try:
            entries = [Entry.model_validate_json(line) for line in read_lines(path)]
        except pydantic.ValidationError as error:
            raise DamageError(
                path, "Put it back from a copy, or delete the line that is not JSON."
            ) from error
        self._entries = [entry for entry in entries if entry.attempt == attempt]

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, episode: int, failure: Failure, **more: Any) -> None:
        self._entries.append(Entry(attempt=self._attempt, episode=episode, failure=failure, **more))
        drop_unfinished_line(self._path)
        append_line(self._path, self._entries[-1].model_dump_json())

    def loss_of(self, episode: int) -> Entry | None:
        return next((entry for entry in self._entries if entry.episode == episode and entry.lost), None)

    def repeated_death(self, times: int) -> Failure | None:
        """Return the last death in any episode that has had so many."""
        by_episode = (self.deaths_in(entry.episode) for entry in self._entries)
        return next((deaths[-1] for deaths in by_episode if len(deaths) >= times), None)

    def deaths_in(self, episode: int) -> list[Failure]:
        own = (entry for entry in self._entries if entry.episode == episode and not entry.lost)
        return [entry.failure for entry in own if entry.failure.cause == "death"]
