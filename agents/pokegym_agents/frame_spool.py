"""Keeping an episode's frames in a temporary file until they are read.

A frame leaves memory only once nothing else refers to it, so no program can tell that it has left. Whatever
was drawn on it is in the file, and whoever still holds it holds the step's own array.
"""

import os
import sys
import tempfile
import threading
import warnings
import weakref
from collections import OrderedDict, deque
from collections.abc import Callable
from typing import IO, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
_SMALLEST_FRAME = 65_536
"""The bytes from which an array counts as a frame. A whole episode of smaller ones is small too."""
_RECENT = 4
"""How many observations stay in memory, since neighbouring steps are often read together."""


class _Place(NamedTuple):
    """Where a frame is in the file."""

    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


class FrameSpool:
    """Holds the observations of one episode. When it is closed, those still in use return to memory."""

    def __init__(self) -> None:
        self._process, self._lock = os.getpid(), threading.Lock()
        self._file: IO[bytes] | None = None
        self._is_open = True
        self._all = weakref.WeakSet[Spooled]()
        self._in_memory = deque[weakref.ref[Spooled]]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if not error:  # A traceback holds the whole episode. The file then goes with the last of its steps.
            with self._lock:
                self._close()

    def keep(self, observation: Any) -> Any:
        """Return what a `Step` should hold. Only a frame, or a dict that has some, is spooled."""
        parts = observation.values() if type(observation) in (dict, OrderedDict) else [observation]
        if not any(map(_is_frame, parts)):
            return observation
        spooled = Spooled(self, observation)
        with self._lock:
            self._all.add(spooled)
            self._queue(spooled)
        return spooled

    def fetch(self, spooled: "Spooled") -> Any:
        with self._lock:
            was_away = spooled.read_back(self._map)
            observation = spooled.holder[0]  # This reference keeps it in memory.
            if was_away:
                self._queue(spooled)
            return observation

    def _queue(self, spooled: "Spooled") -> None:
        """Note an observation that is in memory, and move older ones to the file."""
        self._in_memory.append(weakref.ref(spooled))
        try:
            for _ in range(2):  # One more than came, to catch up on those that were in use before.
                # A forked process may read the file, which only grows, but must leave writing to its parent.
                if len(self._in_memory) > _RECENT and self._is_open and os.getpid() == self._process:
                    oldest = self._in_memory.popleft()
                    if (older := oldest()) and not older.move_out(self._store):
                        self._in_memory.append(oldest)
        except OSError as error:
            self._close()
            warnings.warn(
                f"Frames cannot be written to {_folder() or 'the temporary folder'}: {error.strerror}. They "
                "stay in memory instead. Free some space, or name another folder in TMPDIR.",
                stacklevel=1,
            )

    def _store(self, frame: Array, earlier: _Place | None) -> _Place:
        """Append a frame to the file, unless it is still what its `earlier` place holds."""
        content = frame.ravel().view(np.uint8)
        is_alike = earlier and (earlier.shape, earlier.dtype) == (frame.shape, frame.dtype)
        if earlier and is_alike and np.array_equal(self._map(earlier).ravel().view(np.uint8), content):
            return earlier
        if not self._file:
            # It has no name, so not even a killed process leaves it behind.
            self._file = tempfile.TemporaryFile(buffering=0, dir=_folder())  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        offset = self._file.seek(0, os.SEEK_END)
        while len(content):
            content = content[self._file.write(content.data) :]
        return _Place(offset, frame.shape, frame.dtype)

    def _map(self, place: _Place) -> Array:
        """Map a frame. Reading it would need the file's position, which forked processes share."""
        assert self._file
        return np.memmap(self._file, place.dtype, "r", place.offset, place.shape)

    def _close(self) -> None:
        self._is_open = False
        for spooled in self._all:
            spooled.read_back(self._map)
            spooled.spool = None
        if self._file:
            self._file.close()


class Spooled:
    """An observation whose frames may be in a spool's file."""

    def __init__(self, spool: FrameSpool, observation: Any) -> None:
        self.spool: FrameSpool | None = spool
        self.holder = {0: observation}
        """Lets a bare frame be swapped for its place in the same way as one in a dict."""
        self._is_dict = isinstance(observation, dict)
        self._places: dict[Any, _Place] = {}

    def fetch(self) -> Any:
        """Return the observation, with its frames."""
        spool = self.spool
        return spool.fetch(self) if spool else self.holder[0]

    @property
    def _parts(self) -> dict[Any, Any]:
        return self.holder[0] if self._is_dict else self.holder

    def move_out(self, store: Callable[[Array, _Place | None], _Place]) -> bool:
        """Swap each frame that is not in use for its place in the file. Return whether none is left."""
        if _count_references(self.holder, 0) > _UNSHARED:
            return False
        parts = self._parts
        for key in parts:
            if _is_frame(parts[key]) and _is_unshared(parts, key):
                parts[key] = self._places[key] = store(parts[key], self._places.get(key))
        return not any(map(_is_frame, parts.values()))

    def read_back(self, mapped: Callable[[_Place], Array]) -> bool:
        """Swap each place for its frame. Return whether there was any."""
        away = {key: np.array(mapped(part)) for key, part in self._parts.items() if type(part) is _Place}
        self._parts.update(away)
        return bool(away)


def _folder() -> str | None:
    """Prefer /var/tmp, since many systems keep /tmp in memory. None is the usual temporary folder."""
    is_chosen = any(map(os.environ.get, ("TMPDIR", "TEMP", "TMP")))
    return "/var/tmp" if not is_chosen and os.access("/var/tmp", os.W_OK) else None


def _is_frame(part: Any) -> bool:
    return type(part) is np.ndarray and part.nbytes >= _SMALLEST_FRAME and part.dtype.kind in "buif"


def _is_unshared(holder: dict[Any, Any], key: Any) -> bool:
    """Whether only `holder` leads to an array, and to the memory that it is a view of."""
    if _count_references(holder, key) > _UNSHARED:
        return False
    base = {0: getattr(holder[key], "base", None)}
    return base[0] is None or _count_references(base, 0) == _UNSHARED + 1  # The view refers to it too.


def _count_references(holder: dict[Any, Any], key: Any) -> int:
    return sys.getrefcount(holder[key])


_UNSHARED = _count_references({0: object()}, 0)
"""The count of an object that only its holder refers to, which depends on the version of Python."""
