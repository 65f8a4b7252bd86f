"""The goal conditions of ALFRED's seven kinds of task."""

from collections.abc import Mapping, Set

from pokegym_env.alfred.house import House, Thing, contents, ids_of
from pokegym_env.alfred.tasks import AlfredTask

_TREATMENTS = {
    "pick_heat_then_place_in_recep": "heated",
    "pick_cool_then_place_in_recep": "cooled",
    "pick_clean_then_place_in_recep": "cleaned",
}


def conditions(task: AlfredTask, house: House, treated: Mapping[str, Set[str]]) -> list[bool]:
    """Whether each condition holds. `treated` has the ids that were `heated`, `cooled` and `cleaned`."""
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
    """What a command that has just worked did, and to which objects. The simulator does not keep track."""
    match verb, target["objectType"]:
        case "TurnOn", "Microwave":
            return "heated", contents(*house.named(target["objectId"], "receptacle"))
        case "Close", "Fridge":
            return "cooled", contents(*house.named(target["objectId"], "receptacle"))
        case "TurnOn", "Faucet" if basin := house.nearest("SinkBasin", target):
            return "cleaned", contents(basin)
    return None
