"""Draw ellipsoids."""

import math

from pokegym_env.city.kernel import Array, Record, inlined
from pokegym_env.city.render.lanes import LANES, convert, lane_numbers, maximum, sqrt, where
from pokegym_env.city.render.pose import Pose, axis_of, corner_of, dot
from pokegym_env.city.render.screen import NEAR, columns_between, keep_nearest, key_of, rows_between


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
    if centre[2] < NEAR or xx >= 0 or a >= 0:  # not wholly ahead of the eye
        return False
    middle_y = -b / a
    # On the screen it is an ellipse that leans. These are its half-height and its widest half-row, squared.
    tall = max(middle_y * middle_y - c / a, 0.0)
    wide = -a * tall / (xx * xx)
    lean, middle_x = -xy / xx, -(xy * middle_y + xz) / xx
    half_width, half_height = math.sqrt(wide + lean * lean * tall), math.sqrt(tall)
    first, last = rows_between(middle_y - half_height, middle_y + half_height, eye)
    start, end = columns_between(middle_x - half_width, middle_x + half_width, eye)

    face.slant = 0
    taper, bulge, at_middle = -a / (xx * xx), math.sqrt(-xx) / k, (gx * middle_x + gy * middle_y + gz) / k
    for column in range(start, end, LANES):
        x = (convert(lane_numbers()) + (column + 0.5 - eye.centre - middle_x * eye.focal)) * eye.pixel
        level = at_middle + gx / k * x
        for row in range(first, last):
            y = (eye.horizon - 0.5 - row) * eye.pixel - middle_y
            offset = x - lean * y
            inside = (wide - taper * y * y) - offset * offset
            key = key_of(level + gy / k * y + bulge * sqrt(maximum(inside, 0)), number)
            keep_nearest(keys, row, column, where(inside > 0, key, 0))
    return first < last and start < end
