"""Build a mesh from quads and ellipsoids, together with what it blocks, carries and lights.

A mesh stands on y = 0 and faces +z. Its collision shapes are declared beside its looks,
so that what the player sees is what stops them.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pokegym_env.city.geometry import Frame, Point, Vector, sin_cos
from pokegym_env.city.render import primitives
from pokegym_env.city.render.canvas import Colour
from pokegym_env.city.render.lanes import GROUP
from pokegym_env.city.render.primitives import Paint, Surface
from pokegym_env.city.render.records import INSTANCE, LAMP, POSE, SHAPE, SHAPES, SOLID
from pokegym_env.kernel import Array
from pokegym_env.pointers import pointer_to

Box = tuple[float, float, float, float]
"""(x0, z0, x1, z1) on the ground."""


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
        record = 0, 0, 0, 0, 1, self.low, self.high, self.hide_near, *pointers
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
        self._shapes: list[bytes] = []
        self._extremes: list[Vector] = []

    def build(self, hide_near: bool = False) -> Mesh:
        """Return the mesh. With `hide_near`, it is not drawn while the camera is over or under it."""
        low, high = primitives.bounding_box(self._extremes)
        solids, floors, lamps = tuple(self.solids), tuple(self.floors), tuple(self.lamps)
        return Mesh(_in_groups(self._shapes), low, high, hide_near, solids, floors, lamps, self.remark)

    def quad(self, corners: Sequence[Vector], surface: Surface) -> None:
        """A flat convex quad or triangle, anticlockwise from the bottom left as seen from its front."""
        self._extremes += corners
        self._shapes += primitives.quad(corners, surface)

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
        stripes = (surface,) if isinstance(surface, int | Paint) else tuple(surface)
        self._add(primitives.lathe(at, tuple(profile), stripes, sides))

    def ball(self, centre: Vector, radii: Vector | float, surface: Surface) -> None:
        self._add(primitives.ball(centre, radii, self.scale, surface))

    def limb(self, start: Vector, end: Vector, radius: float, surface: Surface) -> None:
        """A long ellipsoid from one point to another."""
        self._add(primitives.limb(start, end, radius, self.scale, surface))

    def _add(self, part: primitives.Part) -> None:
        self._shapes += part.shapes
        self._extremes += part.extremes


def _in_groups(shapes: Sequence[bytes]) -> Array:
    """Return packed shapes as `SHAPES`, largest first. The last group is filled up with shapes of no size."""
    packed = b"".join(shapes) + bytes(-len(shapes) % GROUP * SHAPE.itemsize)
    order = np.argsort(-np.frombuffer(packed, SHAPE)["size"], kind="stable")
    words = np.frombuffer(packed, np.uint32).reshape(len(order), -1)[order.reshape(-1, GROUP)]
    return words.swapaxes(1, 2).ravel().view(SHAPES)


def around(x: float, z: float, half_x: float, half_z: float | None = None) -> Box:
    """The box centred on a point."""
    half_z = half_x if half_z is None else half_z
    return x - half_x, z - half_z, x + half_x, z + half_z


def _corners(box: Box) -> list[Point]:
    x0, z0, x1, z1 = box
    return [(x0, z0), (x1, z0), (x1, z1), (x0, z1)]
