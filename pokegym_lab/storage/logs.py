"""The two logs of a trial that outlast every restart of it.

Recorded replies are given again for nothing, and recorded failures give no lost episode a second try.
"""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pydantic
import xxhash

from pokegym_agents.models import Reply, Request
from pokegym_agents.models.spec import ModelSpec
from pokegym_lab.storage.files import DamageError, append_line, drop_unfinished_line, read_lines
from pokegym_lab.storage.records import EpisodeRecord, Failure

_KEYED = "system", "schema", "temperature", "max_tokens", "seed", "role"
"""Part of the run format: with other keys, every stopped run would pay for its calls again."""


class Call(pydantic.BaseModel):
    key: str
    model: str
    role: str
    reply: Reply


def request_key(spec: ModelSpec, request: Request) -> str:
    """Return the key of a request. Each has its own seed, so M samples of one prompt have M keys."""
    layout = [part if isinstance(part, str) else part.shape for part in request.parts]
    described = {name: getattr(request, name) for name in _KEYED}
    described |= {"parts": layout, "model": spec.identity()} | _beyond_one_prompt(request)
    # SHA-256 would take half as long over the frames as the city takes to draw them.
    key = xxhash.xxh3_128(json.dumps(described, sort_keys=True, default=str).encode())
    for part in request.parts:
        if not isinstance(part, str):
            key.update(np.ascontiguousarray(part).data)
    return key.hexdigest()


def _beyond_one_prompt(request: Request) -> dict[str, Any]:
    """Describe what only `Model.chat` and the endpoint can send. A request of `Model.ask` has none of it."""
    turns = [
        (each.role, len(each.parts), list(map(asdict, each.tool_calls)), each.call_id)
        for each in request.messages
    ]
    described = {
        "turns": None if [each.role for each in request.messages] == ["user"] else turns,
        "tools": list(map(asdict, request.tools)),
        "response_format": request.response_format and asdict(request.response_format),
        "settings": request.settings,
    }
    return {name: value for name, value in described.items() if value}


def read_calls(path: Path) -> Iterator[Call]:
    """Yield the recorded calls, and leave out any line that is damaged."""
    for line in read_lines(path):
        with suppress(pydantic.ValidationError):
            yield Call.model_validate_json(line)


class CallLog:
    """The file calls.jsonl of one trial."""

    def __init__(self, path: Path) -> None:
        self._path, self._writing = path, threading.Lock()
        drop_unfinished_line(path)
        calls = list(read_calls(path))
        self.is_damaged = len(calls) < len(read_lines(path))
        self._recorded = {call.key: call.reply for call in calls}

    def find(self, key: str) -> Reply | None:
        """Return the reply that the trial has already had to this very request, with this seed."""
        return self._recorded.get(key)

    def add(self, key: str, spec: ModelSpec, request: Request, reply: Reply) -> None:
        call = Call(key=key, model=spec.name, role=request.role, reply=reply)
        with self._writing:
            append_line(self._path, call.model_dump_json())
            self._recorded[key] = reply

    def forget_cut_offs(self) -> None:
        """Drop the last replies if they were cut off, so that a server which allows more is asked again."""
        lines = read_lines(self._path)
        for call in reversed(list(read_calls(self._path))):
            if not call.reply.truncated:
                break
            lines.pop()
        os.truncate(self._path, sum(len(line) + 1 for line in lines))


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
