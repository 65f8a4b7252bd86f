"""Rasterise exact ellipsoids: outline a group of them at once, and then draw each into the depth buffer."""

from pokegym_env.city.render import screen
from pokegym_env.city.render.lane_access import store_group
from pokegym_env.city.render.lanes import LANES, bits_of, convert, lane_numbers, maximum, sqrt, where
from pokegym_env.city.render.pose import Pose, dot, load_vectors, to_camera, turn
from pokegym_env.city.render.screen import Camera
from pokegym_env.kernel import Array, Record, index, inlined


@inlined
def outline_ellipsoids(shapes: Record, pose: Pose, eye: Camera, outlines: Record) -> int:
    """Outline a group as if it were all ellipsoids, and return a bit for each that may cover a pixel.

    The rows m0, m1, m2 squash one to a unit sphere about `centre`. A ray d then meets it at
    1 / depth = (g.d + sqrt(d.Q.d)) / k, and the outline is the conic d.Q.d = 0.
    """
    centre, m0 = to_camera(pose, load_vectors(shapes.points[0])), turn(pose, load_vectors(shapes.points[1]))
    m1, m2 = turn(pose, load_vectors(shapes.points[2])), turn(pose, load_vectors(shapes.points[3]))
    squashed = (dot(m0, centre), dot(m1, centre), dot(m2, centre))
    mx, my, mz = (m0[0], m1[0], m2[0]), (m0[1], m1[1], m2[1]), (m0[2], m1[2], m2[2])
    gx, gy, gz = dot(mx, squashed), dot(my, squashed), dot(mz, squashed)
    k = dot(squashed, squashed) - 1
    xx, xy, xz = gx * gx - k * dot(mx, mx), gx * gy - k * dot(mx, my), gx * gz - k * dot(mx, mz)
    yy, yz, zz = gy * gy - k * dot(my, my), gy * gz - k * dot(my, mz), gz * gz - k * dot(mz, mz)
    # A row's half-width is sqrt(a * ray_y^2 + 2 * b * ray_y + c) / -xx.
    a, b, c = xy * xy - xx * yy, xy * xz - xx * yz, xz * xz - xx * zz
    is_wholly_ahead = (centre[2] >= screen.NEAR) & (xx < 0) & (a < 0)
    middle_y = -b / a
    # On the screen it is an ellipse that leans. These are its half-height and its widest half-row, squared.
    tall = maximum(middle_y * middle_y - c / a, 0.0)
    wide = -a * tall / (xx * xx)
    lean, middle_x = -xy / xx, -(xy * middle_y + xz) / xx
    half_width, half_height = sqrt(wide + lean * lean * tall), sqrt(tall)
    first, last = screen.rows_between(middle_y - half_height, middle_y + half_height, eye)
    start, end = screen.columns_between(middle_x - half_width, middle_x + half_width, eye)

    store_group(outlines.ellipsoid_rows[0], first)
    store_group(outlines.ellipsoid_rows[1], last)
    store_group(outlines.columns[0], start)
    store_group(outlines.columns[1], end)
    store_group(outlines.middle_x, middle_x)
    store_group(outlines.middle_y, middle_y)
    store_group(outlines.lean, lean)
    store_group(outlines.wide, wide)
    store_group(outlines.taper, -a / (xx * xx))
    store_group(outlines.bulge, sqrt(-xx) / k)
    store_group(outlines.at_middle, (gx * middle_x + gy * middle_y + gz) / k)
    store_group(outlines.across_slope, gx / k)
    store_group(outlines.down_slope, gy / k)
    return int(bits_of(is_wholly_ahead & (first < last) & (start < end)))


@inlined
def fill_ellipsoid(outlines: Record, lane: index, eye: Camera, keys: Array, number: int) -> None:
    middle_x, middle_y, lean = outlines.middle_x[lane], outlines.middle_y[lane], outlines.lean[lane]
    wide, taper = outlines.wide[lane], outlines.taper[lane]
    bulge, down_slope = outlines.bulge[lane], outlines.down_slope[lane]
    for column in range(outlines.columns[0, lane], outlines.columns[1, lane], LANES):
        x = (convert(lane_numbers()) + (column + 0.5 - eye.centre - middle_x * eye.focal)) * eye.pixel
        level = outlines.at_middle[lane] + outlines.across_slope[lane] * x
        for row in range(outlines.ellipsoid_rows[0, lane], outlines.ellipsoid_rows[1, lane]):
            y = (eye.horizon - 0.5 - row) * eye.pixel - middle_y
            offset = x - lean * y
            inside = (wide - taper * y * y) - offset * offset
            key = screen.key_of(level + down_slope * y + bulge * sqrt(maximum(inside, 0)), number)
            screen.keep_nearest(keys, row, column, where(inside > 0, key, 0))
