"""Acquire and release all that running a game takes: the display, the saves, a process and the keyboard."""

import hashlib
import os
import re
import sys
import tempfile
import time
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

import filelock

from pokegym_env.desktop.game_window import GameWindow
from pokegym_env.desktop.keys import Keyboard
from pokegym_env.desktop.platform import require_display, state_folder
from pokegym_env.desktop.process import GameProcess, running_copy
from pokegym_env.desktop.process_memory import ProcessMemory
from pokegym_env.desktop.profile import Press, Profile
from pokegym_env.desktop.saves import Saves, empty, fill
from pokegym_env.desktop.watchdog import Watchdog
from pokegym_env.errors import GameError
from pokegym_env.tasks.task import CityTask


class Session(ExitStack):
    """Holds the resources of a desktop game until it is closed. `window` and `memory` follow each launch."""

    window: GameWindow
    memory: ProcessMemory

    def __init__(self, profile: Profile) -> None:
        super().__init__()
        require_display()
        self.profile = profile
        try:
            self._borrow()
        except BaseException:
            self.close()
            raise

    def launch(self, save: Path | CityTask | None, seed: int = 0) -> None:
        """Start the game afresh from a folder of saves, a task of the city's, or the user's own saves."""
        profile = self.profile
        self.stop()
        try:
            self._put_in_place(save)
        except OSError as error:
            raise GameError(
                f"The task's save could not be copied. Check it and the free space. {error}"
            ) from error
        self._words["seed"] = str(seed)
        arguments = [*profile.command, *(profile.with_save if isinstance(save, Path) else ())]
        environment = {name: self._expand(value) for name, value in profile.environment.items()}
        child = GameProcess([self._expand(word) for word in arguments], environment, self._scratch)
        self._watchdog.update(game=child.tree)
        self._launched.callback(self._end, child)
        self.window = GameWindow(child, profile.window)
        self.memory = ProcessMemory(self.window.pid)
        self._launched.callback(self.memory.close)
        self.window.take_focus()
        for press in profile.startup:
            self.press(press)

    def press(self, press: Press) -> None:
        for _ in range(press.times):
            if press.key:
                self._hold(press)
            time.sleep(press.wait)

    def stop(self) -> None:
        self._launched.close()

    def _end(self, child: GameProcess) -> None:
        child.stop()
        self._watchdog.update(game=None)

    def _hold(self, press: Press) -> None:
        self.window.require_focus()
        self._watchdog.update(keys=press.key)
        is_whole = self._keyboard.hold(press.key, press.hold, self.window.has_focus)
        self._watchdog.update(keys=None)
        if not is_whole:
            self.window.require_focus()  # If the game or its window has gone, this says so.
            raise GameError("The game's window lost the focus in the middle of a command. Leave it in front.")

    def _borrow(self) -> None:
        self.enter_context(_lock_display())
        self._scratch = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="pokegym-"))).resolve()
        self._words = {
            "python": sys.executable,
            "here": str(self.profile.path.parent),
            "scratch": str(self._scratch),
            "task": str(self._scratch / "task.json"),
        }
        self._keyboard, self._watchdog = Keyboard(), Watchdog()
        self.callback(self._watchdog.close)
        self.saves_folder = self.profile.own_saves or Path(self._expand(self.profile.saves)).resolve()
        self._saves = None if self.saves_folder.is_relative_to(self._scratch) else self._borrow_saves()
        self._launched = self.enter_context(ExitStack())

    def _borrow_saves(self) -> Saves:
        if self.profile.path.resolve().is_relative_to(self.saves_folder):
            raise GameError(
                f"`saves` is {self.saves_folder}, which holds the profile. Name the game's own folder."
            )
        if pid := running_copy([self._expand(word) for word in self.profile.command]):
            raise GameError(
                f"The game is running already, as process {pid}, and may write its saves. Close it."
            )
        saves = Saves(self.saves_folder)

        @self.callback
        def cancel_restore() -> None:
            if not saves.is_borrowed:
                self._watchdog.update(saves=None)

        self.enter_context(saves.borrowed())
        self._watchdog.update(saves=str(saves.folder))
        return saves

    def _put_in_place(self, save: Path | CityTask | None) -> None:
        empty(self._scratch)
        for name, content in self.profile.files.items():
            (self._scratch / name).write_text(content, encoding="utf-8")
        if isinstance(save, CityTask):
            Path(self._words["task"]).write_text(save.to_json(), encoding="utf-8")
        folder = save if isinstance(save, Path) else None
        if self._saves:
            self._saves.replace_with(folder)
            return
        self.saves_folder.mkdir(parents=True, exist_ok=True)
        if folder:
            fill(self.saves_folder, folder)

    def _expand(self, text: str) -> str:
        filled = re.sub(r"\{(\w+)\}", lambda match: self._words.get(match[1], match[0]), text)
        return os.path.expanduser(filled)  # noqa: PTH111  (It may be no path, and must keep its form.)


def _lock_display() -> AbstractContextManager[object]:
    name = hashlib.sha256(os.environ.get("DISPLAY", "").encode()).hexdigest()[:16]
    try:
        return filelock.FileLock(state_folder() / f"display-{name}.lock", thread_local=False).acquire(0)
    except filelock.Timeout:
        raise GameError(
            "Another environment is playing on this display, and only one window can have the keyboard. "
            "Close it, use one worker, or give each run its own display."
        ) from None
