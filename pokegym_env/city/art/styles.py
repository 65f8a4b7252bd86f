"""The catalogue of shops and of house styles."""

from typing import Literal, NamedTuple

from pokegym_env.city.art import icons
from pokegym_env.city.render.canvas import Colour


class Shop(NamedTuple):
    sign: str
    colour: Colour
    icon: icons.Icon

    @property
    def name(self) -> str:
        """What instructions call it."""
        stands_alone = self.sign in ("BAKERY", "CAFE", "CLINIC", "GROCER", "HOTEL")
        return f"the {self.sign}" if stands_alone else f"the {self.sign} shop"


SHOPS = {
    "B": Shop("BAKERY", 0xB8541E, icons.loaf),
    "C": Shop("CAFE", 0x177A72, icons.cup),
    "F": Shop("FLOWERS", 0xD03C82, icons.flower),
    "G": Shop("GROCER", 0x348A34, icons.apple),
    "H": Shop("HOTEL", 0x64349A, icons.bed),
    "I": Shop("ICE CREAM", 0x1E94C4, icons.cone),
    "K": Shop("BOOKS", 0x27408E, icons.book),
    "L": Shop("CLINIC", 0x2A9A7A, icons.cross),
    "M": Shop("MUSIC", 0x3A3248, icons.notes),
    "O": Shop("POST", 0xC28A10, icons.envelope),
    "P": Shop("PIZZA", 0xBC2630, icons.slice_of_pizza),
    "T": Shop("TOYS", 0xE2662A, icons.teddy),
}
"""By their letter on a map."""


class Style(NamedTuple):
    wall: Colour
    finish: Literal["brick", "stone", "plaster", "timber"]
    accent: Colour
    """Shutters and the front door."""
    windows: Literal["shuttered", "arched", "tall"]
    roof: Colour


STYLES = (
    Style(0xC8694A, "brick", 0x2C6650, "shuttered", 0x5C6880),
    Style(0xE8D9B6, "stone", 0x3C568E, "tall", 0x566480),
    Style(0xF2C468, "plaster", 0x3F7C88, "shuttered", 0xC0603E),
    Style(0xA6C8DC, "plaster", 0xF2F0E6, "arched", 0x5C6880),
    Style(0xF0B0A2, "plaster", 0x5E8A62, "shuttered", 0xB85A3E),
    Style(0xF6EEDC, "timber", 0x8E3A2E, "tall", 0x9A4E38),
    Style(0x9C5646, "brick", 0x243448, "arched", 0x485064),
    Style(0xB8D0A4, "plaster", 0x9A5438, "tall", 0xC0603E),
    Style(0xDCD6CE, "stone", 0x7A3050, "arched", 0x4E8A80),
    Style(0xCDB8DC, "plaster", 0x4A4678, "shuttered", 0x566480),
)
