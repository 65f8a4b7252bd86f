"""Build a mesh from quads and ellipsoids, together with what it blocks, carries and lights.

A mesh stands on y = 0 and faces +z. Its collision shapes are declared beside its looks,
so that what the player sees is what stops them.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np

from pokegym_env.city.geometry import Frame, Point, Vector, sin_cos
from pokegym_env.city.render.canvas import Colour, channels
from pokegym_env.city.render.records import ELLIPSOID, INSTANCE, LAMP, PANE, POSE, QUAD, SHAPE, SOLID
from pokegym_env.city.render.texture import Texture
from pokegym_env.kernel import Array
from pokegym_env.pointers import pointer_to

Box = tuple[float, float, float, float]
"""(x0, z0, x1, z1) on the ground."""
_Map = tuple[float, float, float, float]
_NO_MAP = (0.0, 0.0, 0.0, 0.0)


class Paint(NamedTuple):
    """A material: a texture, multiplied by a colour."""

    texture: Texture
    colour: Colour = 0xFFFFFF
    repeat: float | None = None
    """Metres across one copy. Without it, the texture is stretched over the shape."""
    copies: tuple[float, float] = (1, 1)
    """How many stretched copies fit across and down."""
    pane: bool = False
    """See-through, and visible from both sides."""


Surface = Colour | Paint


class Solid(NamedTuple):
    """Ground that the player cannot enter."""

    box: Box
    top: float = 0.0
    """The camera stays out of it up to this height."""
    round: bool = False
    shades: bool = False
    """Whether it is a building, whose shadow falls on walls and people as well as on the ground."""
    name: str = ""
    """What the text view calls it, if it is a piece of furniture."""


class Floor(NamedTuple):
    """Raised ground, which slopes from `back` at the box's low z to `front` at its high z."""

    box: Box
    back: float
    front: float


class Lamp(NamedTuple):
    """A point light, which brightens the ground within `reach` metres."""

    at: Point
    reach: float
    strength: float = 1.0


@dataclass(frozen=True, eq=False)
class Mesh:
    """A finished object: its shapes and their bounding box, and what it blocks, carries and lights."""

    shapes: Array
    low: Vector
    high: Vector
    hide_near: bool
    solids: tuple[Solid, ...]
    floors: tuple[Floor, ...]
    lamps: tuple[Lamp, ...]
    remark: tuple[str, str] | None

    @cached_property
    def instance(self) -> bytes:
        """An `INSTANCE` with no pose yet, which is valid for as long as the mesh lives."""
        pointers = map(pointer_to, (self.shapes, *self._solids_and_lamps))
        record = 0, 0, 0, 0, 1, self.low, self.high, self.hide_near, self.high[1], *pointers
        return np.array(record, INSTANCE).tobytes()

    @cached_property
    def _solids_and_lamps(self) -> tuple[Array, Array]:
        lamps = [(*lamp.at, lamp.reach, lamp.strength) for lamp in self.lamps]
        return np.array([solid[:4] for solid in self.solids], SOLID), np.array(lamps, LAMP)


Placed = tuple[Mesh, Frame]


def unposed(meshes: Iterable[Mesh]) -> Array:
    """Return an `INSTANCE` of each mesh, at the origin. The caller must keep the meshes alive."""
    return np.frombuffer(bytearray().join(mesh.instance for mesh in meshes), INSTANCE)


def instances_of(placed: Sequence[Placed]) -> Array:
    """Return an `INSTANCE` of each mesh, in its frame. The caller must keep the meshes alive."""
    instances = unposed(mesh for mesh, _ in placed)
    poses = np.reshape([(frame.x, frame.y, frame.z, *sin_cos(frame.heading)) for _, frame in placed], (-1, 5))
    for name, column in zip(POSE, poses.T, strict=True):
        instances[name] = column
    return instances


class MeshBuilder:
    """Collects shapes, solids, floors and lamps, and makes a `Mesh` of them with `build`."""

    def __init__(self) -> None:
        self.scale = 1.0
        """A factor on the balls and limbs that are added from now on."""
        self.solids: list[Solid] = []
        self.floors: list[Floor] = []
        self.lamps: list[Lamp] = []
        self.remark: tuple[str, str] | None = None
        """The prompt's verb and the reply, if the mesh answers PressA."""
        self._shapes: list[tuple[object, ...]] = []
        self._extremes: list[Vector] = []

    def build(self, hide_near: bool = False) -> Mesh:
        """Return the mesh. With `hide_near`, it is not drawn while the camera is over or under it."""
        shapes = np.array(self._shapes, SHAPE)
        shapes = shapes[np.argsort(-shapes["size"], kind="stable")]
        xs, ys, zs = zip(*self._extremes, strict=True)
        low, high = (min(xs), min(ys), min(zs)), (max(xs), max(ys), max(zs))
        solids, floors, lamps = tuple(self.solids), tuple(self.floors), tuple(self.lamps)
        return Mesh(shapes, low, high, hide_near, solids, floors, lamps, self.remark)

    def quad(
        self, corners: Sequence[Vector], surface: Surface, normals: Sequence[_Map] | None = None
    ) -> None:
        """A flat convex quad or triangle, anticlockwise from the bottom left as seen from its front."""
        a, b, c, d = (*corners, corners[-1])[:4]
        across, rise = _minus(b, a), _minus(d, a)
        normal = _unit(_cross(rise, across))
        u = v = _NO_MAP
        if isinstance(surface, Paint):
            u, v = _flat_maps(surface, a, across, rise, normal)
        size = math.sqrt(_length(_cross(_minus(c, a), _minus(d, b))) / 2)
        normals = normals or [(0.0, 0.0, 0.0, part) for part in normal]
        plane = (*normal, -_dot(normal, a))
        self._extremes += corners
        if isinstance(surface, Paint) and surface.pane:
            self._add(PANE, size, surface, plane, (a, b, c, d), normals, (u, v))
            self._add(PANE, size, surface, tuple(-part for part in plane), (d, c, b, a), normals, (u, v))
        else:
            self._add(QUAD, size, surface, plane, (a, b, c, d), normals, (u, v))

    def wall(self, left: Point, right: Point, bottom: float, top: float, surface: Surface) -> None:
        """An upright quad, with its ends named as someone who faces it sees them."""
        (x0, z0), (x1, z1) = left, right
        self.quad([(x0, bottom, z0), (x1, bottom, z1), (x1, top, z1), (x0, top, z0)], surface)

    def panel(self, x: float, width: float, bottom: float, top: float, z: float, surface: Surface) -> None:
        """An upright quad that faces +z, centred on `x`."""
        self.wall((x + width / 2, z), (x - width / 2, z), bottom, top, surface)

    def ground(self, box: Box, y: float, surface: Surface) -> None:
        x0, z0, x1, z1 = box
        self.quad([(x0, y, z0), (x1, y, z0), (x1, y, z1), (x0, y, z1)], surface)

    def ceiling(self, box: Box, y: float, surface: Surface) -> None:
        x0, z0, x1, z1 = box
        self.ground((x1, z0, x0, z1), y, surface)

    def walls(self, box: Box, bottom: float, top: float, surface: Surface) -> None:
        for left, right in pairwise([*_corners(box), box[:2]]):
            self.wall(left, right, bottom, top, surface)

    def block(
        self, box: Box, bottom: float, top: float, surface: Surface, lid: Surface | None = None
    ) -> None:
        """A box. Its underside is left out where no camera can get beneath it."""
        self.walls(box, bottom, top, surface)
        self.ground(box, top, surface if lid is None else lid)
        if bottom > 1.8:
            self.ceiling(box, bottom, surface)

    def hip(self, base: Box, bottom: float, crest: Box, top: float, surface: Surface) -> None:
        """Four slopes from one rectangle up to a smaller one, which may be a line or a point."""
        lower, upper = _corners(base), _corners(crest)
        for side in range(4):
            (x0, z0), (x1, z1) = lower[side], lower[side - 3]
            (x3, z3), (x2, z2) = upper[side], upper[side - 3]
            self.quad([(x0, bottom, z0), (x1, bottom, z1), (x2, top, z2), (x3, top, z3)], surface)

    def lathe(
        self, at: Point, profile: Sequence[Point], surface: Surface | Sequence[Colour], sides: int = 8
    ) -> None:
        """Spin a profile of (radius, height) points, bottom first, about an upright axis. It shades as round.

        A list of colours goes round as stripes.
        """
        x, z = at
        ring = [sin_cos(-360 * (side + 0.5) / sides) for side in range(sides + 1)]
        stripes = [surface] if isinstance(surface, int | Paint) else surface
        for (r0, y0), (r1, y1) in pairwise(profile):
            outward, upward, _ = _unit((y1 - y0, r0 - r1, 0.0))
            bend = outward / max(r0, r1)
            normals = [(bend, 0.0, 0.0, -bend * x), (0.0, 0.0, 0.0, upward), (0.0, 0.0, bend, -bend * z)]
            for side, ((s0, c0), (s1, c1)) in enumerate(pairwise(ring)):
                lower = [(x + r0 * s0, y0, z + r0 * c0), (x + r0 * s1, y0, z + r0 * c1)]
                upper = [(x + r1 * s1, y1, z + r1 * c1), (x + r1 * s0, y1, z + r1 * c0)]
                self.quad(lower + upper, stripes[side % len(stripes)], normals)

    def ball(self, centre: Vector, radii: Vector | float, surface: Surface) -> None:
        x, y, z = radii if isinstance(radii, tuple) else (radii,) * 3
        self._ellipsoid(centre, ((x, 0.0, 0.0), (0.0, y, 0.0), (0.0, 0.0, z)), surface)

    def limb(self, start: Vector, end: Vector, radius: float, surface: Surface) -> None:
        """A long ellipsoid from one point to another."""
        half = _times(_minus(end, start), 0.5)
        side = _unit(_cross(half, (0.13, 0.07, 1.0)))
        axes = _times(side, radius), half, _times(_unit(_cross(side, half)), radius)
        self._ellipsoid(_minus(end, half), axes, surface)

    def _ellipsoid(self, centre: Vector, axes: Sequence[Vector], surface: Surface) -> None:
        centre, *axes = (_times(vector, self.scale) for vector in (centre, *axes))
        lengths = [_length(axis) for axis in axes]
        rows = [_times(axis, 1 / (length * length)) for axis, length in zip(axes, lengths, strict=True)]
        # Shaded as the sphere that it was stretched from, whose normal is a map of the position.
        normals = []
        for part in range(3):
            weights = tuple(axis[part] / length for axis, length in zip(axes, lengths, strict=True))
            x, y, z = (
                weights[0] * a + weights[1] * b + weights[2] * c for a, b, c in zip(*rows, strict=True)
            )
            normals.append((x, y, z, -_dot((x, y, z), centre)))
        # Only the texture's scale: the renderer turns it to face the eye.
        u = v = (1 / (surface.repeat or 1), 0.0, 0.0, 0.0) if isinstance(surface, Paint) else _NO_MAP
        x, y, z = (_length(parts) for parts in zip(*axes, strict=True))
        self._extremes += [_minus(centre, (x, y, z)), _minus(centre, (-x, -y, -z))]
        lengths.sort()
        size = 2 * math.sqrt(lengths[1] * lengths[2])
        self._add(ELLIPSOID, size, surface, _NO_MAP, (centre, *rows), normals, (u, v))

    def _add(
        self,
        kind: int,
        size: float,
        surface: Surface,
        plane: Sequence[float],
        points: Sequence[Vector],
        normals: Sequence[_Map],
        maps: tuple[_Map, _Map],
    ) -> None:
        colour, number, density = surface, 0, 0.0
        if isinstance(surface, Paint):
            colour, (number, width, height, _) = surface.colour, surface.texture
            density = max(width * _length(maps[0][:3]), height * _length(maps[1][:3]))
        packed = int.from_bytes(channels(cast(Colour, colour)), "little")
        self._shapes.append((kind, size, plane, points, *maps, normals, packed, number, density))


def around(x: float, z: float, half_x: float, half_z: float | None = None) -> Box:
    """The box centred on a point."""
    half_z = half_x if half_z is None else half_z
    return x - half_x, z - half_z, x + half_x, z + half_z


def _corners(box: Box) -> list[Point]:
    x0, z0, x1, z1 = box
    return [(x0, z0), (x1, z0), (x1, z1), (x0, z1)]


def _flat_maps(
    paint: Paint, origin: Vector, across: Vector, rise: Vector, normal: Vector
) -> tuple[_Map, _Map]:
    """A quad's u and v. Repeats count from the mesh's origin, so neighbouring quads join up."""
    right = _unit(across)
    up = _cross(right, normal)
    if paint.repeat:
        tall = paint.repeat * paint.texture.height / paint.texture.width
        return (*_times(right, 1 / paint.repeat), 0.0), (*_times(up, -1 / tall), 0.0)
    width, height = paint.copies
    u, v = _times(right, width / _length(across)), _times(up, -height / _dot(rise, up))
    return (*u, -_dot(u, origin)), (*v, height - _dot(v, origin))


def _minus(p: Vector, q: Vector) -> Vector:
    return p[0] - q[0], p[1] - q[1], p[2] - q[2]


def _times(p: Vector, factor: float) -> Vector:
    return p[0] * factor, p[1] * factor, p[2] * factor


def _dot(p: Vector, q: Vector) -> float:
    return p[0] * q[0] + p[1] * q[1] + p[2] * q[2]


def _cross(p: Vector, q: Vector) -> Vector:
    return p[1] * q[2] - p[2] * q[1], p[2] * q[0] - p[0] * q[2], p[0] * q[1] - p[1] * q[0]


def _length(p: Vector) -> float:
    return math.sqrt(_dot(p, p))


def _unit(p: Vector) -> Vector:
    return _times(p, 1 / _length(p))
