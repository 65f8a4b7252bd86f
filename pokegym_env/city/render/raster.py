"""The first pass: find the nearest face at every pixel."""

import math

from pokegym_env.city.geometry import Vector
from pokegym_env.city.kernel import Array, Record, index, inlined, kernel
from pokegym_env.city.render.culling import nearest_if_seen, sort_by_distance
from pokegym_env.city.render.ellipsoids import draw_ellipsoid
from pokegym_env.city.render.pose import Pose, corner_of, dot, pose_of, turn, turn_back
from pokegym_env.city.render.quads import fill_quad, outline_quad, queue_spans
from pokegym_env.city.render.records import ELLIPSOID, MAX_FACES, PANE


@kernel
def rasterise(
    shapes: Array,
    instances: Array,
    camera: Array,
    smallest: float,
    keys: Array,
    faces: Array,
    spans: Array,
    order: Array,
    bounds: Array,
) -> int:
    """Fill `keys`, `faces` and `spans`, nearest mesh first, and return the number of spans.

    Shapes under `smallest` pixels across are skipped. `order` and `bounds` are scratch space.
    """
    eye = camera[0]
    keys[:] = 0
    face_count, span_count = 1, 0
    for entry in order[0, : sort_by_distance(instances, eye, order)]:
        instance = instances[entry & 0xFFFF]
        pose = pose_of(instance, eye)
        nearest = nearest_if_seen(instance, pose, eye, keys)
        viewer = turn_back(pose, -pose.x, -pose.y, -pose.z)
        sun = turn_back(Pose(0.0, 0.0, 0.0, instance.sin, instance.cos), eye.sun[0], eye.sun[1], eye.sun[2])
        for number in range(instance.first, instance.end):
            shape = shapes[index(number)]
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
