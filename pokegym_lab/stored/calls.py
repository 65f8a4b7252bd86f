"""A trial's recorded replies, which are given again for nothing when the same request is made."""

import json
import os
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import pydantic
import xxhash

from pokegym_agents.models import Reply, Request
from pokegym_agents.models.spec import ModelSpec
from pokegym_lab.stored.files import append_line

_KEYED = "system", "schema", "temperature", "max_tokens", "seed", "role"
"""Part of the run format: with other keys, every stopped run would pay for its calls again."""


class _Call(pydantic.BaseModel):
    key: str
    model: str
    role: str
    reply: Reply


def request_key(spec: ModelSpec, request: Request) -> str:
    """The request's seed differs from call to call, so M samples of one prompt have M keys."""
    layout = [part if isinstance(part, str) else part.shape for part in request.parts]
    described = {name: getattr(request, name) for name in _KEYED}
    described |= {"parts": layout, "model": spec.identity()}
    # SHA-256 would take half as long over the frames as the city takes to draw them.
    key = xxhash.xxh3_128(json.dumps(described, sort_keys=True, default=str).encode())
    for part in request.parts:
        if not isinstance(part, str):
            key.update(np.ascontiguousarray(part).data)
    return key.hexdigest()


class CallLog:
    def __init__(self, path: Path) -> None:
        self._path, self._writing = path, threading.Lock()
        self._recorded: dict[str, Reply] = {}
        content = path.read_bytes() if path.exists() else b""
        *lines, unfinished = content.split(b"\n")
        if unfinished:
            os.truncate(path, len(content) - len(unfinished))
        for line in lines:
            with suppress(pydantic.ValidationError):  # That call is made again.
                call = _Call.model_validate_json(line)
                self._recorded[call.key] = call.reply

    def find(self, key: str) -> Reply | None:
        """Only among the calls of earlier attempts: within one, no key comes up twice."""
        return self._recorded.get(key)

    def add(self, key: str, spec: ModelSpec, request: Request, reply: Reply) -> None:
        with self._writing:
            append_line(
                self._path, _Call(key=key, model=spec.name, role=request.role, reply=reply).model_dump_json()
            )
