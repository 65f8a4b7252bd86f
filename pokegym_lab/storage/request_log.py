"""The file requests.zst of a trial, which has what its agent sent to its models.

It is JSON Lines in one Zstandard stream, where a prompt that mostly repeats earlier ones takes little room.
"""

import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import pydantic
import zstandard

from _pokegym import busy_files
from pokegym_agents.models import Tool, ToolCall
from pokegym_agents.models.interface import ResponseFormat
from pokegym_lab.storage.files import write_whole

_COMPRESSION = zstandard.ZstdCompressionParameters.from_level(9, window_log=23)
"""The window of 8 MB reaches back to the request before, however long a prompt is."""


class Picture(pydantic.BaseModel, frozen=True):
    """An image of a request. Unless it has a `frame`, it is a file in pictures/, if there was room."""

    digest: str = pydantic.Field(pattern="^[0-9a-f]{16}$")
    size: tuple[int, int]
    """Its width and height."""
    frame: tuple[int, int, str] | None = None
    """Where the game shows it: the episode, the number of primitive actions before it, and the view."""
    quality: int | None = None
    """The quality of a JPEG that the agent made of that frame."""


class SentMessage(pydantic.BaseModel):
    role: Literal["system", "user", "assistant", "tool"]
    parts: list[str | Picture]
    tool_calls: tuple[ToolCall, ...] = ()
    call_id: str = ""


class SentRequest(pydantic.BaseModel):
    """One line. The fields that it shares with a `Request` mean the same."""

    episode: int
    step: int | None
    """The decisions that were made before it, or None if it was sent in learning from the episode."""
    key: str
    """The key of its reply in calls.jsonl."""
    error: str = ""
    """Why there was no reply."""
    model: str
    role: str
    tile: bool = False
    json_schema: dict[str, Any] | None = None
    """What a local model's decoding was held to."""
    response_format: ResponseFormat | None = None
    tools: tuple[Tool, ...] = ()
    system: str = ""
    messages: list[SentMessage]

    @property
    def pictures(self) -> list[Picture]:
        return [part for message in self.messages for part in message.parts if isinstance(part, Picture)]


class _Place(pydantic.BaseModel):
    episode: int


def read_requests(path: Path, wanted: Callable[[int], bool]) -> Iterator[SentRequest]:
    """Yield the requests of the episodes that are `wanted`, as far as the file can be read."""
    return map(SentRequest.model_validate_json, _lines(path, wanted))


def _lines(path: Path, wanted: Callable[[int], bool]) -> Iterator[str]:
    if not path.exists():
        return
    # A kill can break the stream off, and nothing after a break can be decompressed.
    with path.open("rb") as file, suppress(zstandard.ZstdError, pydantic.ValidationError):
        for line in io.BufferedReader(zstandard.ZstdDecompressor().stream_reader(file)):
            if wanted(_Place.model_validate_json(line).episode):
                yield line.decode().removesuffix("\n")


class RequestLog:
    """Adds to the file. A stream cannot be taken up again, so it is begun anew with the episodes to keep."""

    def __init__(self, path: Path, is_kept: Callable[[int], bool]) -> None:
        self._path = path
        self._stream = zstandard.ZstdCompressor(compression_params=_COMPRESSION).compressobj()
        self._is_empty = True
        if packed := b"".join(map(self._pack, _lines(path, is_kept))):
            write_whole(path, packed)
        else:
            busy_files.remove(path)

    def add(self, line: str) -> None:
        """Add a `SentRequest` as JSON."""
        self._append(self._pack(line))

    def close(self) -> None:
        if not self._is_empty:
            self._append(self._stream.flush())

    def _pack(self, line: str) -> bytes:
        self._is_empty = False
        packed = self._stream.compress(f"{line}\n".encode(errors="replace"))
        return packed + self._stream.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)

    def _append(self, packed: bytes) -> None:
        with self._path.open("ab") as file:
            file.write(packed)
