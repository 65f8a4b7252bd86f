"""The game's window: finding it, its focus and its picture."""

import functools
import re
import sys
import time
from collections.abc import Callable
from typing import Any, TypeVar

import cv2
import mss
import numpy as np

from pokegym_env.desktop.process import GameProcess
from pokegym_env.desktop.profile import WindowRule
from pokegym_env.errors import GameError
from pokegym_env.game import Image

_Result = TypeVar("_Result")
_BLACK = 8
"""A frame with nothing brighter shows nothing."""


class GameWindow:
    """The game's window. It is identified by process and title, since many games replace their first."""

    def __init__(self, child: GameProcess, rule: WindowRule) -> None:
        import pywinctl  # It needs a display.

        self._library: Any = pywinctl
        self._child, self._rule = child, rule
        pid = self._wait_for(lambda: _quietly(lambda: _owner_of(self._find())), rule.timeout)
        if pid is None:
            titled = f" whose title matches {rule.title!r}" if rule.title else ""
            raise GameError(
                f"The game opened no window{titled} in {rule.timeout:g} s. "
                "Check `title`, or raise `timeout`, under [window] in the profile."
            )
        self.pid: int = pid

    def take_focus(self) -> None:
        def activate() -> bool | None:
            return self.has_focus() or _quietly(lambda: self._find().activate()) or None

        self._wait_for(activate, max(self._rule.patience, 3))
        self.require_focus()

    def has_focus(self) -> bool:
        return _quietly(self._focused) is not None

    def require_focus(self) -> None:
        """Wait for the focus, but never take it: whoever clicked elsewhere may want to stop the run."""
        if self._wait_for(lambda: self.has_focus() or None, self._rule.patience):
            return
        if _quietly(self._find) is None:
            raise GameError("The game's window has closed. Leave it open, and check `title` in the profile.")
        raise GameError(
            f"The game's window has not had the focus for {self._rule.patience:g} s, so no key was sent. "
            "Click it and leave it in front, or on Linux give it a display of its own with Xvfb."
        )

    def grab(self) -> Image:
        """Capture the window as RGB. It needs the focus, or the screen could show another window there."""
        frame = self._wait_for(self._grab_unless_black, self._rule.patience)
        if frame is None:
            raise GameError(
                f"The game's window has been black for {self._rule.patience:g} s. Lengthen the profile's "
                "`startup` if it is still loading. Otherwise turn off exclusive full screen "
                "and any screen saver."
            )
        return frame

    def _grab_unless_black(self) -> Image | None:
        self.require_focus()
        if (box := _quietly(self._box)) is None:
            return None
        left, top, right, bottom = self._rule.crop
        x, y, full_width, full_height = box
        width, height = full_width - left - right, full_height - top - bottom
        if min(width, height) < 1:
            raise GameError(
                f"`crop` leaves nothing of a window of {full_width}x{full_height}. Make it smaller."
            )
        try:
            with mss.MSS() as screen:
                shot = screen.grab({"left": x + left, "top": y + top, "width": width, "height": height})
        except mss.ScreenShotError as error:
            raise GameError(
                f"The game's window cannot be captured. Keep all of it on screen. {error}"
            ) from None
        frame = np.asarray(cv2.cvtColor(np.asarray(shot), cv2.COLOR_BGRA2RGB), np.uint8)
        return frame if frame.max() > _BLACK and self.has_focus() else None

    def _box(self) -> tuple[int, ...]:
        """On Windows `box` takes in the title bar and borders. On X11 it does not, and the other is wrong."""
        if sys.platform == "win32":
            left, top, right, bottom = self._focused().getClientFrame()
            return left, top, right - left, bottom - top
        return tuple(self._focused().box)

    def _find(self) -> Any:
        tree = {process.pid for process in self._child.tree.members()}
        return next((each for each in self._library.getAllWindows() if self._matches(each, tree)), None)

    def _focused(self) -> Any:
        window = self._library.getActiveWindow()
        return window if self._matches(window, {self.pid}) else None

    def _matches(self, window: Any, pids: set[int]) -> bool:
        return _owner_of(window) in pids and bool(re.search(self._rule.title, window.title or ""))

    def _wait_for(self, attempt: Callable[[], _Result | None], seconds: float) -> _Result | None:
        end = time.monotonic() + seconds
        while True:
            self._child.check()
            if (result := attempt()) is not None or time.monotonic() >= end:
                return result
            time.sleep(0.05)


def _quietly(ask: Callable[[], _Result]) -> _Result | None:
    """Return `ask()`, or None on any error: a window may close meanwhile, and each platform's differs."""
    try:
        return ask()
    except Exception:
        return None


def _owner_of(window: Any) -> int | None:
    """The id of the process behind a window of PyWinCtl's, or None if the system cannot tell.

    On X11 a program states its id in `_NET_WM_PID`, which some toolkits leave out, such as Avalonia 11.0.
    The server's answer comes second, since its numbers are not ours when we are in a container.
    """
    pid: int | None = window.getPID()
    if pid is None and sys.platform == "linux":
        return _ask_x_server(window.getHandle())
    return pid


def _ask_x_server(window_id: int) -> int | None:
    """The X-Resource extension knows the process at the other end of each local connection."""
    from Xlib.ext import res

    display = _connection()
    if not display.has_extension(res.extname):
        return None
    reply = display.res_query_client_ids([{"client": window_id, "mask": res.LocalClientPIDMask}])
    return next((int(pid) for client in reply.ids for pid in client.value), None)


@functools.cache
def _connection() -> Any:
    """Kept open, as PyWinCtl's own is, because the focus is checked fifty times a second."""
    import Xlib.display

    return Xlib.display.Display()
