"""Find the meshes that may be seen, nearest first, and tell whether one is already covered."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from pokegym_env.city.render import screen
from pokegym_env.city.render.lane_access import load, load_group, rounded_as, store, store_group
from pokegym_env.city.render.lanes import (
    GROUP,
    LANES,
    Lanes,
    bits_of,
    count_of,
    lane_numbers,
    maximum,
    minimum,
    spread,
)
from pokegym_env.city.render.pose import Pose, Vector, eye_in_mesh, load_vectors, to_camera
from pokegym_env.city.render.records import MAX_FACES
from pokegym_env.city.render.screen import FAR_OFF, NEAR, Camera
from pokegym_env.kernel import Array, Record, f32, index, inlined, kernel

HIDE_MARGIN = 0.5


@kernel
def group_boxes(instances: Array, boxes: Array) -> None:
    for number, instance in enumerate(instances):
        group, lane = boxes[number // GROUP], number % GROUP
        group.x[lane], group.y[lane], group.z[lane] = instance.x, instance.y, instance.z
        group.sin[lane], group.cos[lane] = instance.sin, instance.cos
        group.hide_near[lane] = instance.hide_near
        for axis in range(3):
            group.low[axis, lane], group.high[axis, lane] = instance.low[axis], instance.high[axis]


@inlined
def list_in_view(
    boxes: Array, count: int, first: int, eye: Camera, sights: Array, entries: Array, listed: int
) -> int:
    """Add those of `count` instances that are in view to the `listed` entries, and return the new number.

    An entry is squared distance << 16 | number. The groups of `boxes` are numbered from `first`.
    """
    for number in range((count + GROUP - 1) // GROUP):
        sight = sights[first + number]
        in_view = _look_at(boxes[number], eye, sight) & (1 << min(count - number * GROUP, GROUP)) - 1
        while in_view:
            lane = index(trailing_zeros(in_view))
            entries[index(listed)] = sight.distance[lane] << 16 | (first + number) * GROUP + np.int64(lane)
            in_view, listed = in_view & in_view - 1, listed + 1
    return listed


@inlined
def sort(entries: Array, count: int, ordered: Array) -> None:
    store(entries, count, spread(0xFFFFFFFF))
    for entry in entries[:count]:  # an entry's rank is the number of smaller ones, which takes no branch
        rank = 0
        for start in range(0, count, LANES):
            rank += count_of(load(entries, start) < entry)
        ordered[rank] = entry


@inlined
def is_covered(sight: Record, lane: index, keys: Array) -> bool:
    """Whether all that has been drawn over a mesh's box is in front of the box."""
    if sight.nearest[lane] < NEAR:
        return False
    key = screen.key_of(spread(1 / sight.nearest[lane]), MAX_FACES - 1)
    for column in range(sight.start[lane], sight.end[lane], LANES):
        inside = lane_numbers() < sight.end[lane] - column
        for row in range(sight.first[lane], sight.last[lane]):
            if bits_of((load(keys, row * keys.shape[1] + column) < key) & inside):
                return False
    return True


@inlined
def _look_at(boxes: Record, eye: Camera, sight: Record) -> int:
    """Fill in how the camera sees a group of instances, and return a bit for each that is in view."""
    pose, low, high = _pose_of(boxes, eye), load_vectors(boxes.low), load_vectors(boxes.high)
    reach = rounded_as(maximum(-low[0], high[0]) + maximum(-low[2], high[2]), f32)
    in_view = bits_of(maximum(pose.x, -pose.x) - reach <= (pose.z + reach) * (eye.centre / eye.focal))
    if not in_view:
        return 0
    store_group(sight.x, pose.x)
    store_group(sight.y, pose.y)
    store_group(sight.z, pose.z)
    store_group(sight.sin, pose.sin)
    store_group(sight.cos, pose.cos)
    store_group(sight.distance, minimum(pose.x * pose.x + pose.z * pose.z, 0xFFFF))
    hidden = (load_group(boxes.hide_near) > 0) & _holds_eye(low, high, pose)
    return int(in_view & ~bits_of(hidden) & bits_of(_project(low, high, pose, eye, sight)))


@inlined
def _pose_of(boxes: Record, eye: Camera) -> Pose:
    dx, dz = load_group(boxes.x) - eye.x, load_group(boxes.z) - eye.z
    sine, cosine = load_group(boxes.sin), load_group(boxes.cos)
    return Pose(
        dx * eye.cos - dz * eye.sin,
        load_group(boxes.y) - eye.y,
        dx * eye.sin + dz * eye.cos,
        sine * eye.cos - cosine * eye.sin,
        cosine * eye.cos + sine * eye.sin,
    )


@inlined
def _holds_eye(low: Vector, high: Vector, pose: Pose) -> Lanes:
    x, _, z = eye_in_mesh(pose)
    across = (low[0] - HIDE_MARGIN < x) & (x < high[0] + HIDE_MARGIN)
    return across & (low[2] - HIDE_MARGIN < z) & (z < high[2] + HIDE_MARGIN)


@inlined
def _project(low: Vector, high: Vector, pose: Pose, eye: Camera, sight: Record) -> Lanes:
    """Store each box's least depth and its rectangle, and return whether it reaches the screen."""
    nearest = left = pose.x * 0 + FAR_OFF
    farthest = right = -nearest
    for corner_x in (low[0], high[0]):
        for corner_z in (low[2], high[2]):
            x, _, z = to_camera(pose, (corner_x, low[1], corner_z))
            nearest, farthest, ray_x = minimum(nearest, z), maximum(farthest, z), x / maximum(z, NEAR)
            left, right = minimum(left, ray_x), maximum(right, ray_x)
    bottom, top = low[1] + pose.y, high[1] + pose.y
    start, end = screen.columns_between(left, right, eye)
    first, last = screen.rows_between(
        minimum(bottom / nearest, bottom / farthest), maximum(top / nearest, top / farthest), eye
    )
    store_group(sight.nearest, nearest)
    store_group(sight.first, first)
    store_group(sight.last, last)
    store_group(sight.start, start)
    store_group(sight.end, end)
    return (farthest >= NEAR) & ((nearest < NEAR) | (first < last) & (start < end))
