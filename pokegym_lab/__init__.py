"""Experiments: playing trials, storing them, and saying what they show."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pokegym_lab.api import Results, check_agent, dry_run, run
    from pokegym_lab.running.stops import RunStopped

__all__ = ["Results", "RunStopped", "check_agent", "dry_run", "run"]


def __getattr__(name: str) -> Any:
    """Import on first use, which keeps `pokegym --help` quick."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.api"), name)


def __dir__() -> list[str]:
    return __all__
