"""Generate a latent task in a given town, and set its budget by letting the oracle play it."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pokegym_env.city.oracle import NoPathError, Oracle
from pokegym_env.city.rng import StableRng
from pokegym_env.city.save import Save
from pokegym_env.city.town.plan import Plan
from pokegym_env.city.world import World
from pokegym_env.tasks.generation.casting import NoRoomError
from pokegym_env.tasks.generation.directions import UnclearError
from pokegym_env.tasks.generation.generator import oracle_commands
from pokegym_env.tasks.latent.choosing import draft_chain, draft_fact, draft_rule
from pokegym_env.tasks.latent.drafts import Draft, LatentSpec
from pokegym_env.tasks.latent.searching import draft_map
from pokegym_env.tasks.latent.task import Kind, LatentTask
from pokegym_env.tasks.task import MAX_BUDGET


class Design(NamedTuple):
    """How one kind is made.

    Attributes:
        tiles: The walkable tiles of its smallest town and of its largest.
        longest: The most commands that the oracle may need.
        slack: The budget, as a multiple of what the oracle needs at most.
    """

    draft: Callable[[LatentSpec, Plan, StableRng], Draft]
    tiles: tuple[int, int]
    longest: int
    slack: float


DESIGNS: dict[Kind, Design] = {
    "fact": Design(draft_fact, (10, 22), 60, 2.5),
    "chain": Design(draft_chain, (10, 22), 100, 2.2),
    "rule": Design(draft_rule, (10, 22), 60, 3),
    "map": Design(draft_map, (52, 62), 100, 1.3),
}
_LEAST_BUDGET = 90
_STARTS_TRIED = 2


def town_size(kind: Kind, level: float) -> int:
    smallest, largest = DESIGNS[kind].tiles
    return round(smallest + (largest - smallest) * level)


def generate_latent_task(spec: LatentSpec, plan: Plan, rng: StableRng) -> LatentTask | None:
    """Make one attempt. Return None if the town has no room, or no route that is clear and short."""
    design = DESIGNS[spec.kind]
    try:
        draft = design.draft(spec, plan, rng)
    except (NoRoomError, UnclearError):
        return None
    light = {"lighting": spec.lighting, "dim_rooms": spec.lighting != "day"}
    save = Save.model_validate(
        light | {key: getattr(draft, key) for key in ("town", "start", "carrying", "cast", "quest")}
    )
    task = LatentTask(
        id=spec.id,
        category=spec.kind,
        budget=MAX_BUDGET,
        instructions=draft.instructions,
        save=save,
        **draft.secret,
    )
    if _commits_on_arrival(task):
        return None
    needed = 0
    try:
        for commands in _oracle_commands(task):
            if commands is None or (needed := max(needed, commands)) > design.longest:
                return None
    except NoPathError:
        return None
    return task.model_copy(update={"budget": max(10 * math.ceil(design.slack * needed / 10), _LEAST_BUDGET)})


def _commits_on_arrival(task: LatentTask) -> bool:
    """Whether pressing A twice at some door or ladder would choose an option on its other side, unseen."""
    options = {name for choice in task.choices or () for name in choice.options}
    numbers = {number for number, actor in enumerate(task.save.cast) if actor.name in options}
    world = World.load(task.variant(0, seed=0).save, 0)
    fixtures = (fixture for place in world.town for fixture in place.fixtures)
    for place, pose in filter(None, (fixture.leads_to for fixture in fixtures)):
        world.put_player(place, pose)
        if (focus := world.focus(pose.heading)) and focus.number in numbers:
            return True
    return False


def _oracle_commands(task: LatentTask) -> Iterator[int | None]:
    """Yield what the oracle needs for each option of each stage, from the starts furthest from it."""
    oracle, counts = Oracle(), task.option_counts
    # With n options at each stage, the n variants that pick alike at each have every option.
    for number in range(0, task.variant_count, (task.variant_count - 1) // (counts[0] - 1)):
        variant = task.variant(number, seed=0)
        saves = [variant.save.model_copy(update={"start": start}) for start in task.starts]
        saves.sort(key=lambda save: -oracle.distance(World.load(save, 0), [variant.success.ranges()]))
        yield from (oracle_commands(save, variant.success, 0, oracle) for save in saves[:_STARTS_TRIED])
