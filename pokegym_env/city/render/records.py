"""The records that Python hands to the kernels, and the kernels to each other.

A *map* is four numbers (a, b, c, d) that give a*x + b*y + c*z + d at a point. Texture coordinates and
normals are maps, so a pixel is shaded from its depth alone, whatever shape it belongs to.
Colours are packed with red in the lowest byte and glow (on a pane, opacity) in the highest.
"""

from typing import Any

import numpy as np

from pokegym_env.city.render.lanes import GROUP, LANES
from pokegym_env.pointers import POINTER

QUAD, ELLIPSOID, PANE = range(3)
"""Kinds of shape. A pane is a see-through quad."""

SHAPE = np.dtype(
    [
        ("kind", "i4"),
        ("size", "f4"),  # metres across; a shape smaller than a pixel is skipped
        ("plane", "f4", 4),  # a map that is positive in front of a quad
        # A quad's corners, anticlockwise. An ellipsoid's centre, then each semi-axis over its squared length.
        ("points", "f4", (4, 3)),
        ("u", "f4", 4),  # from 0 to 1 over one copy of the texture
        ("v", "f4", 4),
        ("normal", "f4", (3, 4)),
        ("colour", "u4"),
        ("texture", "i4"),  # 0 for none
        ("density", "f4"),  # texels to the metre
    ],
    align=True,
)


def _grouped(*fields: tuple[Any, ...]) -> np.dtype[Any]:
    """Return a record that holds `GROUP` records with these fields. The last index says which."""
    return np.dtype([(name, kind, (*np.ravel(shape).astype(int), GROUP)) for name, kind, *shape in fields])


SHAPES = _grouped(*SHAPE.descr)

SOLID = np.dtype([("box", "f8", 4), ("top", "f8"), ("round", "?"), ("shades", "?")], align=True)
LAMP = np.dtype([(name, "f8") for name in ("x", "z", "reach", "strength")])

POSE = "x", "y", "z", "sin", "cos"
INSTANCE = np.dtype(
    [
        *((name, "f8") for name in POSE),
        ("low", "f8", 3),  # the mesh's bounding box
        ("high", "f8", 3),
        ("hide_near", "?"),  # not drawn while the eye is over or under it, lest a tree fill the view
        ("shapes", POINTER),  # largest first
        ("solids", POINTER),
        ("lamps", POINTER),
    ],
    align=True,
)
"""A mesh in a pose."""
BOXES = _grouped(*((name, "f4") for name in POSE), ("low", "f4", 3), ("high", "f4", 3), ("hide_near", "i4"))
"""What culling reads of a group of instances."""
RECTANGLE = "first", "last", "start", "end"
"""The rows and the columns that something may cover. The last and the end are just outside it."""
SIGHTS = _grouped(
    *((name, "f8") for name in (*POSE, "nearest")), *((name, "i4") for name in (*RECTANGLE, "distance"))
)
"""A group of instances as the camera sees them. `distance` is squared."""

OUTLINES = _grouped(
    *((name, "f8") for name in ("middle_x", "middle_y", "lean", "wide", "taper", "down_slope")),
    *((name, "f4") for name in ("at_middle", "across_slope", "bulge")),
    ("columns", "i4", 2),
    ("ellipsoid_rows", "i4", 2),  # Up to here is for ellipsoids, and what follows is for quads.
    ("quad_rows", "i4", 2),
    ("edges", "f4", (4, 2, 2)),  # each as a left and as a right bound: ray_x = slope * ray_y + start
    ("nearness", "f4", 3),  # 1 / depth = a * ray_x + b * ray_y + c
    ("by_pixel", "f4", 3),  # 1 / depth = a * column + b * row + c
    ("maps", "f4", (3, 4)),  # These three are for the `FACE` of either kind.
    ("slant", "f4"),
    ("density", "f4"),
)
"""A group of shapes on the screen, ready to be drawn one by one."""

LIGHT = np.dtype(
    [
        *((name, "f4", 3) for name in ("ambient", "sun", "lamp", "zenith", "haze")),
        ("visibility", "f4"),  # metres at which haze takes half of a colour
        ("west", "f4"),  # where the light map starts
        ("south", "f4"),
        ("rows", "i4"),  # of the light map
        ("columns", "i4"),
    ]
)

SCENE = np.dtype(
    [
        *((name, POINTER) for name in ("instances", "boxes", "light_map", "texels", "mips")),
        ("towards_sun", "f8", 3),  # a unit vector
        ("light", LIGHT),
    ],
    align=True,
)

U, V, FACING = range(3)
"""A face's maps: its texture coordinates, and the cosine between its normal and the sun."""
FACE = np.dtype(
    [
        ("maps", "f4", (3, 4)),
        ("slant", "f4"),  # 1 / the distance from the eye to a quad's plane; 0 on an ellipsoid
        ("density", "f4"),  # texels to the pixel, head-on at a depth of 1
        ("colour", "u4"),
        ("texture", "u4"),
    ]
)
"""A shape that reached the screen, with its maps in camera space. Face 0 is the sky."""

SPAN = np.dtype(
    [*((name, "i4") for name in ("face", "row", "start", "end")), ("across", "f4"), ("ahead", "f4")]
)
"""One row of a pane, kept until the solid shapes behind it are shaded. 1 / depth = across * ray_x + ahead."""

ROW = np.dtype([("ray_y", "f4"), ("sky", "f4", 3)])

SAMPLE = np.dtype(
    [
        ("upper", "u4", LANES),  # the index of the upper left texel; or, once fetched unfiltered, that texel
        ("lower", "u4", LANES),
        ("across", "u4", LANES),  # sixteenths of a texel from there
        ("down", "u4", LANES),
        ("upper_pairs", "u8", LANES),  # the texel at each index, and the one after it
        ("lower_pairs", "u8", LANES),
    ]
)
DEPTHS = np.dtype(
    [
        ("keys", "u4", LANES),
        *((name, "f4", LANES) for name in ("depth", "sideways", "clearness")),
        ("baked", "f4", (4, LANES)),
        ("light", SAMPLE),
    ]
)
"""The depths of a block of pixels, and all that follows from them and its columns alone."""
BLOCK = np.dtype(
    [
        ("faces", "u4", LANES),
        ("tint", "u4", LANES),
        ("facing", "f4", LANES),
        ("lit", "f4", (3, LANES)),
        ("albedo", SAMPLE),
        ("row", "u4"),
        ("depths", "u4"),  # which of the tile's
        ("has_changed", "u4"),  # in any face or depth, since the block before
        ("padding", "u4", LANES - 3),  # to the end of a cache line
    ]
)
"""Sixteen pixels of a row, while they are shaded."""
PANE_BLOCK = np.dtype(
    [
        ("nearness", "f4", LANES),
        ("shown", "u4", LANES),  # 255 where nothing solid is in front, and otherwise 0
        ("colour", "u4", LANES),
        ("opacity", SAMPLE),
        *((name, "u4") for name in ("face", "row", "column")),
        ("middle_depth", "f4"),
        ("padding", "u4", LANES - 4),
    ]
)
TILE_ROWS = 16
"""So many blocks and their depths fit the fastest cache."""

RENDERER = np.dtype(
    [
        *((name, "i8") for name in ("smooth", "face_count", "span_count")),
        *((name, POINTER) for name in ("moving", "boxes", "sights", "order")),  # for culling
        *((name, POINTER) for name in ("outlines", "bounds", "keys", "faces", "spans")),  # for rasterising
        *((name, POINTER) for name in ("rows", "blocks", "depths", "pane_blocks", "pixels")),  # for shading
    ]
)
"""All that is written to while a picture is drawn, so each thread needs its own.

Its rows of pixels are wider than the picture, so that lanes may run past a row's end.
"""

# One 32-bit key a pixel: the float 1 / depth cut to 18 bits, above a 14-bit face number.
# The nearest face has the largest key, so the depth test and the write are a single `max`.
FACE_BITS = 14
MAX_FACES = 1 << FACE_BITS
FACE_MASK = np.uint32(MAX_FACES - 1)
DEPTH_MASK = ~FACE_MASK
DEPTH_SHIFT = np.uint32(5)
MIN_NEARNESS, MAX_NEARNESS = np.float32(2.0**-10), np.float32(63.0)
DEPTH_BIAS = MIN_NEARNESS.view(np.uint32)

MIP = np.dtype([("origin", "u4"), ("sizes", "u4")])
"""Where one level of a texture starts among the texels, and its size, as height << 16 | width."""
MIP_LEVELS = 8
LIGHT_MAP_SCALE = 8
"""Light map texels to the metre."""
SHADOW_HEIGHT_SCALE = 12
"""Steps to the metre in the light map's shadow height."""
