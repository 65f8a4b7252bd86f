"""Shared colours, and the colours that instructions call by name."""

from pokegym_env.city.looks import Hue
from pokegym_env.city.render.canvas import GLOW, Colour

HUES: dict[Hue, Colour] = {
    "red": 0xE0282A,
    "yellow": 0xFFD21E,
    "green": 0x2FB344,
    "blue": 0x2468F0,
    "purple": 0xA03CD8,
    "white": 0xF8F8F8,
}
"""The named colours are few and far apart, so that a name picks out one of them in any light."""

CREAM = 0xF4ECDA
STONE = 0xCFC5B2
IRON = 0x28343A
WOOD = 0xA8703E
DARK_WOOD = 0x6A4428
GOLD = 0xE8B844
INK = 0x1E1A24
LEAF = 0x62B148
COPPER = 0x5FB39E
LAMPLIGHT = GLOW | 0xFFF0C4
BLOOMS = (0xF0506E, 0xFFD447, 0xFFFFFF, 0xF58FC0, 0xFF8A3C)
