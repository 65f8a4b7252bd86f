"""Whether this machine can play a game in a window. The libraries fail obscurely, even on import."""

import importlib.util
import os
import shutil
import sys
from pathlib import Path

import gymnasium as gym

from pokegym_env.errors import GameError

_LIBRARIES = ("mss", "platformdirs", "psutil", "PyMemoryEditor", "tomlkit")
_WINDOW_LIBRARIES = () if sys.platform == "darwin" else ("pynput", "pywinctl")


def require_extra() -> None:
    if not all(map(importlib.util.find_spec, _LIBRARIES + _WINDOW_LIBRARIES)):
        raise gym.error.DependencyNotInstalled(
            'A game in a window needs the desktop extra. Install it with: pip install "pokegym-env[desktop]"'
        )


def require_display() -> None:
    if sys.platform == "darwin":
        raise GameError(
            "macOS does not let one program read another's memory. Use Windows, or Linux with X11."
        )
    if sys.platform == "linux":
        _require_x11()


def _require_x11() -> None:
    import Xlib.display
    import Xlib.error

    if os.environ.get("XDG_SESSION_TYPE", "").lower() == "wayland":
        raise GameError(
            "This is a Wayland session, which lets no program see another's window or send it keys. "
            "Log in to an X11 session, or use Xvfb with XDG_SESSION_TYPE=x11."
        )
    try:
        display = Xlib.display.Display()
    except (Xlib.error.DisplayError, OSError):
        raise GameError(
            f"There is no X display at DISPLAY={os.environ.get('DISPLAY', '')!r}. "
            "Run this on a desktop, or under Xvfb with a window manager."
        ) from None
    manager = display.screen().root.get_full_property(display.intern_atom("_NET_SUPPORTING_WM_CHECK"), 0)
    display.close()
    if manager is None:
        raise GameError("This display has no window manager, so no window can have the focus. Start openbox.")
    if not shutil.which("xrandr"):
        raise GameError("Finding a window needs xrandr. On Debian and Ubuntu, install x11-xserver-utils.")


def state_folder() -> Path:
    """Where backups and locks are kept. It outlives a reboot, which the temporary folder may not."""
    import platformdirs

    return platformdirs.user_state_path("pokegym", appauthor=False, ensure_exists=True)
