"""Telling whether the modules that this process has loaded are still those on the disk.

Python runs a module as it was when it was first imported, and a notebook lives through many edits.
"""

import importlib
import importlib.util
import os
import sys
from collections.abc import Collection, Iterator, Mapping
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

from _pokegym import busy_files
from pokegym_lab.experiment.fingerprint.imports import Sources, file_digest

_first_seen: dict[str, tuple[ModuleSpec | None, str]] = {}
"""Each module's digest when it was first met. Reloading a module gives it a new spec."""


def outdated(sources: Sources) -> list[Path]:
    """Return the files whose module was loaded before an edit, or from another file of the same name."""
    return [path for name, path in sources.items() if name in sys.modules and _is_outdated(name, path)]


def remember(sources: Sources, digests: Mapping[Path, str]) -> None:
    """Note what the modules were that have been loaded since the digests were taken."""
    for name, path in sources.items():
        if (module := sys.modules.get(name)) and _is_new(name, module):
            _first_seen[name] = module.__spec__, digests[path]


def unload(sources: Sources) -> None:
    """Have the next import of each run its file again."""
    for name in {*sources, *_loaded_from(set(sources.values()))}:
        sys.modules.pop(name, None)
    for path in sources.values():
        # Cached bytecode passes for current after an edit of the same length within the same second.
        busy_files.remove(_cache_of(path))
    importlib.invalidate_caches()


def _is_outdated(name: str, path: Path) -> bool:
    module, now = sys.modules[name], file_digest(path)
    if _file_of(module) != path:
        return True
    if _is_new(name, module):
        _first_seen[name] = module.__spec__, "" if _was_compiled_earlier(path) else now
    return _first_seen[name][1] != now


def _is_new(name: str, module: ModuleType) -> bool:
    return name not in _first_seen or _first_seen[name][0] is not module.__spec__


def _was_compiled_earlier(path: Path) -> bool:
    """An import leaves bytecode whose header has the source's time of change, as PEP 552 lays out."""
    cache = _cache_of(path)
    if sys.dont_write_bytecode or not (cache.is_file() and os.access(cache.parent, os.W_OK)):
        return False
    header = cache.read_bytes()[:12]
    is_timed = header[4:8] == bytes(4)
    return is_timed and int.from_bytes(header[8:], "little") != int(path.stat().st_mtime) & 0xFFFFFFFF


def _cache_of(path: Path) -> Path:
    return Path(importlib.util.cache_from_source(str(path)))


def _loaded_from(paths: Collection[Path]) -> Iterator[str]:
    return (name for name, module in list(sys.modules.items()) if _file_of(module) in paths)


def _file_of(module: ModuleType) -> Path | None:
    # Asking a lazy module for an attribute would load it.
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    return Path(file) if isinstance(file, str) else None
