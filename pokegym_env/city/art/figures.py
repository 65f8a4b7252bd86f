"""The meshes of the player and the cast: people, creatures, things and devices.

People are about 1.75 m tall, with large heads so that hats and faces read from afar. Things are a little
larger than life, so that they can be told apart across a street.
"""

from collections.abc import Callable
from functools import cache, lru_cache

from pokegym_env.city.art import textures
from pokegym_env.city.art.devices import DEVICES
from pokegym_env.city.art.palette import CREAM, DARK_WOOD, GOLD, HUES, INK, IRON, LAMPLIGHT, WOOD
from pokegym_env.city.looks import Creature, Device, Hat, Item, Look, Person, Species
from pokegym_env.city.render.canvas import GLOW, Colour, darker, lighter, mix
from pokegym_env.city.render.mesh import Mesh, MeshBuilder, around
from pokegym_env.city.render.primitives import Paint

WALK_CYCLE = (1.0, 0.4, -1.0, -0.4)
"""The stride at each step of a walk."""
_MARKER = GLOW | 0xFFE23C


@lru_cache(maxsize=5000)  # about 7 kB each, and enough for the casts of all the towns that are kept
def figure(look: Look | None, stride: float = 0.0) -> Mesh:
    """Return the mesh of `look`, or of the player for None. `stride` is from -1 to 1, and 0 at rest."""
    mesh = MeshBuilder()
    if look is None:
        _add_player(mesh, stride)
    elif isinstance(look, Person):
        _add_person(mesh, look, stride)
    elif isinstance(look, Creature):
        _CREATURES[look.species](mesh, HUES[look.colour], stride)
    elif isinstance(look, Device):
        DEVICES[look.item](mesh, HUES[look.colour])
    else:
        _THINGS[look.item](mesh, HUES[look.colour])
    mesh.ground(around(0, 0, 0.58), 0.035, Paint(textures.blob, INK, pane=True))
    return mesh.build(hide_near=True)


@cache
def arrow() -> Mesh:
    """Return the arrow that hangs over whatever PressA would act on."""
    mesh = MeshBuilder()
    mesh.lathe((0, 0), [(0.01, 0), (0.17, 0.2), (0.06, 0.2), (0.06, 0.42), (0, 0.42)], _MARKER, 6)
    return mesh.build(hide_near=True)


@cache
def ring() -> Mesh:
    """Return the ring that lies on the ground under the arrow."""
    mesh = MeshBuilder()
    mesh.ground(around(0, 0, 0.75), 0.05, Paint(textures.ring, _MARKER, pane=True))
    return mesh.build()


_SKINS = (0xF8D2B0, 0xE0AC80, 0xB47C52, 0x84563A)
_HAIRS = (0x3A2A22, 0x7A4A26, 0x22202A, 0xB4642E, 0xB8B4B0)
_TROUSERS = (0x3C4258, 0x5A4A3E, 0x34343C)
_HEAD = 1.47


def _add_person(mesh: MeshBuilder, look: Person, stride: float) -> None:
    coat, skin, hair = HUES[look.colour], _SKINS[look.features % 4], _HAIRS[look.features % 5]
    _add_body(mesh, coat, _TROUSERS[look.features % 3], skin, stride)
    _add_head(mesh, skin, hair)
    if look.features % 7 < 3:
        mesh.ball((0, 0.68, 0), (0.29, 0.27, 0.24), coat)
    if look.features // 4 % 3 == 0:
        mesh.ball((0, _HEAD - 0.13, -0.11), (0.26, 0.3, 0.18), hair)
    _add_hat(mesh, look.hat)


def _add_player(mesh: MeshBuilder, stride: float) -> None:
    """The player's teal coat is unique, and the figure is short enough not to hide what is just ahead."""
    mesh.scale = 0.84
    _add_body(mesh, 0x18A8A8, 0x2E3650, _SKINS[1], stride)
    _add_head(mesh, _SKINS[1], 0x5A3620)
    mesh.limb((0, _HEAD + 0.16, -0.05), (0.08, _HEAD + 0.38, -0.14), 0.05, 0x5A3620)
    mesh.ball((0, 0.95, -0.22), (0.19, 0.23, 0.13), 0xF5862A)
    mesh.ball((0, 0.86, -0.31), (0.13, 0.1, 0.07), darker(0xF5862A, 0.2))
    mesh.limb((-0.23, 1.16, -0.23), (0.23, 1.16, -0.23), 0.07, CREAM)


def _add_body(mesh: MeshBuilder, coat: Colour, trousers: Colour, skin: Colour, stride: float) -> None:
    mesh.ball((0, 0.91, 0), (0.245, 0.36, 0.19), coat)
    mesh.ball((0, 1.08, 0), (0.26, 0.16, 0.17), coat)
    mesh.ball((0, 1.22, 0.01), (0.15, 0.06, 0.14), CREAM)
    for y in (0.85, 1.0):
        mesh.ball((0, y, 0.185), 0.025, GOLD)
    for side in (-1, 1):
        swing = side * stride
        lift = max(-swing, 0) * 0.1
        mesh.limb((side * 0.1, 0.85, -0.05 * swing), (side * 0.115, lift, 0.27 * swing), 0.1, trousers)
        mesh.ball((side * 0.115, 0.065 + lift, 0.04 + 0.25 * swing), (0.085, 0.07, 0.14), 0x4A3226)
        mesh.limb((side * 0.23, 1.2, 0.02 * swing), (side * 0.35, 0.63, -0.24 * swing), 0.08, coat)
        mesh.ball((side * 0.345, 0.65, -0.23 * swing), 0.062, skin)


def _add_head(mesh: MeshBuilder, skin: Colour, hair: Colour) -> None:
    mesh.ball((0, _HEAD, 0.01), (0.24, 0.235, 0.23), skin)
    mesh.ball((0, _HEAD + 0.05, -0.045), (0.26, 0.24, 0.245), hair)
    mesh.ball((0.04, _HEAD + 0.17, 0.11), (0.18, 0.085, 0.12), hair)
    mesh.ball((0, _HEAD - 0.04, 0.235), 0.028, darker(skin, 0.1))
    mesh.ball((0, _HEAD - 0.115, 0.2), (0.045, 0.016, 0.02), mix(skin, 0xA03030, 0.7))
    for side in (-1, 1):
        mesh.ball((side * 0.09, _HEAD + 0.01, 0.212), (0.03, 0.045, 0.022), INK)
        mesh.ball((side * 0.243, _HEAD - 0.03, 0.02), (0.03, 0.05, 0.04), skin)


def _add_hat(mesh: MeshBuilder, hat: Hat) -> None:
    brim = _HEAD + 0.19
    if hat == "top hat":
        mesh.ball((0, brim, 0), (0.36, 0.035, 0.36), 0x26242C)
        mesh.lathe((0, 0), [(0.21, brim), (0.24, brim + 0.48), (0, brim + 0.48)], 0x302E38, 10)
        mesh.lathe((0, 0), [(0.225, brim + 0.03), (0.23, brim + 0.12)], 0xB8B4B0, 10)
    elif hat == "straw hat":
        mesh.ball((0, brim, 0), (0.54, 0.05, 0.54), 0xE6C47E)
        mesh.ball((0, brim + 0.04, -0.01), (0.25, 0.2, 0.25), 0xE6C47E)
        mesh.ball((0, brim + 0.06, -0.01), (0.265, 0.06, 0.265), 0x7A4A26)
    elif hat == "cap":
        mesh.ball((0, brim - 0.01, -0.02), (0.285, 0.17, 0.29), 0x48D0E8)
        mesh.ball((0, brim - 0.03, 0.27), (0.22, 0.035, 0.27), 0xFFFFFF)
    elif hat == "party hat":
        mesh.lathe((0, -0.02), [(0.22, brim), (0, brim + 0.66)], [0xFF6CB0, CREAM], 10)
        mesh.ball((0, brim + 0.66, -0.02), 0.07, GOLD)


_HIDE = 0xEBD6B0


def _add_eyes(mesh: MeshBuilder, apart: float, y: float, z: float, size: float = 0.07) -> None:
    for x in (-apart, apart):
        mesh.ball((x, y, z), size, 0xFFFFFF)
        mesh.ball((x * 1.08, y, z + size * 0.55), size * 0.6, INK)


def _hopper(mesh: MeshBuilder, colour: Colour, stride: float) -> None:
    hop = abs(stride) * 0.14
    mesh.ball((0, 0.45 + hop, 0), (0.44, 0.42, 0.42), colour)
    mesh.ball((0, 0.34 + hop, 0.2), (0.28, 0.24, 0.24), lighter(colour, 0.6))
    _add_eyes(mesh, 0.15, 0.6 + hop, 0.34)
    mesh.limb((0, 0.52 + hop, 0.3), (0, 0.36 + hop, 0.78), 0.07, darker(colour, 0.2))
    for side in (-1, 1):
        tip = side * 0.62, 1.3 + hop, -0.15 * stride
        mesh.limb((side * 0.1, 0.66 + hop, 0), tip, 0.17, colour)
        mesh.limb((side * 0.2, 0.82 + hop, 0.1), (tip[0] * 0.9, tip[1] - 0.08, tip[2] + 0.1), 0.085, 0xF8B8D0)
        mesh.ball((side * 0.22, 0.06 + hop, 0.18), (0.12, 0.07, 0.2), darker(colour, 0.2))
    for number in range(3):
        mesh.ball((0, 0.3 + hop + number * 0.15, -0.46 - number * 0.1), 0.13 - number * 0.02, CREAM)


def _strider(mesh: MeshBuilder, colour: Colour, stride: float) -> None:
    mesh.ball((0, 1.0, -0.03), (0.3, 0.29, 0.42), colour)
    mesh.limb((0, 0.95, 0.2), (0, 1.7, 0.32), 0.08, colour)
    mesh.ball((0, 1.66, 0.33), 0.17, colour)
    mesh.limb((0, 1.65, 0.35), (0, 1.58, 0.85), 0.045, 0xF5862A)
    _add_eyes(mesh, 0.1, 1.71, 0.43, 0.05)
    for side in (-1, 0, 1):
        mesh.limb((0, 1.0, -0.25), (side * 0.3, 1.45, -0.72), 0.08, lighter(colour, 0.2))
    for side in (-1, 1):
        foot = side * stride * 0.28
        mesh.limb((side * 0.11, 0.95, 0), (side * 0.13, -0.08, foot), 0.04, 0xF5862A)
        mesh.ball((side * 0.13, 0.03, foot + 0.07), (0.08, 0.03, 0.14), 0xF5862A)


def _drifter(mesh: MeshBuilder, colour: Colour, stride: float) -> None:
    y = 1.05 + 0.05 * stride
    mesh.ball((0, y, 0), (0.3, 0.37, 0.52), colour)
    mesh.ball((0, y + 0.33, -0.08), (0.03, 0.22, 0.26), darker(colour, 0.15))
    _add_eyes(mesh, 0.17, y + 0.09, 0.36, 0.08)
    mesh.ball((0, y - 0.08, 0.5), (0.09, 0.05, 0.05), 0xF58FC0)
    for side in (-1, 1):
        mesh.limb((0, y, -0.38), (0.2 * stride, y + side * 0.38, -0.95), 0.1, lighter(colour, 0.15))
        mesh.limb((side * 0.2, y - 0.05, 0.1), (side * 0.62, y - 0.18, -0.12), 0.075, lighter(colour, 0.15))
    mesh.limb((0, y + 0.25, 0.25), (0, y + 0.68, 0.55), 0.02, darker(colour))
    mesh.ball((0, y + 0.66, 0.58), 0.07, LAMPLIGHT)


def _lodger(mesh: MeshBuilder, colour: Colour, stride: float) -> None:
    mesh.ball((0, 0.38, 0), (0.5, 0.36, 0.56), colour)
    mesh.ball((0, 0.24, 0), (0.55, 0.08, 0.61), lighter(colour, 0.3))
    mesh.limb((0, 0.2, 0.3), (0, 0.62, 0.85), 0.12, _HIDE)
    mesh.ball((0, 0.6, 0.8), (0.18, 0.17, 0.22), _HIDE)
    _add_eyes(mesh, 0.1, 0.68, 0.93, 0.055)
    for x in (-1, 1):
        for z in (-1, 1):
            mesh.ball((x * 0.36, 0.11, z * 0.33 + x * z * stride * 0.1), (0.13, 0.15, 0.14), _HIDE)
    mesh.walls(around(0, 0, 0.19, 0.22), 0.62, 1.0, CREAM)
    mesh.hip(around(0, 0, 0.26, 0.28), 1.0, around(0, 0, 0, 0.22), 1.28, darker(colour, 0.1))
    mesh.panel(0, 0.13, 0.72, 0.93, 0.23, DARK_WOOD)
    mesh.block(around(0, 0, 0.2, 0.06), 0.8, 0.92, LAMPLIGHT)


def _curl(mesh: MeshBuilder, colour: Colour, stride: float) -> None:
    body, reach = _HIDE, 0.05 * stride
    mesh.ball((0, 0.1, 0.02), (0.24, 0.16, 0.75 + reach), body)
    mesh.limb((0, 0, 0.42), (0, 0.75, 0.62 + reach), 0.17, body)
    for turn, radius in enumerate((0.5, 0.38, 0.26, 0.13)):
        shade = darker(colour, 0.18) if turn % 2 else colour
        mesh.ball(
            (0, 0.6 + turn * 0.02, -0.12 + turn % 2 * 0.04), (0.28 + turn * 0.035, radius, radius), shade
        )
    for side in (-1, 1):
        mesh.limb((side * 0.04, 0.6, 0.58), (side * 0.17, 1.02, 0.68), 0.03, body)
    _add_eyes(mesh, 0.17, 1.02, 0.68)
    mesh.ball((0, 1.12, -0.12), 0.05, GOLD)


_CREATURES: dict[Species, Callable[[MeshBuilder, Colour, float], None]] = {
    "hopper": _hopper,
    "strider": _strider,
    "drifter": _drifter,
    "lodger": _lodger,
    "curl": _curl,
}


def _suitcase(mesh: MeshBuilder, colour: Colour) -> None:
    mesh.block(around(0, 0, 0.48, 0.17), 0.02, 0.7, colour)
    for x in (-0.27, 0.27):
        mesh.block(around(x, 0, 0.04, 0.18), 0.02, 0.715, DARK_WOOD)
        mesh.walls(around(x * 0.55, 0, 0.025), 0.7, 0.86, DARK_WOOD)
    mesh.block(around(0, 0, 0.18, 0.03), 0.84, 0.9, DARK_WOOD)


def _gift_box(mesh: MeshBuilder, colour: Colour) -> None:
    ribbon = 0xFF9CC8
    mesh.walls(around(0, 0, 0.33), 0, 0.55, colour)
    mesh.block(around(0, 0, 0.37), 0.55, 0.68, colour)
    mesh.block(around(0, 0, 0.05, 0.38), 0, 0.695, ribbon)
    mesh.block(around(0, 0, 0.38, 0.05), 0, 0.695, ribbon)
    for side in (-1, 1):
        mesh.limb((0, 0.68, 0), (side * 0.3, 0.92, side * 0.1), 0.08, ribbon)


def _umbrella(mesh: MeshBuilder, colour: Colour) -> None:
    mesh.lathe((0, 0), [(0.2, 0), (0.16, 0.1), (0.025, 0.12), (0.025, 1.0)], IRON, 6)
    mesh.lathe((0, 0), [(0.62, 0.82), (0.46, 1.08), (0, 1.24)], [colour, darker(colour, 0.12)], 10)
    mesh.limb((0, 1.15, 0), (0, 1.42, 0), 0.025, IRON)


def _watering_can(mesh: MeshBuilder, colour: Colour) -> None:
    mesh.lathe((0, 0), [(0.3, 0), (0.25, 0.62), (0, 0.62)], colour, 10)
    mesh.limb((0.15, 0.1, 0), (0.72, 0.75, 0), 0.065, colour)
    mesh.ball((0.69, 0.72, 0), 0.11, 0xB8C4CC)
    for start, end in (
        ((-0.1, 0.58), (-0.5, 0.8)),
        ((-0.46, 0.84), (-0.52, 0.3)),
        ((-0.56, 0.38), (-0.2, 0.12)),
    ):
        mesh.limb((*start, 0), (*end, 0), 0.04, darker(colour, 0.15))


def _drum(mesh: MeshBuilder, colour: Colour) -> None:
    mesh.lathe((0, 0), [(0.42, 0), (0.42, 0.62)], colour, 12)
    mesh.lathe((0, 0), [(0.42, 0.63), (0, 0.63)], CREAM, 12)
    for y in (0, 0.58):
        mesh.lathe((0, 0), [(0.44, y), (0.44, y + 0.06)], GOLD, 12)
    for side in (-1, 1):
        mesh.limb((side * -0.15, 0.62, 0), (side * 0.36, 1.02, 0.05), 0.028, WOOD)
        mesh.ball((side * 0.35, 1.01, 0.05), 0.06, CREAM)


_THINGS: dict[Item, Callable[[MeshBuilder, Colour], None]] = {
    "suitcase": _suitcase,
    "gift box": _gift_box,
    "umbrella": _umbrella,
    "watering can": _watering_can,
    "drum": _drum,
}
