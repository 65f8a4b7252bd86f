"""The adapter through which the environment plays a game in a window."""

import time
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import cv2
import numpy as np

from pokegym_env.commands import ACTION_NAMES, Command
from pokegym_env.desktop.platform import require_extra
from pokegym_env.desktop.profile import Profile
from pokegym_env.errors import TaskError
from pokegym_env.game import Direction, GoalDistance, Image, PlayerState
from pokegym_env.memory.conditions import Ranges, Read
from pokegym_env.memory.values import SignatureError, Tracker, Value
from pokegym_env.rules import city_rules
from pokegym_env.tasks.task import DesktopTask, PlayableTask

if TYPE_CHECKING:
    from pokegym_env.desktop.session import Session


class Desktop:
    """A game in a window as a `Game`. Nothing runs before the first `load`, and each `load` relaunches."""

    def __init__(self, profile: Profile, size: tuple[int, int]) -> None:
        require_extra()
        self.profile, self._size = profile, size
        self.rules = profile.rules.strip() or (city_rules() if profile.plays_the_city else "")
        self.ineffective_below = profile.ineffective_below
        self._session: Session | None = None
        self._is_paused = False
        self._front: Image | None = None

    @property
    def session(self) -> "Session":
        from pokegym_env.desktop.session import Session

        if self._session is None:
            self._session = Session(self.profile)
            # The finalizer also runs at exit, if nobody has closed the game.
            self._close_session = weakref.finalize(self, self._session.close)
        return self._session

    def check(self, task: PlayableTask) -> None:
        path = self.profile.path
        if isinstance(task, DesktopTask) == self.profile.plays_the_city:
            wanted = (
                "the city's tasks" if self.profile.plays_the_city else "tasks from `pokegym signature task`"
            )
            raise TaskError(
                f"Task {task.id} is for another game. {path.name} plays {wanted}. Name one of those."
            )
        if missing := sorted({"x", "z", *task.success.names()} - self.profile.values.keys()):
            raise TaskError(
                f"Task {task.id} reads {missing[0]!r}, for which {path} has no signature. Find the player "
                "with `pokegym signature position`, and a flag with `pokegym signature task --flag`."
            )
        if isinstance(task, DesktopTask) and task.save and not task.save.is_dir():
            raise TaskError(
                f"Task {task.id} starts from the folder {task.save}, which is missing. Put it back."
            )

    def launch(self, task: PlayableTask, seed: int) -> None:
        self._is_paused, self._front = False, None
        self.session.launch(task.save if isinstance(task, DesktopTask) else task, seed)

    def load(self, task: PlayableTask, seed: int) -> Read:
        self.launch(task, seed)
        return self.find(task.success.names(), self.profile.window.timeout)

    def find(self, names: set[str], seconds: float) -> Read:
        """Scan for the position and these values, again and again for as long as the game may be loading."""
        known = self.profile.values
        with self._with_remedy():
            tracker = self._scan({name: known[name] for name in ("x", "z", *sorted(names))}, seconds)
        if not (tracker.agrees_on("x") and tracker.agrees_on("z")):
            # Only the live copy follows the player.
            for command in (Command.MOVE_FORWARD, Command.MOVE_BACKWARD):
                self.press(command)
                tracker.agrees_on("x")
                tracker.agrees_on("z")

        def read(name: str) -> float:
            with self._with_remedy():
                return tracker(name)

        return read

    def press(self, command: Command) -> None:
        self._set_paused(False)
        self._front = None
        self.session.press(self.profile.keys[ACTION_NAMES[command]])

    def look(self, direction: Direction) -> Image:
        if direction == "front":  # It is kept, so that `render` need not wake a paused game.
            self._front = self.grab() if self._front is None else self._front
            return self._front.copy()
        camera = self.profile.camera
        there, back = (camera.left, camera.right) if direction == "left" else (camera.right, camera.left)
        self._set_paused(False)
        self.session.press(there)
        frame = self.grab()
        self.session.press(back)
        return frame

    def player_state(self) -> PlayerState:
        return PlayerState()

    def name_of(self, place: int, distraction: int) -> str:
        return ""

    def pause(self) -> None:
        self._set_paused(True)

    def expert_commands(self, wanted: Sequence[Ranges], count: int) -> list[Command]:
        raise TaskError("A game in a window has no oracle. Leave that agent out.")

    def way_left(self, wanted: Sequence[Ranges]) -> GoalDistance:
        raise TaskError("A game in a window has no map to measure progress on. Leave out ProgressReward.")

    def close(self) -> None:
        if self._session is not None:
            self._session = None
            self._close_session()

    def grab(self) -> Image:
        frame = self.session.window.grab()
        return np.asarray(cv2.resize(frame, self._size, interpolation=cv2.INTER_AREA), np.uint8)

    def _set_paused(self, is_paused: bool) -> None:
        if self.profile.pause and is_paused != self._is_paused:
            self.session.press(self.profile.pause)
            self._is_paused = is_paused

    def _scan(self, values: Mapping[str, Value], seconds: float) -> Tracker:
        end = time.monotonic() + seconds
        while True:
            try:
                return Tracker(self.session.memory, values)
            except SignatureError:
                if time.monotonic() >= end:
                    raise
            time.sleep(0.5)

    @contextmanager
    def _with_remedy(self) -> Iterator[None]:
        try:
            yield
        except SignatureError as error:
            raise SignatureError(
                f"{error} Check with `pokegym signature look` that `startup` ends in play. If it does, "
                "run `pokegym signature position` again, with a --save for each task. For a flag, delete "
                "it from the profile and record its task again."
            ) from None
