"""The adapter through which the environment plays the built-in city."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pokegym_env.city.motion import STRIDE
from pokegym_env.city.oracle import NoPathError, Oracle
from pokegym_env.city.render.renderer import Renderer
from pokegym_env.city.state import VALUES
from pokegym_env.city.view import View
from pokegym_env.city.world import TIME_TO_READ, TURN, World
from pokegym_env.commands import Command
from pokegym_env.errors import TaskError
from pokegym_env.game import Direction, GoalDistance, Image, PlayerState
from pokegym_env.memory.conditions import Ranges, Read
from pokegym_env.memory.values import Reader
from pokegym_env.move_stats import INEFFECTIVE_BELOW
from pokegym_env.tasks import Task
from pokegym_env.tasks.task import AnyTask

_TURNS = {"front": 0, "left": -90, "right": 90}


class City:
    """The built-in city as a `Game`: it loads a task's save, applies commands and renders the views."""

    ineffective_below = INEFFECTIVE_BELOW
    rules = (
        "You are the figure with the teal coat and the orange backpack in a 3D town, seen from behind. "
        "The front view looks ahead, and the previous view is the front view before your last action. "
        "For the left and right views the camera swings round you by 90 degrees, so they look across you. "
        "Where a wall is behind it, the camera moves in, and you may drop out of the picture.\n"
        f"MoveForward, MoveBackward, MoveLeft and MoveRight each take a step of {STRIDE} m without turning. "
        "A street is about ten steps wide, and so is a house. "
        "In directions, a short way is one house, a fair way two or three, and a long way more. "
        f"RotateLeft and RotateRight turn {TURN} degrees, so three make a quarter turn. "
        "You may not be lined up with the street: side-step to keep off the walls.\n"
        "PressA talks, greets, gives, picks up, opens a door or climbs a ladder. It works within three steps "
        "of something that you face: a yellow arrow and ring then mark it, and a prompt appears. "
        "Trying the wrong person or thing costs only the command. "
        f"What is said stays at the bottom of the front view for {TIME_TO_READ} commands; "
        "you need not dismiss it. Stairs are climbed by walking up them. "
        "A corner shop has its sign on every side, but a door on only one.\n"
        "Walls, glass, fences, water, people and small objects block you, and nothing but the picture tells "
        "you so. Every command counts against the budget. The episode ends by itself once the task is done."
    )

    _task: Task
    _world: World

    def __init__(self, width: int, height: int, smooth: bool) -> None:
        self._settings = width, height, smooth
        self._renderer = Renderer(width, height, smooth)
        self._view: View | None = None
        self._oracle = Oracle()
        self._drawn = False

    def check(self, task: AnyTask) -> None:
        if not isinstance(task, Task):
            raise TaskError(f"Task {task.id} is for a game in a window. Set backend=desktop and its profile.")

    def load(self, task: AnyTask, seed: int) -> Read:
        assert isinstance(task, Task)
        if self._view is None or self._view.save != task.save:
            try:
                task.save.check_positions()
            except ValueError as error:
                raise TaskError(f"Task {task.id} cannot start: {error}.") from None
            self._view, self._oracle = View(task.save), Oracle()
        self._task, self._world, self._drawn = task, World.load(task.save, seed), False
        return Reader(self._world.state, VALUES)

    def press(self, command: Command) -> None:
        self._world.press(command)
        self._drawn = False

    def player_state(self) -> PlayerState:
        return PlayerState(self._world.player.place, self._world.player.heading, self._world.distraction())

    def look(self, direction: Direction) -> Image:
        self._view = self._view or View(self._world.save)
        if not self._drawn:
            self._view.update(self._world)
            self._drawn = True
        return self._view.draw(self._world, self._renderer, _TURNS[direction])

    def pause(self) -> None:
        """The city moves only when the player does."""

    def expert_commands(self, wanted: Sequence[Ranges], count: int) -> list[Command]:
        with self._finding_a_way():
            return self._oracle.commands(self._world, wanted, count)

    def way_left(self, wanted: Sequence[Ranges]) -> GoalDistance:
        with self._finding_a_way():
            goal = int(self._world.quest.stage), *wanted
            return GoalDistance(goal, self._oracle.distance(self._world, wanted))

    @contextmanager
    def _finding_a_way(self) -> Iterator[None]:
        try:
            yield
        except NoPathError as error:
            raise TaskError(
                f"The oracle finds no way through {self._task.id}: {error}. Check its map and `success`."
            ) from None

    def close(self) -> None:
        """The city holds nothing but memory."""

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the game in progress, and leaves out what can be drawn or worked out again."""
        in_progress = {name: value for name, value in vars(self).items() if name in ("_task", "_world")}
        return City, self._settings, in_progress
