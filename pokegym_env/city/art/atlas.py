"""The one picture that holds every texture."""

from functools import cache

import pokegym_env.city.art.facades  # noqa: F401  (adds its textures to the list)
from pokegym_env.city.art.textures import TEXTURES
from pokegym_env.city.render.texture import Atlas, paint_atlas


@cache
def atlas(lights_on: bool) -> Atlas:
    return paint_atlas(TEXTURES, lights_on)
