"""The adapter through which the environment plays the built-in city."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import Any

from pokegym_env.city.oracle import NoPathError, Oracle
from pokegym_env.city.render.renderer import Renderer
from pokegym_env.city.rules import distraction
from pokegym_env.city.state import LATENT_VALUES
from pokegym_env.city.text_view import TextView, message
from pokegym_env.city.view import TURNS, View
from pokegym_env.city.world import World
from pokegym_env.commands import Command
from pokegym_env.errors import TaskError
from pokegym_env.game import Direction, GoalDistance, Image, PlayerState
from pokegym_env.memory.conditions import Ranges, Read
from pokegym_env.memory.values import Reader
from pokegym_env.move_stats import INEFFECTIVE_BELOW
from pokegym_env.tasks.task import CityTask, PlayableTask


class City:
    """The built-in city as a `Game`: it loads a task's save, applies commands and renders the views."""

    ineffective_below = INEFFECTIVE_BELOW

    world: World

    def __init__(self, width: int, height: int, smooth: bool, rules: str) -> None:
        self.picture_settings, self.rules = (width, height, smooth), rules
        self._task: CityTask | None = None
        self._view: View | None = None
        self.oracle = Oracle()

    def check(self, task: PlayableTask) -> None:
        if not isinstance(task, CityTask):
            raise TaskError(f"Task {task.id} is for a game in a window. Set backend=desktop and its profile.")

    def load(self, task: PlayableTask, seed: int) -> Read:
        assert isinstance(task, CityTask)
        if task is not self._task:
            with checking_positions(task.id):
                task.save.check_positions()
        self._task, self.world = task, World.load(task.save, seed)
        self.reader = Reader(self.world.state, LATENT_VALUES)
        return self.reader

    def press(self, command: Command) -> None:
        self.world.press(command)

    def player_state(self) -> PlayerState:
        player = self.world.player
        return PlayerState(player.place, player.heading, distraction(self.world.record))

    def name_of(self, place: int, distraction: int) -> str:
        return self.world.name_of(place, distraction)

    def look(self, direction: Direction) -> Image:
        return self.view().draw(self.world, self._renderer, TURNS[direction])

    def text(self) -> str:
        """Return what the player can see and hear, in words."""
        return self._text_view.describe(self.world, self.view())

    def message(self) -> str:
        """Return the dialogue and the verdict that are on the screen."""
        return message(self.world)

    def view(self) -> View:
        if self._view is None or self._view.save is not self.world.save:
            self._view = View(self.world.save)
        return self._view

    @cached_property
    def _renderer(self) -> Renderer:
        return Renderer(*self.picture_settings)

    @cached_property
    def _text_view(self) -> TextView:
        return TextView()

    def pause(self) -> None:
        """The city moves only when the player does."""

    def expert_commands(self, wanted: Sequence[Ranges], count: int) -> list[Command]:
        with self._finding_a_way():
            return self.oracle.commands(self.world, wanted, count)

    def way_left(self, wanted: Sequence[Ranges]) -> GoalDistance:
        with self._finding_a_way():
            goal = int(self.world.quest.stage), *wanted
            return GoalDistance(goal, self.oracle.distance(self.world, wanted))

    def _finding_a_way(self) -> AbstractContextManager[None]:
        assert self._task is not None
        return finding_a_way(self._task.id)

    def close(self) -> None:
        """The city holds nothing but memory."""

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the game in progress, and leaves out what can be drawn or worked out again."""
        in_progress = {
            name: value for name, value in vars(self).items() if name in ("_task", "world", "reader")
        }
        return City, (*self.picture_settings, self.rules), in_progress


@contextmanager
def checking_positions(task_id: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise TaskError(f"Task {task_id} cannot start: {error}.") from None


@contextmanager
def finding_a_way(task_id: str) -> Iterator[None]:
    try:
        yield
    except NoPathError as error:
        raise TaskError(
            f"The oracle finds no way through {task_id}: {error}. Check its map and `success`."
        ) from None
