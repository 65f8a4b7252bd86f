"""Rasterise flat quads: outline a group of them at once, and then draw each into the depth buffer."""

from pokegym_env.city.render import screen
from pokegym_env.city.render.lane_access import load_group, rounded_as, store, store_group
from pokegym_env.city.render.lanes import (
    LANES,
    Lanes,
    bits_of,
    convert,
    lane_numbers,
    maximum,
    minimum,
    where,
)
from pokegym_env.city.render.pose import Pose, Vector, dot, eye_in_mesh, load_vectors, to_camera, turn
from pokegym_env.city.render.records import DEPTH_MASK
from pokegym_env.city.render.screen import FAR_OFF, NEAR, Camera
from pokegym_env.kernel import Array, Record, f32, index, inlined

Corners = tuple[Vector, Vector, Vector, Vector]
_LEFT, _RIGHT = 0, 1


@inlined
def outline_quads(shapes: Record, wanted: int, pose: Pose, eye: Camera, outlines: Record) -> int:
    """Outline a group as if it were all quads, and return the bits of `wanted` that may cover a pixel."""
    normal = load_vectors(shapes.plane)
    clearance = dot(normal, eye_in_mesh(pose)) + load_group(shapes.plane[3])
    wanted &= bits_of(clearance >= 1e-3)
    if not wanted:
        return 0
    p, q = to_camera(pose, load_vectors(shapes.points[0])), to_camera(pose, load_vectors(shapes.points[1]))
    r, s = to_camera(pose, load_vectors(shapes.points[2])), to_camera(pose, load_vectors(shapes.points[3]))
    wanted &= ~bits_of(_beside_view((p, q, r, s), eye.centre * eye.pixel))
    if not wanted:
        return 0
    low, high = _extent((p, q, r, s))
    first, last = screen.rows_between(low, high, eye)
    store_group(outlines.quad_rows[0], first)
    store_group(outlines.quad_rows[1], last)
    _store_edge(p, q, outlines.edges[0])
    _store_edge(q, r, outlines.edges[1])
    _store_edge(r, s, outlines.edges[2])
    _store_edge(s, p, outlines.edges[3])
    _store_plane(turn(pose, normal), 1 / clearance, eye, outlines)
    return int(wanted & bits_of(first < last))


@inlined
def find_columns(outlines: Record, lane: index, eye: Camera, bounds: Array) -> bool:
    """Store the first and the end column of each of a quad's rows, and return whether it covers a pixel."""
    edges, last, covered = outlines.edges, outlines.quad_rows[1, lane], 0
    for row in range(outlines.quad_rows[0, lane], last, LANES):
        ray_y = (eye.horizon - 0.5 - convert(lane_numbers() + row)) * eye.pixel
        left, right = _bound(edges[0, _LEFT], lane, ray_y), _bound(edges[0, _RIGHT], lane, ray_y)
        for edge in (1, 2, 3):
            left = maximum(left, _bound(edges[edge, _LEFT], lane, ray_y))
            right = minimum(right, _bound(edges[edge, _RIGHT], lane, ray_y))
        start, end = screen.column_lanes(left, eye), screen.column_lanes(right, eye)
        store(bounds[_LEFT], row, start)
        store(bounds[_RIGHT], row, end)
        covered |= bits_of((start < end) & (lane_numbers() < last - row))
    return covered != 0


@inlined
def fill_quad(outlines: Record, lane: index, bounds: Array, keys: Array, number: int) -> None:
    across, down, corner = outlines.by_pixel[0, lane], outlines.by_pixel[1, lane], outlines.by_pixel[2, lane]
    for row in range(outlines.quad_rows[0, lane], outlines.quad_rows[1, lane]):
        column, end = int(bounds[_LEFT, index(row)]), bounds[_RIGHT, index(row)]
        at_left, columns = corner + down * f32(row), lane_numbers() + column
        key = screen.key_of(at_left + across * convert(columns), number)
        while True:  # Most rows take one pass. For one that is empty, that costs less than to find out.
            # Above any key up to the row's end, and 0 from there. With `where`, LLVM would mask the store,
            # which AMD's processors are slow at.
            ceiling = (columns - end) & DEPTH_MASK
            screen.keep_nearest(keys, row, column, minimum(key, ceiling))
            column, columns = column + LANES, columns + LANES
            if column >= end:
                break
            if across:  # A row of a floor has one depth.
                key = screen.key_of(at_left + across * convert(columns), number)


@inlined
def queue_spans(outlines: Record, lane: index, eye: Camera, bounds: Array, number: int, spans: Array) -> int:
    """Put a pane's rows at the start of `spans`, as far as there is room, and return how many there are."""
    first, nearness, count = outlines.quad_rows[0, lane], outlines.nearness[:, lane], 0
    for row in range(first, min(outlines.quad_rows[1, lane], first + len(spans))):
        span = spans[index(count)]
        span.face, span.row = number, row
        span.start, span.end = bounds[_LEFT, index(row)], bounds[_RIGHT, index(row)]
        span.across, span.ahead = nearness[0], nearness[1] * screen.ray_y_of(row, eye) + nearness[2]
        count += span.start < span.end
    return count


@inlined
def _beside_view(corners: Corners, half_width: float) -> Lanes:
    (px, _, pz), (qx, _, qz), (rx, _, rz), (sx, _, sz) = corners
    p, q, r, s = pz * half_width, qz * half_width, rz * half_width, sz * half_width
    return (px > p) & (qx > q) & (rx > r) & (sx > s) | (px < -p) & (qx < -q) & (rx < -r) & (sx < -s)


@inlined
def _extent(corners: Corners) -> tuple[Lanes, Lanes]:
    """The range of ray_y over the corners ahead of the near plane, and the points where edges pass it."""
    p, q, r, s = corners
    none = p[0] * 0 + FAR_OFF
    return _widen(_widen(_widen(_widen((none, -none), p, q), q, r), r, s), s, p)


@inlined
def _widen(extent: tuple[Lanes, Lanes], p: Vector, q: Vector) -> tuple[Lanes, Lanes]:
    is_ahead = p[2] >= NEAR
    extent, crosses = _take_in(extent, is_ahead, p[1] / p[2]), is_ahead ^ (q[2] >= NEAR)
    if not bits_of(crosses):
        return extent
    return _take_in(extent, crosses, (p[1] + (q[1] - p[1]) * (NEAR - p[2]) / (q[2] - p[2])) / NEAR)


@inlined
def _take_in(extent: tuple[Lanes, Lanes], mask: Lanes, ray_y: Lanes) -> tuple[Lanes, Lanes]:
    low, high = extent
    return where(mask, minimum(low, ray_y), low), where(mask, maximum(high, ray_y), high)


@inlined
def _store_edge(p: Vector, q: Vector, edge: Array) -> None:
    """Store an edge as a bound on one side of the quad, and as no bound on the other.

    It comes from the plane through the eye and both corners, which holds for corners behind the eye too,
    so nothing is clipped. One that is level on the screen bounds neither side: the rows already stop there.
    """
    x, y, z = p[1] * q[2] - p[2] * q[1], p[2] * q[0] - p[0] * q[2], p[0] * q[1] - p[1] * q[0]
    slope, start, is_left, is_right = -y / x, -z / x, x >= 1e-12, x <= -1e-12
    store_group(edge[_LEFT, 0], where(is_left, slope, 0))
    store_group(edge[_LEFT, 1], where(is_left, start, -FAR_OFF))
    store_group(edge[_RIGHT, 0], where(is_right, slope, 0))
    store_group(edge[_RIGHT, 1], where(is_right, start, FAR_OFF))


@inlined
def _bound(line: Array, lane: index, ray_y: Lanes) -> Lanes:
    return ray_y * line[0, lane] + line[1, lane]


@inlined
def _store_plane(normal: Vector, slant: Lanes, eye: Camera, outlines: Record) -> None:
    store_group(outlines.slant, slant)
    for axis in (0, 1, 2):
        store_group(outlines.nearness[axis], normal[axis] * -slant)
    a, b, c = load_vectors(outlines.nearness)
    across, down = rounded_as(a * eye.pixel, f32), rounded_as(-b * eye.pixel, f32)
    store_group(outlines.by_pixel[0], across)
    store_group(outlines.by_pixel[1], down)
    store_group(outlines.by_pixel[2], c + across * (0.5 - eye.centre) + down * (0.5 - eye.horizon))
