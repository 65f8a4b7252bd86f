"""Times of day, weather and indoor light."""

from typing import NamedTuple

from pokegym_env.city.geometry import Vector
from pokegym_env.city.render.canvas import Colour


class Lighting(NamedTuple):
    """Light is a factor for each of red, green and blue; 1 shows a surface as painted."""

    ambient: Vector
    sun: Vector
    lamp: Vector
    zenith: Colour
    haze: Colour
    visibility: float
    """Metres at which haze takes half of a colour."""
    towards_sun: Vector = (0.42, 0.81, -0.41)
    lights_on: bool = True


_NONE = (0.0, 0.0, 0.0)

LIGHTINGS = {
    "day": Lighting((0.74, 0.77, 0.87), (0.43, 0.37, 0.22), _NONE, 0x4A9BEE, 0xCFE6F6, 190, lights_on=False),
    "dusk": Lighting(
        (0.53, 0.44, 0.56),
        (0.62, 0.33, 0.06),
        (0.42, 0.3, 0.1),
        0x554C9C,
        0xFFAE78,
        130,
        (-0.74, 0.52, -0.43),
    ),
    "night": Lighting((0.17, 0.2, 0.34), (0.04, 0.06, 0.11), (0.72, 0.58, 0.3), 0x080C26, 0x222B55, 110),
    "fog": Lighting((0.8, 0.82, 0.85), (0.04, 0.04, 0.03), (0.14, 0.1, 0.02), 0xD3D8DD, 0xC4CAD1, 17),
    "indoors": Lighting((0.95, 0.9, 0.85), _NONE, (0.3, 0.26, 0.17), 0x201810, 0x201810, 150),
    "dim": Lighting((0.25, 0.24, 0.27), _NONE, (0.3, 0.26, 0.19), 0x060508, 0x060508, 40),
}
