"""Transforms between a mesh's own space and camera space. They take numbers and lanes alike."""

from typing import NamedTuple

from pokegym_env.city.render.lane_access import load_group
from pokegym_env.city.render.lanes import Lanes
from pokegym_env.kernel import Array, inlined

Vector = tuple[Lanes, Lanes, Lanes]
Map = tuple[Lanes, Lanes, Lanes, Lanes]


class Pose(NamedTuple):
    """The translation, and the rotation about y, that take a mesh's points to camera space."""

    x: Lanes
    y: Lanes
    z: Lanes
    sin: Lanes
    cos: Lanes


@inlined
def load_vectors(parts: Array) -> Vector:
    """The first three rows of a group's field."""
    return load_group(parts[0]), load_group(parts[1]), load_group(parts[2])


@inlined
def turn(pose: Pose, vector: Vector) -> Vector:
    x, y, z = vector
    return x * pose.cos + z * pose.sin, y, z * pose.cos - x * pose.sin


@inlined
def turn_back(pose: Pose, vector: Vector) -> Vector:
    x, y, z = vector
    return x * pose.cos - z * pose.sin, y, z * pose.cos + x * pose.sin


@inlined
def to_camera(pose: Pose, point: Vector) -> Vector:
    x, y, z = turn(pose, point)
    return x + pose.x, y + pose.y, z + pose.z


@inlined
def eye_in_mesh(pose: Pose) -> Vector:
    return turn_back(pose, (-pose.x, -pose.y, -pose.z))


@inlined
def dot(p: Vector, q: Vector) -> Lanes:
    return p[0] * q[0] + p[1] * q[1] + p[2] * q[2]
