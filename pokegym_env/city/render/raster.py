"""The first pass: find the nearest face at every pixel.

The camera never pitches; its lens is shifted instead, so walls stay upright. The ray of a pixel is
(ray_x, ray_y, 1) with ray_x = (column - centre) / focal and ray_y = (horizon - row) / focal.
"""

import math
from typing import NamedTuple

import numpy as np

from pokegym_env.city.geometry import Vector
from pokegym_env.city.kernel import Array, Record, index, inlined, kernel
from pokegym_env.city.render.lanes import (
    LANES,
    Lanes,
    bits_of,
    convert,
    count_of,
    lane_numbers,
    load,
    maximum,
    minimum,
    reinterpret,
    sqrt,
    store,
    where,
)
from pokegym_env.city.render.records import (
    DEPTH_BIAS,
    DEPTH_MASK,
    DEPTH_SHIFT,
    ELLIPSOID,
    MAX_FACES,
    MAX_NEARNESS,
    MIN_NEARNESS,
    PANE,
)

NEAR = 0.05
FAR_OFF = 1e9
SHY_MARGIN = 0.5


class _Pose(NamedTuple):
    """Takes a model's points to camera space."""

    x: float
    y: float
    z: float
    sin: float
    cos: float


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
    """Fill `keys`, `faces` and `spans`, nearest model first, and return the number of spans.

    Shapes under `smallest` pixels across are skipped. `order` and `bounds` are scratch space.
    """
    eye = camera[0]
    keys[:] = 0
    face_count, span_count = 1, 0
    for entry in order[0, : _sort_by_distance(instances, eye, order)]:
        instance = instances[entry & 0xFFFF]
        pose = _pose_of(instance, eye)
        nearest = _nearest_if_seen(instance, pose, eye, keys)
        viewer = _turn_back(pose, -pose.x, -pose.y, -pose.z)
        sun = _turn_back(_Pose(0.0, 0.0, 0.0, instance.sin, instance.cos), eye.sun[0], eye.sun[1], eye.sun[2])
        for number in range(instance.first, instance.end):
            shape = shapes[index(number)]
            if shape.size * eye.focal < smallest * nearest or face_count == MAX_FACES:
                break
            face = faces[index(face_count)]
            if shape.kind == ELLIPSOID:
                drawn = _draw_ellipsoid(shape, pose, eye, keys, face, face_count)
            else:
                first, last = _outline_quad(shape, pose, viewer, eye, face, bounds)
                drawn = first < last
                if shape.kind == PANE:
                    span_count = _queue_spans(first, last, bounds, face_count, spans, span_count)
                else:
                    _fill_quad(first, last, bounds, eye, keys, face, face_count)
            if drawn:
                _describe(face, shape, pose, sun, eye.pixel)
                face_count += 1
    return span_count


@inlined
def _sort_by_distance(instances: Array, eye: Record, order: Array) -> int:
    """List the instances that may lie in the view's wedge in `order`, as squared distance << 16 | number."""
    count = 0
    half_width = eye.centre / eye.focal
    for number in range(len(instances)):
        instance = instances[number]
        pose = _pose_of(instance, eye)
        reach = max(-instance.low[0], instance.high[0]) + max(-instance.low[2], instance.high[2])
        in_wedge = abs(pose.x) - reach <= (pose.z + reach) * half_width
        if in_wedge and not (instance.shy and _holds_eye(instance, pose)):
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
def _holds_eye(instance: Record, pose: _Pose) -> bool:
    x, _, z = _turn_back(pose, -pose.x, 0.0, -pose.z)
    across = instance.low[0] - SHY_MARGIN < x < instance.high[0] + SHY_MARGIN
    return bool(across and instance.low[2] - SHY_MARGIN < z < instance.high[2] + SHY_MARGIN)


@inlined
def _nearest_if_seen(instance: Record, pose: _Pose, eye: Record, keys: Array) -> float:
    """The least depth of a model's box, or FAR_OFF if the box is off the screen or already covered."""
    nearest, farthest, left, right = FAR_OFF, -FAR_OFF, FAR_OFF, -FAR_OFF
    for corner_x in (instance.low[0], instance.high[0]):
        for corner_z in (instance.low[2], instance.high[2]):
            x, _, z = _place(pose, corner_x, 0.0, corner_z)
            nearest, farthest = min(nearest, z), max(farthest, z)
            ray_x = x / max(z, NEAR)
            left, right = min(left, ray_x), max(right, ray_x)
    if farthest < NEAR:
        return FAR_OFF
    if nearest < NEAR:
        return NEAR
    bottom, top = instance.low[1] + pose.y, instance.high[1] + pose.y
    start, end = _columns(left, right, eye)
    first, last = _rows(min(bottom / nearest, bottom / farthest), max(top / nearest, top / farthest), eye)
    key = _key(convert(lane_numbers()) * 0 + 1 / nearest, MAX_FACES - 1)
    for row in range(first, last):
        for column in range(start, end, LANES):
            drawn = load(keys, row * keys.shape[1] + column)
            if bits_of((drawn < key) & (lane_numbers() < end - column)):
                return nearest
    return FAR_OFF


@inlined
def _outline_quad(
    shape: Record, pose: _Pose, viewer: Vector, eye: Record, face: Record, bounds: Array
) -> tuple[int, int]:
    """The rows that a quad covers. Their first and end columns go to `bounds`, and its plane to `face`."""
    plane = shape.plane
    clearance = plane[0] * viewer[0] + plane[1] * viewer[1] + plane[2] * viewer[2] + plane[3]
    if clearance < 1e-3:
        return 0, 0
    p, q = _corner(shape, 0, pose), _corner(shape, 1, pose)
    r, s = _corner(shape, 2, pose), _corner(shape, 3, pose)
    if _beside_view(p, q, r, s, eye.centre * eye.pixel):
        return 0, 0
    low, high = _widen(_widen(_widen(_widen((FAR_OFF, -FAR_OFF), p, q), q, r), r, s), s, p)
    first, last = _rows(low, high, eye)

    pq, qr, rs, sp = _edge(p, q), _edge(q, r), _edge(r, s), _edge(s, p)
    covered = 0
    for row in range(first, last, LANES):
        ray_y = (eye.horizon - 0.5 - convert(lane_numbers() + row)) * eye.pixel
        sides = ray_y * 0 - FAR_OFF, ray_y * 0 + FAR_OFF
        left, right = _narrow(_narrow(_narrow(_narrow(sides, pq, ray_y), qr, ray_y), rs, ray_y), sp, ray_y)
        start, end = _column_lanes(left, eye), _column_lanes(right, eye)
        store(bounds[0], row, start)
        store(bounds[1], row, end)
        covered |= bits_of((start < end) & (lane_numbers() < last - row))
    if not covered:
        return 0, 0
    a, b, c = _turn(pose, plane[0], plane[1], plane[2])
    face.slant, scale = 1 / clearance, -1 / clearance
    face.nearness[0], face.nearness[1], face.nearness[2] = a * scale, b * scale, c * scale
    return first, last


@inlined
def _fill_quad(
    first: int, last: int, bounds: Array, eye: Record, keys: Array, face: Record, number: int
) -> None:
    across, down = np.float32(face.nearness[0] * eye.pixel), np.float32(-face.nearness[1] * eye.pixel)
    corner = np.float32(face.nearness[2] + across * (0.5 - eye.centre) + down * (0.5 - eye.horizon))
    for row in range(first, last):
        at_left, end = corner + down * np.float32(row), bounds[1, index(row)]
        for column in range(bounds[0, index(row)], end, LANES):
            columns = lane_numbers() + column
            key = where(columns < end, _key(at_left + across * convert(columns), number), 0)
            _keep_nearest(keys, row, column, key)


@inlined
def _queue_spans(first: int, last: int, bounds: Array, number: int, spans: Array, count: int) -> int:
    for row in range(first, min(last, first + len(spans) - count)):
        span = spans[index(count)]
        span.face, span.row, span.start, span.end = number, row, bounds[0, index(row)], bounds[1, index(row)]
        count += span.start < span.end
    return count


@inlined
def _beside_view(p: Vector, q: Vector, r: Vector, s: Vector, half_width: float) -> bool:
    right = min(_past(p, half_width), _past(q, half_width), _past(r, half_width), _past(s, half_width))
    left = max(_past(p, -half_width), _past(q, -half_width), _past(r, -half_width), _past(s, -half_width))
    return right > 0 or left < 0


@inlined
def _past(point: Vector, ray_x: float) -> float:
    """How far a point lies to the right of a ray."""
    return point[0] - point[2] * ray_x


@inlined
def _widen(extent: tuple[float, float], p: Vector, q: Vector) -> tuple[float, float]:
    """Widen a range of ray_y to take in the corner `p` and where its edge to `q` passes the near plane."""
    low, high = extent
    if p[2] >= NEAR:
        low, high = min(low, p[1] / p[2]), max(high, p[1] / p[2])
    if (p[2] >= NEAR) != (q[2] >= NEAR):
        crossing = (p[1] + (q[1] - p[1]) * (NEAR - p[2]) / (q[2] - p[2])) / NEAR
        low, high = min(low, crossing), max(high, crossing)
    return low, high


@inlined
def _edge(p: Vector, q: Vector) -> tuple[float, float, float]:
    """An edge as ray_x = slope * ray_y + start, and the side that it bounds.

    It comes from the plane through the eye and both corners, which holds for corners behind the eye too,
    so nothing is clipped. The third number is positive for a left bound and negative for a right one.
    """
    x, y, z = p[1] * q[2] - p[2] * q[1], p[2] * q[0] - p[0] * q[2], p[0] * q[1] - p[1] * q[0]
    if abs(x) < 1e-12:  # level on the screen, so the range of rows already stops there
        return 0.0, -FAR_OFF, 1.0
    return -y / x, -z / x, x


@inlined
def _narrow(
    sides: tuple[Lanes, Lanes], edge: tuple[float, float, float], ray_y: Lanes
) -> tuple[Lanes, Lanes]:
    slope, start, side = edge
    left = ray_y * (slope if side > 0 else 0.0) + (start if side > 0 else -FAR_OFF)
    right = ray_y * (0.0 if side > 0 else slope) + (FAR_OFF if side > 0 else start)
    return maximum(sides[0], left), minimum(sides[1], right)


@inlined
def _draw_ellipsoid(shape: Record, pose: _Pose, eye: Record, keys: Array, face: Record, number: int) -> bool:
    """Draw an exact ellipsoid. Returns whether it covered a pixel.

    The rows m0, m1, m2 squash it to a unit sphere about `centre`. A ray d then meets it at
    1 / depth = (g.d + sqrt(d.Q.d)) / k, and the outline is the conic d.Q.d = 0.
    """
    centre = _corner(shape, 0, pose)
    m0, m1, m2 = _axis(shape, 1, pose), _axis(shape, 2, pose), _axis(shape, 3, pose)
    squashed = (_dot(m0, centre), _dot(m1, centre), _dot(m2, centre))
    mx, my, mz = (m0[0], m1[0], m2[0]), (m0[1], m1[1], m2[1]), (m0[2], m1[2], m2[2])
    gx, gy, gz = _dot(mx, squashed), _dot(my, squashed), _dot(mz, squashed)
    k = _dot(squashed, squashed) - 1
    xx, xy, xz = gx * gx - k * _dot(mx, mx), gx * gy - k * _dot(mx, my), gx * gz - k * _dot(mx, mz)
    yy, yz, zz = gy * gy - k * _dot(my, my), gy * gz - k * _dot(my, mz), gz * gz - k * _dot(mz, mz)
    # A row's half-width is sqrt(a * ray_y^2 + 2 * b * ray_y + c) / -xx.
    a, b, c = xy * xy - xx * yy, xy * xz - xx * yz, xz * xz - xx * zz
    if centre[2] < NEAR or xx >= 0 or a >= 0:  # not wholly ahead of the eye
        return False
    middle_y = -b / a
    # On the screen it is an ellipse that leans. These are its half-height and its widest half-row, squared.
    tall = max(middle_y * middle_y - c / a, 0.0)
    wide = -a * tall / (xx * xx)
    lean, middle_x = -xy / xx, -(xy * middle_y + xz) / xx
    half_width, half_height = math.sqrt(wide + lean * lean * tall), math.sqrt(tall)
    first, last = _rows(middle_y - half_height, middle_y + half_height, eye)
    start, end = _columns(middle_x - half_width, middle_x + half_width, eye)

    face.slant = 0
    taper, bulge, at_middle = -a / (xx * xx), math.sqrt(-xx) / k, (gx * middle_x + gy * middle_y + gz) / k
    for column in range(start, end, LANES):
        x = (convert(lane_numbers()) + (column + 0.5 - eye.centre - middle_x * eye.focal)) * eye.pixel
        level = at_middle + gx / k * x
        for row in range(first, last):
            y = (eye.horizon - 0.5 - row) * eye.pixel - middle_y
            offset = x - lean * y
            inside = (wide - taper * y * y) - offset * offset
            key = _key(level + gy / k * y + bulge * sqrt(maximum(inside, 0)), number)
            _keep_nearest(keys, row, column, where(inside > 0, key, 0))
    return first < last and start < end


@inlined
def _describe(face: Record, shape: Record, pose: _Pose, sun: Vector, pixel: float) -> None:
    """Copy what shading needs from a shape, with its maps in camera space."""
    face.colour, face.texture, face.density = shape.colour, shape.texture, shape.density * pixel
    normal = shape.normal
    for term in range(4):
        face.facing[term] = sun[0] * normal[0, term] + sun[1] * normal[1, term] + sun[2] * normal[2, term]
    _map_to_camera(face.facing, pose, face.facing)
    if shape.texture and shape.kind == ELLIPSOID:
        _project_from_eye(face, _corner(shape, 0, pose), shape.u[0])
    elif shape.texture:
        _map_to_camera(shape.u, pose, face.u)
        _map_to_camera(shape.v, pose, face.v)


@inlined
def _project_from_eye(face: Record, centre: Vector, scale: float) -> None:
    """Lay a texture square to the line of sight, so that no visible side of an ellipsoid is smeared."""
    x, y, z = centre
    level = math.sqrt(x * x + z * z)
    across, down = scale / level, scale / (level * math.sqrt(_dot(centre, centre)))
    face.u[0], face.u[1], face.u[2], face.u[3] = z * across, 0.0, -x * across, 0.0
    face.v[0], face.v[1], face.v[2], face.v[3] = x * y * down, -level * level * down, z * y * down, 0.0


@inlined
def _map_to_camera(source: Array, pose: _Pose, target: Array) -> None:
    a, b, c = _turn(pose, source[0], source[1], source[2])
    target[3] = source[3] - _dot((a, b, c), (pose.x, pose.y, pose.z))
    target[0], target[1], target[2] = a, b, c


@inlined
def _key(nearness: Lanes, number: int) -> Lanes:
    bits = reinterpret(minimum(maximum(nearness, MIN_NEARNESS), MAX_NEARNESS))
    return (bits - DEPTH_BIAS) << DEPTH_SHIFT & DEPTH_MASK | number


@inlined
def _keep_nearest(keys: Array, row: int, column: int, key: Lanes) -> None:
    at = row * keys.shape[1] + column
    store(keys, at, maximum(load(keys, at), key))


@inlined
def _columns(left: float, right: float, eye: Record) -> tuple[int, int]:
    """The columns whose centres lie between two values of ray_x."""
    return _pixel(eye.centre + left * eye.focal, eye.width), _pixel(eye.centre + right * eye.focal, eye.width)


@inlined
def _rows(low: float, high: float, eye: Record) -> tuple[int, int]:
    top, bottom = eye.horizon - high * eye.focal, eye.horizon - low * eye.focal
    return _pixel(top, eye.height), _pixel(bottom, eye.height)


@inlined
def _pixel(position: float, limit: float) -> int:
    return int(min(max(position + 0.5, 0.0), limit))


@inlined
def _column_lanes(ray_x: Lanes, eye: Record) -> Lanes:
    return convert(minimum(maximum(ray_x * eye.focal + (eye.centre + 0.5), 0), eye.width))


@inlined
def _pose_of(instance: Record, eye: Record) -> _Pose:
    dx, dz = instance.x - eye.x, instance.z - eye.z
    return _Pose(
        dx * eye.cos - dz * eye.sin,
        instance.y - eye.y,
        dx * eye.sin + dz * eye.cos,
        instance.sin * eye.cos - instance.cos * eye.sin,
        instance.cos * eye.cos + instance.sin * eye.sin,
    )


@inlined
def _turn(pose: _Pose, x: float, y: float, z: float) -> Vector:
    return x * pose.cos + z * pose.sin, np.float64(y), z * pose.cos - x * pose.sin


@inlined
def _turn_back(pose: _Pose, x: float, y: float, z: float) -> Vector:
    return x * pose.cos - z * pose.sin, np.float64(y), z * pose.cos + x * pose.sin


@inlined
def _place(pose: _Pose, x: float, y: float, z: float) -> Vector:
    x, y, z = _turn(pose, x, y, z)
    return x + pose.x, y + pose.y, z + pose.z


@inlined
def _corner(shape: Record, which: int, pose: _Pose) -> Vector:
    return _place(pose, shape.points[which, 0], shape.points[which, 1], shape.points[which, 2])


@inlined
def _axis(shape: Record, which: int, pose: _Pose) -> Vector:
    return _turn(pose, shape.points[which, 0], shape.points[which, 1], shape.points[which, 2])


@inlined
def _dot(p: Vector, q: Vector) -> float:
    return p[0] * q[0] + p[1] * q[1] + p[2] * q[2]
