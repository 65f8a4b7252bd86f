"""The appearance of people, creatures, things and devices. `str(look)` is how an instruction names one."""

from collections.abc import Sequence
from typing import Annotated, Literal, get_args

from pydantic import Field

from _pokegym.validation import StrictModel
from pokegym_env.city.rng import StableRng

Hue = Literal["red", "yellow", "green", "blue", "purple", "white"]
Hat = Literal["top hat", "straw hat", "cap", "party hat", "no hat"]
Species = Literal["hopper", "strider", "drifter", "lodger", "curl"]
Item = Literal["suitcase", "gift box", "umbrella", "watering can", "drum"]
Mechanism = Literal["gate", "chest", "bell", "lever"]

SPECIES: dict[Species, str] = {
    "hopper": "long-eared creature",
    "strider": "long-legged bird",
    "drifter": "floating fish",
    "lodger": "tortoise with a house on its back",
    "curl": "giant snail",
}
"""Instructions describe a creature by its shape, since no player knows its name."""


class Person(StrictModel):
    """The look of a person, who is told apart by the `colour` of their coat and by their hat."""

    kind: Literal["person"] = "person"
    colour: Hue
    hat: Hat = "no hat"
    features: int = Field(default=0, ge=0)
    """Picks skin, hair and the cut of the coat. No instruction depends on them."""

    def __str__(self) -> str:
        hat = "with no hat" if self.hat == "no hat" else f"and a {self.hat}"
        return f"the person in a {self.colour} coat {hat}"


class Creature(StrictModel):
    """The look of an animal, which is told apart by its colour and species."""

    kind: Literal["creature"] = "creature"
    colour: Hue
    species: Species

    def __str__(self) -> str:
        return f"the {self.colour} {SPECIES[self.species]}"


class Thing(StrictModel):
    """The look of an object that can be picked up, which is told apart by its colour and kind."""

    kind: Literal["thing"] = "thing"
    colour: Hue
    item: Item

    def __str__(self) -> str:
        return f"the {self.colour} {self.item}"


class Device(StrictModel):
    """The look of an object that is used where it stands, which is told apart by its colour and kind."""

    kind: Literal["device"] = "device"
    colour: Hue
    item: Mechanism

    def __str__(self) -> str:
        return f"the {self.colour} {self.item}"


Look = Annotated[Person | Creature | Thing | Device, Field(discriminator="kind")]
LookKind = Literal["person", "creature", "thing", "device"]

SHAPES: dict[str, tuple[str, tuple[str, ...]]] = {
    "person": ("hat", get_args(Hat)),
    "creature": ("species", get_args(Species)),
    "thing": ("item", get_args(Item)),
    "device": ("item", get_args(Mechanism)),
}
"""For each kind of look, the field that tells two of one colour apart, and its values."""
_CLASSES: dict[str, type[Look]] = {"person": Person, "creature": Creature, "thing": Thing, "device": Device}


def draw_look(kind: str, colours: Sequence[str], shapes: Sequence[str], rng: StableRng) -> Look:
    """Return a look of this kind, with one of these colours and one of these shapes."""
    fields: dict[str, object] = {"colour": rng.choice(colours), SHAPES[kind][0]: rng.choice(shapes)}
    return _CLASSES[kind].model_validate(
        fields | ({"features": rng.randint(0, 419)} if kind == "person" else {})
    )
