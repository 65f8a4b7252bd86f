"""The mesh of anyone or anything in the cast, at each point of the walk cycle."""

from functools import cache, lru_cache

from pokegym_env.city.art import creatures, people, textures, things
from pokegym_env.city.art.palette import HUES, INK
from pokegym_env.city.looks import Creature, Look, Person
from pokegym_env.city.render.canvas import GLOW
from pokegym_env.city.render.mesh import Mesh, MeshBuilder, Paint, around

WALK_CYCLE = (1.0, 0.4, -1.0, -0.4)
"""The stride at each step of a walk."""
_MARKER = GLOW | 0xFFE23C


@lru_cache(maxsize=512)
def figure(look: Look | None, stride: float = 0.0) -> Mesh:
    """`None` is the player."""
    mesh = MeshBuilder()
    if look is None:
        people.add_player(mesh, stride)
    elif isinstance(look, Person):
        people.add_person(mesh, look, stride)
    elif isinstance(look, Creature):
        creatures.BUILDERS[look.species](mesh, HUES[look.colour], stride)
    else:
        things.BUILDERS[look.item](mesh, HUES[look.colour])
    mesh.ground(around(0, 0, 0.58), 0.035, Paint(textures.blob, INK, pane=True))
    return mesh.build(hide_near=True)


@cache
def arrow() -> Mesh:
    """Hangs over whatever PressA would act on."""
    mesh = MeshBuilder()
    mesh.lathe((0, 0), [(0.01, 0), (0.17, 0.2), (0.06, 0.2), (0.06, 0.42), (0, 0.42)], _MARKER, 6)
    return mesh.build(hide_near=True)


@cache
def ring() -> Mesh:
    """Lies on the ground under the arrow."""
    mesh = MeshBuilder()
    mesh.ground(around(0, 0, 0.75), 0.05, Paint(textures.ring, _MARKER, pane=True))
    return mesh.build()
