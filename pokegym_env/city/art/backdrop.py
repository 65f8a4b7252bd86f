"""What lies beyond the town: a skyline, clouds and the moon."""

from functools import cache

from pokegym_env.city.art import textures
from pokegym_env.city.art.styles import STYLES
from pokegym_env.city.geometry import Frame
from pokegym_env.city.render.canvas import GLOW
from pokegym_env.city.render.mesh import Mesh, MeshBuilder, Placed, around
from pokegym_env.city.render.primitives import Paint
from pokegym_env.city.rng import StableRng


@cache
def backdrop(lighting: str) -> tuple[Placed, ...]:
    """Return the distant scenery for a lighting, placed round the origin and clear of the largest town."""
    rng = StableRng("backdrop")
    placed = [(_plain(), Frame(0, 0))]
    if lighting == "fog":
        return tuple(placed)
    for heading in range(0, 360, 15):
        where = Frame(0, 0, heading).moved(z=rng.uniform(105, 130), turn=-heading)
        placed.append((_far_building(heading // 15 % 6), where))
    if lighting == "night":
        placed += [(_stars(heading), Frame(0, 0, heading).moved(z=170)) for heading in range(0, 360, 45)]
    else:
        for heading in range(10, 360, 32):
            where = Frame(0, 0, heading).moved(z=rng.uniform(110, 150), y=rng.uniform(38, 72))
            placed.append((_cloud(heading % 3), where))
    return tuple(placed)


@cache
def _plain() -> Mesh:
    mesh = MeshBuilder()
    mesh.ground(around(0, 0, 300), -0.6, 0x7CA868)
    return mesh.build()


@cache
def _far_building(number: int) -> Mesh:
    mesh, style, top = MeshBuilder(), STYLES[number], 13 + number * 7 % 5 * 3.5
    mesh.walls(around(0, 0, 9), -1, top, Paint(textures.far_windows, style.wall, repeat=12))
    mesh.hip(around(0, 0, 9.4), top, around(0, 0, 5, 0), top + 6, style.roof)
    return mesh.build()


@cache
def _cloud(number: int) -> Mesh:
    mesh, rng = MeshBuilder(), StableRng("cloud", number)
    for x, radius in ((-11, 4), (-5, 6.5), (2, 7.5), (9, 5), (14, 3)):
        mesh.ball((x, radius * rng.uniform(0.3, 0.5), 0), (radius * 1.3, radius * 0.68, radius), 0xFFFFFF)
    return mesh.build()


@cache
def _stars(heading: int) -> Mesh:
    mesh, rng = MeshBuilder(), StableRng("stars", heading)
    for _ in range(10):
        mesh.ball((rng.uniform(-70, 70), rng.uniform(40, 110), 0), rng.uniform(0.45, 0.75), GLOW | 0xFFFFFF)
    if heading == 135:
        mesh.ball((0, 75, -40), 7, GLOW | 0xFFFFE8)
    return mesh.build()
