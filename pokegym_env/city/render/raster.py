"""The first pass: cull the meshes that cannot be seen, and find the nearest face at every pixel."""

import math

import numpy as np

from pokegym_env.city.geometry import Frame, Vector, sin_cos
from pokegym_env.city.render.lanes import LANES, bits_of, convert, count_of, lane_numbers, load, store
from pokegym_env.city.render.pose import Pose, corner_of, dot, pose_of, to_camera, turn, turn_back
from pokegym_env.city.render.records import ELLIPSOID, FACE, INSTANCE, MAX_FACES, PANE, SHAPE, SPAN
from pokegym_env.city.render.screen import FAR_OFF, NEAR, columns_between, key_of, rows_between
from pokegym_env.city.render.shapes import draw_ellipsoid, fill_quad, outline_quad, queue_spans
from pokegym_env.kernel import Array, Record, index, inlined, kernel
from pokegym_env.pointers import grid_at, items_at


@kernel
def rasterise(scene: Record, moving: int, viewpoint: Frame, renderer: Record) -> int:
    """Fill the renderer's `keys`, `faces` and `spans`, nearest mesh first, and return the number of spans.

    It draws the scene, and the first so many of the renderer's `moving` instances.
    """
    eye, smallest = renderer.camera, 0.7 if renderer.smooth else 1.0
    keys, order, bounds = (
        grid_at(renderer.keys, np.uint32),
        grid_at(renderer.order, np.uint32),
        grid_at(renderer.bounds, np.uint32),
    )
    faces, spans = items_at(renderer.faces, FACE), items_at(renderer.spans, SPAN)
    fixed, cast = items_at(scene.instances, INSTANCE), items_at(renderer.moving, INSTANCE)[:moving]
    eye.x, eye.y, eye.z = viewpoint.x, viewpoint.y, viewpoint.z
    eye.sin, eye.cos = sin_cos(viewpoint.heading)
    keys[:] = 0
    face_count, span_count = 1, 0
    for entry in order[0, : sort_by_distance(fixed, cast, eye, order)]:
        instance = _either(fixed, cast, entry & 0xFFFF)
        pose = pose_of(instance, eye)
        nearest = nearest_if_seen(instance, pose, eye, keys)
        viewer = turn_back(pose, -pose.x, -pose.y, -pose.z)
        sun = turn_back(
            Pose(0.0, 0.0, 0.0, instance.sin, instance.cos),
            scene.towards_sun[0],
            scene.towards_sun[1],
            scene.towards_sun[2],
        )
        for shape in items_at(instance.shapes, SHAPE):
            if shape.size * eye.focal < smallest * nearest or face_count == MAX_FACES:
                break
            face = faces[index(face_count)]
            if shape.kind == ELLIPSOID:
                drawn = draw_ellipsoid(shape, pose, eye, keys, face, face_count)
            else:
                first, last = outline_quad(shape, pose, viewer, eye, face, bounds)
                drawn = first < last
                if shape.kind == PANE:
                    span_count = queue_spans(first, last, bounds, face_count, spans, span_count)
                else:
                    fill_quad(first, last, bounds, eye, keys, face, face_count)
            if drawn:
                _describe(face, shape, pose, sun, eye.pixel)
                face_count += 1
    return span_count


@inlined
def _describe(face: Record, shape: Record, pose: Pose, sun: Vector, pixel: float) -> None:
    """Copy what shading needs from a shape, with its maps in camera space."""
    face.colour, face.texture, face.density = shape.colour, shape.texture, shape.density * pixel
    normal = shape.normal
    for term in range(4):
        face.facing[term] = sun[0] * normal[0, term] + sun[1] * normal[1, term] + sun[2] * normal[2, term]
    _map_to_camera(face.facing, pose, face.facing)
    if shape.texture and shape.kind == ELLIPSOID:
        _project_from_eye(face, corner_of(shape, 0, pose), shape.u[0])
    elif shape.texture:
        _map_to_camera(shape.u, pose, face.u)
        _map_to_camera(shape.v, pose, face.v)


@inlined
def _project_from_eye(face: Record, centre: Vector, scale: float) -> None:
    """Lay a texture square to the line of sight, so that no visible side of an ellipsoid is smeared."""
    x, y, z = centre
    level = math.sqrt(x * x + z * z)
    across, down = scale / level, scale / (level * math.sqrt(dot(centre, centre)))
    face.u[0], face.u[1], face.u[2], face.u[3] = z * across, 0.0, -x * across, 0.0
    face.v[0], face.v[1], face.v[2], face.v[3] = x * y * down, -level * level * down, z * y * down, 0.0


@inlined
def _map_to_camera(source: Array, pose: Pose, target: Array) -> None:
    a, b, c = turn(pose, source[0], source[1], source[2])
    target[3] = source[3] - dot((a, b, c), (pose.x, pose.y, pose.z))
    target[0], target[1], target[2] = a, b, c


HIDE_MARGIN = 0.5


@inlined
def _either(fixed: Array, cast: Array, number: int) -> Record:
    return fixed[number] if number < len(fixed) else cast[number - len(fixed)]


@inlined
def sort_by_distance(fixed: Array, cast: Array, eye: Record, order: Array) -> int:
    """List the instances that may lie in the view's wedge in `order`, as squared distance << 16 | number."""
    count = 0
    half_width = eye.centre / eye.focal
    for number in range(len(fixed) + len(cast)):
        instance = _either(fixed, cast, number)
        pose = pose_of(instance, eye)
        reach = max(-instance.low[0], instance.high[0]) + max(-instance.low[2], instance.high[2])
        in_wedge = abs(pose.x) - reach <= (pose.z + reach) * half_width
        if in_wedge and not (instance.hide_near and _holds_eye(instance, pose)):
            order[1, count] = min(int(pose.x * pose.x + pose.z * pose.z), 0xFFFF) << 16 | number
            count += 1
    store(order[1], count, lane_numbers() | 0xFFFFFFFF)
    for entry in order[1, :count]:  # an entry's rank is the number of smaller ones, which takes no branch
        rank = 0
        for start in range(0, count, LANES):
            rank += count_of(load(order[1], start) < entry)
        order[0, rank] = entry
    return count


@inlined
def _holds_eye(instance: Record, pose: Pose) -> bool:
    x, _, z = turn_back(pose, -pose.x, 0.0, -pose.z)
    across = instance.low[0] - HIDE_MARGIN < x < instance.high[0] + HIDE_MARGIN
    return bool(across and instance.low[2] - HIDE_MARGIN < z < instance.high[2] + HIDE_MARGIN)


@inlined
def nearest_if_seen(instance: Record, pose: Pose, eye: Record, keys: Array) -> float:
    """The least depth of a mesh's box, or FAR_OFF if the box is off the screen or already covered."""
    nearest, farthest, left, right = FAR_OFF, -FAR_OFF, FAR_OFF, -FAR_OFF
    for corner_x in (instance.low[0], instance.high[0]):
        for corner_z in (instance.low[2], instance.high[2]):
            x, _, z = to_camera(pose, corner_x, 0.0, corner_z)
            nearest, farthest = min(nearest, z), max(farthest, z)
            ray_x = x / max(z, NEAR)
            left, right = min(left, ray_x), max(right, ray_x)
    if farthest < NEAR:
        return FAR_OFF
    if nearest < NEAR:
        return NEAR
    bottom, top = instance.low[1] + pose.y, instance.high[1] + pose.y
    start, end = columns_between(left, right, eye)
    first, last = rows_between(
        min(bottom / nearest, bottom / farthest), max(top / nearest, top / farthest), eye
    )
    key = key_of(convert(lane_numbers()) * 0 + 1 / nearest, MAX_FACES - 1)
    for row in range(first, last):
        for column in range(start, end, LANES):
            drawn = load(keys, row * keys.shape[1] + column)
            if bits_of((drawn < key) & (lane_numbers() < end - column)):
                return nearest
    return FAR_OFF
