"""Generate a task in a given town, and check that it is solvable by letting the oracle play it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from pokegym_env.city.oracle import NoPathError, Oracle
from pokegym_env.city.rng import StableRng
from pokegym_env.city.save import Save, TimeOfDay
from pokegym_env.city.state import VALUES
from pokegym_env.city.town.plan import Plan
from pokegym_env.city.world import World
from pokegym_env.memory.conditions import Condition
from pokegym_env.memory.evaluator import Evaluator
from pokegym_env.memory.values import Reader
from pokegym_env.tasks.generation import stories
from pokegym_env.tasks.generation.casting import CastBuilder, NoRoomError
from pokegym_env.tasks.generation.directions import Leg, UnclearError
from pokegym_env.tasks.generation.sites import Site
from pokegym_env.tasks.generation.tours import best_tour, legs_of, numbered, spot_of
from pokegym_env.tasks.task import MAX_BUDGET, Category, Instructions, Task

SHORTEST, LONGEST = 20, 220
"""The bounds on how many commands the oracle may need for a task."""
_COMMANDS_PER_LEVEL = {"interact": 180, "nav": 165, "locate": 125}


class TaskSpec(NamedTuple):
    """What to generate. `level` runs from 0, the smallest town and the shortest route, to 1."""

    id: str
    category: Category
    level: float
    lighting: TimeOfDay
    dim_rooms: bool

    @property
    def commands(self) -> float:
        """The number of commands that the oracle should need, roughly."""
        return 24 + _COMMANDS_PER_LEVEL[self.category] * self.level


class GeneratedTask(NamedTuple):
    """A generated task, with the meaning of each step of its `visual` instruction, which is privileged."""

    task: Task
    legs: list[Leg]


def town_size(level: float) -> int:
    """Return how many walkable tiles a town of this level has."""
    return round(4 + 38 * level)


def generate_task(spec: TaskSpec, plan: Plan, rng: StableRng) -> GeneratedTask | None:
    """Make one attempt. Return None if the town has no room for the cast, or no clear route that fits."""
    plot = _plot(spec, rng)
    if not (tour := best_tour(plan, plot, spec.commands, rng)):
        return None
    start, sites, _ = tour
    spot = spot_of(start)
    casting = CastBuilder(plan, spot, rng)
    try:
        story = _story(spec, plot, sites, casting, rng)
        visual, steps = (legs_of(plan, start, sites, story.at_each_site, each) for each in (True, False))
    except (NoRoomError, UnclearError):
        return None
    casting.fill_town()
    cast, lighting, dim_rooms = tuple(casting.cast), spec.lighting, spec.dim_rooms
    save = Save(town=plan, lighting=lighting, dim_rooms=dim_rooms, start=spot, cast=cast, quest=story.quest)
    needed = oracle_commands(save, story.success, seed=0)
    if needed is None or not SHORTEST <= needed <= LONGEST:
        return None
    budget = min(10 * math.ceil((2.5 * needed + 30) / 10), MAX_BUDGET)
    instructions = Instructions(
        visual=numbered(story.goal, visual), steps=numbered(story.goal, steps), goal=story.goal
    )
    task = Task(
        id=spec.id,
        category=spec.category,
        budget=budget,
        instructions=instructions,
        success=story.success,
        save=save,
    )
    return GeneratedTask(task, visual)


def oracle_commands(save: Save, success: Condition, seed: int, oracle: Oracle | None = None) -> int | None:
    """Return how many commands the oracle needs, or None if it cannot succeed. Nothing is rendered."""
    world, oracle = World.load(save, seed), oracle or Oracle()
    evaluator = Evaluator(Reader(world.state, VALUES), success)
    for used in range(MAX_BUDGET):
        if evaluator.success:
            return used
        try:
            command = oracle.command(world, evaluator.wanted())
        except NoPathError:
            return None
        world.press(command)
        evaluator.observe()
    return None


def _plot(spec: TaskSpec, rng: StableRng) -> Sequence[str]:
    """Return the role of each stop. A `waypoint` is a room or a roof, where arriving is unmistakable."""
    if spec.category == "interact":
        stages = 2 + (spec.level > 0.07 and rng.chance(0.85)) + (spec.level > 0.45 and rng.chance(0.7))
        return rng.choice([plot for plot in stories.PLOTS if len(plot) == stages])
    if spec.category == "nav" and rng.chance(2.5 * (spec.level - 0.45)):
        return "waypoint", "end"
    return ("end",)


def _story(
    spec: TaskSpec, plot: Sequence[str], sites: list[Site], casting: CastBuilder, rng: StableRng
) -> stories.Story:
    if spec.category == "nav":
        return stories.navigation(sites)
    if spec.category == "locate":
        return stories.localisation(sites[0], casting, 1 + round(4 * spec.level), rng)
    return stories.interaction(plot, sites, casting, rng)
