"""Send real key presses to whichever window has the focus."""

import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

from pokegym_env.desktop.profile import NAMED_KEYS

_POLL = 0.02


class Keyboard:
    """Presses and releases keys through the operating system, by their names in a profile."""

    def __init__(self) -> None:
        from pynput import keyboard  # It needs a display.

        self._library, self._controller = keyboard, keyboard.Controller()

    def hold(self, names: Sequence[str], seconds: float, may_go_on: Callable[[], bool]) -> bool:
        """Hold keys for `seconds`, and return False if `may_go_on` cut that short. None stays down."""
        try:
            for name in names:
                self._controller.press(self._key(name))
            end = time.monotonic() + seconds
            while end - time.monotonic() > 2 * _POLL:  # The last stretch is slept whole, to end on time.
                time.sleep(_POLL)
                if not may_go_on():
                    return False
            time.sleep(max(end - time.monotonic(), 0))
            return True
        finally:
            self.release(names)

    def release(self, names: Sequence[str]) -> None:
        for name in reversed(names):
            self._controller.release(self._key(name))

    def _key(self, name: str) -> Any:
        if name in NAMED_KEYS:
            return self._library.Key[name]
        # On X11 a character goes as a synthetic event, which many games ignore, and a code as a real one.
        return self._library.KeyCode.from_vk(ord(name)) if sys.platform == "linux" else name
