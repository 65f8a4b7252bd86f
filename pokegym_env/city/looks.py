"""The appearance of people, creatures and things. `str(look)` is how an instruction describes one."""

from typing import Annotated, Literal

from pydantic import Field

from _pokegym.validation import StrictModel

Hue = Literal["red", "yellow", "green", "blue", "purple", "white"]
Hat = Literal["top hat", "straw hat", "cap", "party hat", "no hat"]
Species = Literal["hopper", "strider", "drifter", "lodger", "curl"]
Item = Literal["suitcase", "gift box", "umbrella", "watering can", "drum"]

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


Look = Annotated[Person | Creature | Thing, Field(discriminator="kind")]
