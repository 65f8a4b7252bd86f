"""A trial's recorded replies, which are given again for nothing when the same request is made."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pydantic
import xxhash

from pokegym_agents.models import Reply, Request
from pokegym_agents.models.spec import ModelSpec
from pokegym_lab.storage.files import append_line, drop_unfinished_line, read_lines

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
    described |= {"parts": layout, "model": spec.identity()}
    # SHA-256 would take half as long over the frames as the city takes to draw them.
    key = xxhash.xxh3_128(json.dumps(described, sort_keys=True, default=str).encode())
    for part in request.parts:
        if not isinstance(part, str):
            key.update(np.ascontiguousarray(part).data)
    return key.hexdigest()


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
        """Return the reply that an earlier attempt got. Within one attempt, no key comes up twice."""
        return self._recorded.get(key)

    def add(self, key: str, spec: ModelSpec, request: Request, reply: Reply) -> None:
        with self._writing:
            append_line(
                self._path, Call(key=key, model=spec.name, role=request.role, reply=reply).model_dump_json()
            )

    def forget_cut_offs(self) -> None:
        """Drop the last replies if they were cut off, so that a server which allows more is asked again."""
        lines = read_lines(self._path)
        for call in reversed(list(read_calls(self._path))):
            if not call.reply.truncated:
                break
            lines.pop()
        os.truncate(self._path, sum(len(line) + 1 for line in lines))
