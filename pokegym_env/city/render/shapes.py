"""Rasterise the two kinds of shape, ellipsoids and flat quads, into the depth buffer."""

import math

import numpy as np

from pokegym_env.city.geometry import Vector
from pokegym_env.city.render import screen
from pokegym_env.city.render.lanes import (
    LANES,
    Lanes,
    bits_of,
    convert,
    lane_numbers,
    maximum,
    minimum,
    sqrt,
    store,
    where,
)
from pokegym_env.city.render.pose import Pose, axis_of, corner_of, dot, turn
from pokegym_env.city.render.records import DEPTH_MASK
from pokegym_env.kernel import Array, Record, index, inlined


@inlined
def draw_ellipsoid(shape: Record, pose: Pose, eye: Record, keys: Array, face: Record, number: int) -> bool:
    """Draw an exact ellipsoid. Returns whether it covered a pixel.

    The rows m0, m1, m2 squash it to a unit sphere about `centre`. A ray d then meets it at
    1 / depth = (g.d + sqrt(d.Q.d)) / k, and the outline is the conic d.Q.d = 0.
    """
    centre = corner_of(shape, 0, pose)
    m0, m1, m2 = axis_of(shape, 1, pose), axis_of(shape, 2, pose), axis_of(shape, 3, pose)
    squashed = (dot(m0, centre), dot(m1, centre), dot(m2, centre))
    mx, my, mz = (m0[0], m1[0], m2[0]), (m0[1], m1[1], m2[1]), (m0[2], m1[2], m2[2])
    gx, gy, gz = dot(mx, squashed), dot(my, squashed), dot(mz, squashed)
    k = dot(squashed, squashed) - 1
    xx, xy, xz = gx * gx - k * dot(mx, mx), gx * gy - k * dot(mx, my), gx * gz - k * dot(mx, mz)
    yy, yz, zz = gy * gy - k * dot(my, my), gy * gz - k * dot(my, mz), gz * gz - k * dot(mz, mz)
    # A row's half-width is sqrt(a * ray_y^2 + 2 * b * ray_y + c) / -xx.
    a, b, c = xy * xy - xx * yy, xy * xz - xx * yz, xz * xz - xx * zz
    if centre[2] < screen.NEAR or xx >= 0 or a >= 0:  # not wholly ahead of the eye
        return False
    middle_y = -b / a
    # On the screen it is an ellipse that leans. These are its half-height and its widest half-row, squared.
    tall = max(middle_y * middle_y - c / a, 0.0)
    wide = -a * tall / (xx * xx)
    lean, middle_x = -xy / xx, -(xy * middle_y + xz) / xx
    half_width, half_height = math.sqrt(wide + lean * lean * tall), math.sqrt(tall)
    first, last = screen.rows_between(middle_y - half_height, middle_y + half_height, eye)
    start, end = screen.columns_between(middle_x - half_width, middle_x + half_width, eye)

    face.slant = 0
    taper, bulge, at_middle = -a / (xx * xx), math.sqrt(-xx) / k, (gx * middle_x + gy * middle_y + gz) / k
    for column in range(start, end, LANES):
        x = (convert(lane_numbers()) + (column + 0.5 - eye.centre - middle_x * eye.focal)) * eye.pixel
        level = at_middle + gx / k * x
        for row in range(first, last):
            y = (eye.horizon - 0.5 - row) * eye.pixel - middle_y
            offset = x - lean * y
            inside = (wide - taper * y * y) - offset * offset
            key = screen.key_of(level + gy / k * y + bulge * sqrt(maximum(inside, 0)), number)
            screen.keep_nearest(keys, row, column, where(inside > 0, key, 0))
    return first < last and start < end


@inlined
def outline_quad(
    shape: Record, pose: Pose, viewer: Vector, eye: Record, face: Record, bounds: Array
) -> tuple[int, int]:
    """The rows that a quad covers. Their first and end columns go to `bounds`, and its plane to `face`."""
    plane = shape.plane
    clearance = plane[0] * viewer[0] + plane[1] * viewer[1] + plane[2] * viewer[2] + plane[3]
    if clearance < 1e-3:
        return 0, 0
    p, q = corner_of(shape, 0, pose), corner_of(shape, 1, pose)
    r, s = corner_of(shape, 2, pose), corner_of(shape, 3, pose)
    if _beside_view(p, q, r, s, eye.centre * eye.pixel):
        return 0, 0
    low, high = _widen(_widen(_widen(_widen((screen.FAR_OFF, -screen.FAR_OFF), p, q), q, r), r, s), s, p)
    first, last = screen.rows_between(low, high, eye)

    pq, qr, rs, sp = _edge(p, q), _edge(q, r), _edge(r, s), _edge(s, p)
    covered = 0
    for row in range(first, last, LANES):
        ray_y = (eye.horizon - 0.5 - convert(lane_numbers() + row)) * eye.pixel
        sides = ray_y * 0 - screen.FAR_OFF, ray_y * 0 + screen.FAR_OFF
        left, right = _narrow(_narrow(_narrow(_narrow(sides, pq, ray_y), qr, ray_y), rs, ray_y), sp, ray_y)
        start, end = screen.column_lanes(left, eye), screen.column_lanes(right, eye)
        store(bounds[0], row, start)
        store(bounds[1], row, end)
        covered |= bits_of((start < end) & (lane_numbers() < last - row))
    if not covered:
        return 0, 0
    a, b, c = turn(pose, plane[0], plane[1], plane[2])
    face.slant, scale = 1 / clearance, -1 / clearance
    face.nearness[0], face.nearness[1], face.nearness[2] = a * scale, b * scale, c * scale
    return first, last


@inlined
def fill_quad(
    first: int, last: int, bounds: Array, eye: Record, keys: Array, face: Record, number: int
) -> None:
    across, down = np.float32(face.nearness[0] * eye.pixel), np.float32(-face.nearness[1] * eye.pixel)
    corner = np.float32(face.nearness[2] + across * (0.5 - eye.centre) + down * (0.5 - eye.horizon))
    for row in range(first, last):
        at_left, end = corner + down * np.float32(row), bounds[1, index(row)]
        for column in range(bounds[0, index(row)], end, LANES):
            columns = lane_numbers() + column
            # Above any key up to the row's end, and 0 from there. With `where`, LLVM would mask the store,
            # which AMD's processors are slow at.
            ceiling = (columns - end) & DEPTH_MASK
            key = screen.key_of(at_left + across * convert(columns), number)
            screen.keep_nearest(keys, row, column, minimum(key, ceiling))


@inlined
def queue_spans(first: int, last: int, bounds: Array, number: int, spans: Array, count: int) -> int:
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
    if p[2] >= screen.NEAR:
        low, high = min(low, p[1] / p[2]), max(high, p[1] / p[2])
    if (p[2] >= screen.NEAR) != (q[2] >= screen.NEAR):
        crossing = (p[1] + (q[1] - p[1]) * (screen.NEAR - p[2]) / (q[2] - p[2])) / screen.NEAR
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
        return 0.0, -screen.FAR_OFF, 1.0
    return -y / x, -z / x, x


@inlined
def _narrow(
    sides: tuple[Lanes, Lanes], edge: tuple[float, float, float], ray_y: Lanes
) -> tuple[Lanes, Lanes]:
    slope, start, side = edge
    left = ray_y * (slope if side > 0 else 0.0) + (start if side > 0 else -screen.FAR_OFF)
    right = ray_y * (0.0 if side > 0 else slope) + (screen.FAR_OFF if side > 0 else start)
    return maximum(sides[0], left), minimum(sides[1], right)
