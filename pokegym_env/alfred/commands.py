"""ALFRED's commands, each a verb and a type of object, and how a command picks its object."""

from collections.abc import Callable
from typing import NamedTuple

from pokegym_env.alfred.house import House, Thing

_FOODS = "Apple Bread Lettuce Potato Tomato"
_CARRIERS = "Bowl Box Cup Mug Pan Plate Pot"
_SMALL_THINGS = f"""{_FOODS} {_CARRIERS} {_FOODS.replace(" ", "Sliced ")}Sliced
    AlarmClock BaseballBat BasketBall Book ButterKnife CD Candle CellPhone Cloth CreditCard DishSponge
    Egg Fork Glassbottle HandTowel Kettle KeyChain Knife Ladle Laptop Newspaper Pen Pencil PepperShaker
    Pillow Plunger RemoteControl SaltShaker SoapBar SoapBottle Spatula Spoon SprayBottle Statue
    TennisRacket TissueBox ToiletPaper Vase Watch WateringCan WineBottle"""
_RECEPTACLES = f"""{_CARRIERS}
    ArmChair BathtubBasin Bed Cabinet Cart CoffeeMachine CoffeeTable CounterTop Desk DiningTable Drawer
    Dresser Fridge GarbageCan HandTowelHolder Microwave Ottoman Safe Shelf SideTable SinkBasin Sofa
    StoveBurner Toilet ToiletPaperHanger TVStand"""
_LIDDED = "Box Cabinet Drawer Fridge Laptop Microwave Safe"
_SWITCHED = "DeskLamp Faucet FloorLamp Microwave"


class _Verb(NamedTuple):
    kinds: str
    applies: Callable[[Thing, str | None], bool]
    """Whether the verb can act on an object, given the id of what the player holds."""


_VERBS = {
    "PickUp": _Verb(_SMALL_THINGS, lambda thing, held: not held and thing["pickupable"]),
    "PutIn": _Verb(_RECEPTACLES, lambda thing, held: bool(held) and thing["receptacle"]),
    "Open": _Verb(_LIDDED, lambda thing, _: thing["openable"] and not thing["isOpen"]),
    "Close": _Verb(_LIDDED, lambda thing, _: thing["openable"] and thing["isOpen"]),
    "TurnOn": _Verb(_SWITCHED, lambda thing, _: thing["toggleable"] and not thing["isToggled"]),
    "TurnOff": _Verb(_SWITCHED, lambda thing, _: thing["toggleable"] and thing["isToggled"]),
    "Slice": _Verb(_FOODS, lambda thing, held: "Knife" in (held or "") and thing["sliceable"]),
}


class Command(NamedTuple):
    """A verb, and the type of object that it acts on, which is empty for a move."""

    verb: str
    kind: str = ""


WAIT = Command("None")
COMMANDS = (
    WAIT,
    *map(Command, ("MoveAhead", "RotateLeft", "RotateRight", "LookUp", "LookDown")),
    *(Command(name, kind) for name, verb in _VERBS.items() for kind in sorted(verb.kinds.split())),
)
RULES = (
    "You are a household robot in one room, and see through your own camera. The previous view is the "
    "front view before your last action.\n"
    "MoveAhead goes 0.25 m. RotateLeft and RotateRight turn 90 degrees. LookUp and LookDown tilt the "
    "camera by 15 degrees.\n"
    "Every other command acts on the nearest object of its type that is in view and within 1.5 m. PutIn "
    "puts what you hold in or on it. You can hold one object. Open something before you put anything into "
    "it or take anything out. Slice needs a knife in your hand, and leaves slices such as AppleSliced.\n"
    "To heat an object, put it in the microwave, close that and turn it on. To cool one, put it in the "
    "fridge and close that. To clean one, put it in the sink basin and turn on the faucet. To examine one "
    "in the light, hold it and face a lamp that is on.\n"
    "A command fails if the way is blocked or nothing suitable is in reach, and only the picture tells you "
    "so. The episode ends by itself once the task is done, or after {failures} failed commands."
)


def target_of(command: Command, house: House) -> Thing | None:
    """Return the nearest visible object that `command` can act on. PutIn prefers an open receptacle."""

    def order(thing: Thing) -> tuple[bool, float]:
        return command.verb == "PutIn" and thing["openable"] and not thing["isOpen"], thing["distance"]

    in_reach = [
        thing
        for thing in house.things
        if thing["objectType"] == command.kind and thing["visible"] and thing["objectId"] != house.held
        if _VERBS[command.verb].applies(thing, house.held)
    ]
    return min(in_reach, key=order, default=None)
