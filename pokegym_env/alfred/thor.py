"""The only module that talks to the simulator: AI2-THOR 2.1.0, in which ALFRED's scenes were made."""

import functools
import importlib.metadata
import os
import queue
import shlex
import sys
import threading
import time
from collections.abc import Callable, Set
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.error import DependencyNotInstalled

from pokegym_env.alfred.house import House
from pokegym_env.alfred.tasks import Scene
from pokegym_env.errors import GameError
from pokegym_env.game import Image

SMALLEST_SIDE = 300
_WATCHDOG = str(Path(__file__).with_name("watchdog.py"))
_VERSION = "2.1.0"
_TIMEOUT_SECONDS = 180
_TILTS = {"LookUp": -15, "LookDown": 15}
_ACTIONS: dict[str, dict[str, Any]] = {
    **{name: {"action": name, "forceAction": True} for name in ("MoveAhead", "RotateLeft", "RotateRight")},
    "PickUp": {"action": "PickupObject"},
    "PutIn": {"action": "PutObject", "forceAction": True, "placeStationary": True},
    "Open": {"action": "OpenObject", "moveMagnitude": 1.0},
    "Close": {"action": "CloseObject", "forceAction": True},
    "TurnOn": {"action": "ToggleObjectOn"},
    "TurnOff": {"action": "ToggleObjectOff"},
    "Slice": {"action": "SliceObject"},
}


def find_build(executable: str | Path | None) -> Path:
    """Return the simulator's program, or say how to get it. Nothing is downloaded or started."""
    remedy = "pip install 'pokegym-env[alfred]'"
    try:
        from ai2thor.controller import Controller
    except ImportError as error:
        raise DependencyNotInstalled(
            f"Alfred-v0 needs the alfred extra, on Linux or macOS: {remedy}"
        ) from error
    if (version := importlib.metadata.version("ai2thor")) != _VERSION:
        raise DependencyNotInstalled(f"ALFRED's scenes need ai2thor {_VERSION}, and not {version}: {remedy}")
    path = Path(executable or Controller().executable_path()).expanduser().absolute()
    if not (path.is_file() and os.access(path, os.X_OK)):
        raise GameError(
            f"The AI2-THOR simulator is not at {path}. Name its program with executable=, or download it: "
            'python -c "from ai2thor.controller import Controller; Controller().download_binary()"'
        )
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise GameError("AI2-THOR needs an X server with OpenGL. Start one, and set DISPLAY.")
    return path


class Thor:
    """A running AI2-THOR simulator, which starts on construction and stops on `close`."""

    def __init__(self, build: Path, width: int, height: int) -> None:
        from ai2thor.controller import Controller

        self._controller = Controller(quality="MediumCloseFitShadows")
        # Left to find it, the controller would delete the user's other builds. It splits this like a shell.
        self._controller.local_executable_path = shlex.join(
            [sys.executable, "-I", _WATCHDOG, str(os.getpid()), str(build)]
        )
        self.is_open = True
        self._ask(
            functools.partial(self._controller.start, player_screen_width=width, player_screen_height=height)
        )

    @property
    def frame(self) -> Image:
        return np.array(self._controller.last_event.frame)

    @property
    def house(self) -> House:
        return House.of(self._controller.last_event.metadata)

    def restore(self, scene: Scene) -> bool:
        """Load a task's scene, and return whether the simulator accepted every step of the set-up."""
        camera = {"gridSize": 0.25, "cameraY": 0.75, "visibilityDistance": 1.5, "makeAgentsVisible": False}
        steps: list[dict[str, Any]] = [{"action": "Initialize", **camera}]
        if scene.object_toggles:
            steps.append({"action": "SetObjectToggles", "objectToggles": scene.object_toggles})
        if scene.dirty_and_empty:
            steps.append({"action": "SetStateOfAllObjects", "StateChange": "CanBeDirty", "forceAction": True})
            steps.append(
                {"action": "SetStateOfAllObjects", "StateChange": "CanBeFilled", "forceAction": False}
            )
        steps += [{"action": "SetObjectPoses", "objectPoses": scene.object_poses}, scene.init_action]
        self._ask(functools.partial(self._controller.reset, scene.floor_plan))
        taken = [self._step(**step) for step in steps]
        return all(taken)

    def move(self, verb: str) -> bool:
        """Move, turn or tilt the camera, and return whether that succeeded."""
        if verb not in _TILTS:
            return self._step(**_ACTIONS[verb])
        # The simulator's own LookUp and LookDown go by 30 degrees.
        agent = self._controller.last_event.metadata["agent"]
        pose = {
            "rotation": round(agent["rotation"]["y"], 4),
            "horizon": round(agent["cameraHorizon"] + _TILTS[verb], 3),
        }
        return self._step(action="TeleportFull", **agent["position"], **pose)

    def use(self, verb: str, target: str) -> bool:
        if verb == "PutIn":
            return self._step(**_ACTIONS[verb], objectId=self.house.held, receptacleObjectId=target)
        return self._step(**_ACTIONS[verb], objectId=target)

    def rinse(self, ids: Set[str]) -> None:
        """Clean these objects. The simulator cleans only what the stream touches, and a frame late."""
        self._step(action="Pass")
        for thing in self.house.things:
            if thing["objectId"] in ids and thing["dirtyable"] and thing["isDirty"]:
                self._step(action="CleanObject", objectId=thing["objectId"])

    def close(self) -> None:
        if self.is_open and self._controller.server:
            self.is_open = False
            self._controller.stop_unity()
            with suppress(queue.Full):  # Frees the server from the request that it holds, if it has one.
                self._controller.response_queue.put_nowait({})
            threading.Thread(target=self._controller.server.wsgi_server.shutdown, daemon=True).start()

    def _step(self, **action: Any) -> bool:
        event = self._ask(functools.partial(self._controller.step, action))
        return bool(event.metadata["lastActionSuccess"])

    def _ask(self, call: Callable[[], Any]) -> Any:
        """Return `call()`, run in a thread because the controller would wait for ever on a dead simulator."""
        from ai2thor.controller import process_alive

        reply: Future[Any] = Future()

        def run() -> None:
            try:
                reply.set_result(call())
            except Exception as error:
                reply.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while not wait([reply], 0.2).done and time.monotonic() < deadline:
            if self._controller.unity_pid and not process_alive(self._controller.unity_pid):
                break
        if reply.done() and not reply.exception():
            return reply.result()
        self.close()
        cause = f"failed: {reply.exception()}" if reply.done() else "has quit, or does not answer"
        raise GameError(
            f"AI2-THOR {cause}. Check that DISPLAY names an X server with OpenGL, and read Player.log in "
            "~/.config/unity3d."
        )
