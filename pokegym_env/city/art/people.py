"""People, about 1.75 m tall, with large heads so that hats and faces read from afar."""

from pokegym_env.city.art.palette import CREAM, GOLD, HUES, INK
from pokegym_env.city.looks import Hat, Person
from pokegym_env.city.render.canvas import Colour, darker, mix
from pokegym_env.city.render.mesh import MeshBuilder

_SKINS = (0xF8D2B0, 0xE0AC80, 0xB47C52, 0x84563A)
_HAIRS = (0x3A2A22, 0x7A4A26, 0x22202A, 0xB4642E, 0xB8B4B0)
_TROUSERS = (0x3C4258, 0x5A4A3E, 0x34343C)
_HEAD = 1.47


def add_person(mesh: MeshBuilder, look: Person, stride: float) -> None:
    """`stride` runs from -1 to 1 through the walk cycle, and is 0 at rest."""
    coat, skin, hair = HUES[look.colour], _SKINS[look.features % 4], _HAIRS[look.features % 5]
    _add_body(mesh, coat, _TROUSERS[look.features % 3], skin, stride)
    _add_head(mesh, skin, hair)
    if look.features % 7 < 3:
        mesh.ball((0, 0.68, 0), (0.29, 0.27, 0.24), coat)
    if look.features // 4 % 3 == 0:
        mesh.ball((0, _HEAD - 0.13, -0.11), (0.26, 0.3, 0.18), hair)
    _add_hat(mesh, look.hat)


def add_player(mesh: MeshBuilder, stride: float) -> None:
    """In a teal coat, which no one else wears, and short enough not to hide what lies just ahead."""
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
