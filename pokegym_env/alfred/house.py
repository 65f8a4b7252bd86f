"""The state of a scene as the simulator reports it, ALFRED's goal conditions on it, and their scores."""

import math
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Self

from pokegym_env.alfred.tasks import AlfredTask

Thing = Mapping[str, Any]
"""An entry of the simulator's `metadata["objects"]`."""
_TREATMENTS = {
    "pick_heat_then_place_in_recep": "heated",
    "pick_cool_then_place_in_recep": "cooled",
    "pick_clean_then_place_in_recep": "cleaned",
}
POOLED = {"pooled_gcs": ("gcs", "conditions"), "pooled_pw_gcs": ("pw_gcs", "expert_steps")}
"""ALFRED's own figures. Each is the mean of one key of `info`, weighted by another."""


@dataclass(frozen=True)
class House:
    """The objects of a scene at one moment. `held` is the id of the one that the player carries."""

    things: list[Thing]
    held: str | None

    @classmethod
    def of(cls, metadata: Mapping[str, Any]) -> Self:
        carried = metadata["inventoryObjects"]
        return cls(metadata["objects"], carried[0]["objectId"] if carried else None)

    def named(self, name: str, ability: str) -> list[Thing]:
        """Return the objects with `ability` whose id contains `name`, as ALFRED's evaluation does."""
        return [thing for thing in self.things if name in thing["objectId"] and thing[ability]]

    def nearest(self, kind: str, other: Thing) -> Thing | None:
        def distance(thing: Thing) -> float:
            return math.dist(*([each["position"][axis] for axis in "xyz"] for each in (thing, other)))

        return min((each for each in self.things if each["objectType"] == kind), key=distance, default=None)


def ids_of(things: list[Thing]) -> set[str]:
    return {thing["objectId"] for thing in things}


def contents(*receptacles: Thing) -> set[str]:
    return {inside for each in receptacles for inside in each["receptacleObjectIds"] or ()}


def conditions(task: AlfredTask, house: House, treated: Mapping[str, Set[str]]) -> list[bool]:
    """Return whether each goal condition holds. `treated` maps `heated`, `cooled` and `cleaned` to ids."""
    targets, count = task.targets, 2 if task.kind == "pick_two_obj_and_place" else 1
    wanted = ids_of(house.named(targets.object_target + "Sliced" * targets.object_sliced, "pickupable"))
    sliced = [len(wanted) > number for number in range(count)] if targets.object_sliced else []
    if task.kind == "look_at_obj_in_light":
        lamps = house.named(targets.toggle_target, "toggleable")
        return [*sliced, house.held in wanted, any(lamp["isToggled"] and lamp["visible"] for lamp in lamps)]
    places = house.named(targets.parent_target, "receptacle")
    if task.kind == "pick_and_place_with_movable_recep":
        return [*sliced, *_stacked(wanted, house.named(targets.mrecep_target, "pickupable"), places)]
    if treatment := _TREATMENTS.get(task.kind):
        placed, ready = wanted & contents(*places), wanted & treated[treatment]
        return [*sliced, bool(placed), bool(ready), bool(placed & ready)]
    together = max((len(wanted & contents(place)) for place in places), default=0)
    return [*sliced, *(together > number for number in range(count))]


def _stacked(wanted: set[str], carriers: list[Thing], places: list[Thing]) -> list[bool]:
    loaded = [each for each in carriers if wanted & contents(each)]
    return [
        bool(loaded),
        bool(ids_of(carriers) & contents(*places)),
        any(ids_of(places).intersection(each["parentReceptacles"] or ()) for each in loaded),
    ]


def treatment_by(verb: str, target: Thing, house: House) -> tuple[str, set[str]] | None:
    """Return the treatment that a successful command gave, and to which ids. The simulator omits this."""
    match verb, target["objectType"]:
        case "TurnOn", "Microwave":
            return "heated", contents(*house.named(target["objectId"], "receptacle"))
        case "Close", "Fridge":
            return "cooled", contents(*house.named(target["objectId"], "receptacle"))
        case "TurnOn", "Faucet" if basin := house.nearest("SinkBasin", target):
            return "cleaned", contents(basin)
    return None


def score(met: int, conditions: int, steps: int, expert_steps: int) -> dict[str, Any]:
    gcs = met / conditions
    return {
        "success": met == conditions,
        "score": gcs,
        "gcs": gcs,
        "pw_gcs": gcs * (expert_steps / max(steps, expert_steps)),
        "conditions_met": met,
        "conditions": conditions,
        "expert_steps": expert_steps,
    }


def summarise(infos: Iterable[Mapping[str, Any]]) -> dict[str, float]:
    """Return the paper's means and ALFRED's pooled figures, given the last `info` of each episode."""
    if not (episodes := list(infos)):
        raise ValueError("There is nothing to summarise. Give the last `info` of at least one episode.")
    columns = {key: [each[key] for each in episodes] for key in ("success", *sum(POOLED.values(), ()))}
    means = {key: fmean(columns[key]) for key in ("success", "gcs", "pw_gcs")}
    return means | {name: fmean(columns[key], columns[weight]) for name, (key, weight) in POOLED.items()}
