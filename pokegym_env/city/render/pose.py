"""Transforms between a mesh's own space and camera space."""

from typing import NamedTuple

import numpy as np

from pokegym_env.city.geometry import Vector
from pokegym_env.kernel import Record, inlined


class Pose(NamedTuple):
    """The translation, and the rotation about y, that take a mesh's points to camera space."""

    x: float
    y: float
    z: float
    sin: float
    cos: float


@inlined
def pose_of(instance: Record, eye: Record) -> Pose:
    dx, dz = instance.x - eye.x, instance.z - eye.z
    return Pose(
        dx * eye.cos - dz * eye.sin,
        instance.y - eye.y,
        dx * eye.sin + dz * eye.cos,
        instance.sin * eye.cos - instance.cos * eye.sin,
        instance.cos * eye.cos + instance.sin * eye.sin,
    )


@inlined
def turn(pose: Pose, x: float, y: float, z: float) -> Vector:
    return x * pose.cos + z * pose.sin, np.float64(y), z * pose.cos - x * pose.sin


@inlined
def turn_back(pose: Pose, x: float, y: float, z: float) -> Vector:
    return x * pose.cos - z * pose.sin, np.float64(y), z * pose.cos + x * pose.sin


@inlined
def to_camera(pose: Pose, x: float, y: float, z: float) -> Vector:
    x, y, z = turn(pose, x, y, z)
    return x + pose.x, y + pose.y, z + pose.z


@inlined
def corner_of(shape: Record, which: int, pose: Pose) -> Vector:
    return to_camera(pose, shape.points[which, 0], shape.points[which, 1], shape.points[which, 2])


@inlined
def axis_of(shape: Record, which: int, pose: Pose) -> Vector:
    return turn(pose, shape.points[which, 0], shape.points[which, 1], shape.points[which, 2])


@inlined
def dot(p: Vector, q: Vector) -> float:
    return p[0] * q[0] + p[1] * q[1] + p[2] * q[2]
