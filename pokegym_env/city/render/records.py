"""The records that Python hands to the kernels, and the kernels to each other.

A *map* is four numbers (a, b, c, d) that give a*x + b*y + c*z + d at a point. Texture coordinates and
normals are maps, so a pixel is shaded from its depth alone, whatever shape it belongs to.
Colours are packed with red in the lowest byte and glow (on a pane, opacity) in the highest.
"""

import numpy as np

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

SOLID = np.dtype([("box", "f8", 4), ("top", "f8"), ("round", "?"), ("shades", "?")], align=True)
LAMP = np.dtype([(name, "f8") for name in ("x", "z", "reach", "strength")])

POSE = "x", "y", "z", "sin", "cos"
INSTANCE = np.dtype(
    [
        *((name, "f8") for name in POSE),
        ("low", "f4", 3),  # the mesh's bounding box
        ("high", "f4", 3),
        ("hide_near", "?"),  # not drawn while the eye is over or under it, lest a tree fill the view
        ("height", "f8"),  # the top of the box, unrounded
        ("shapes", POINTER),  # largest first
        ("solids", POINTER),
        ("lamps", POINTER),
    ],
    align=True,
)
"""A mesh in a pose. The rasteriser takes poses that have been rounded to 32 bits."""

CAMERA = np.dtype(
    [
        *((name, "f8") for name in POSE),
        ("width", "f8"),  # of the picture; buffers are wider, so that lanes may run past a row's end
        ("height", "f8"),
        ("focal", "f8"),  # in pixels
        ("pixel", "f8"),  # 1 / focal
        ("centre", "f8"),  # the column straight ahead
        ("horizon", "f8"),  # the row straight ahead
    ]
)

LIGHT = np.dtype(
    [
        *((name, "f4", 3) for name in ("ambient", "sun", "lamp", "zenith", "haze")),
        ("visibility", "f4"),  # metres at which haze takes half of a colour
        ("west", "f4"),  # where the light map starts
        ("south", "f4"),
    ]
)

SCENE = np.dtype(
    [
        *((name, POINTER) for name in ("instances", "light_map", "texels", "mips")),
        ("towards_sun", "f8", 3),  # a unit vector
        ("light", LIGHT),
    ],
    align=True,
)

_BUFFERS = "moving", "order", "bounds", "faces", "spans", "keys", "scratch", "pixels", "smoothed"
RENDERER = np.dtype([("camera", CAMERA), *((name, POINTER) for name in _BUFFERS), ("smooth", "i8")])
"""All that is written to while a picture is drawn, so each thread needs its own."""

FACE = np.dtype(
    [
        ("u", "f4", 4),
        ("v", "f4", 4),
        ("facing", "f4", 4),  # the cosine between the normal and the sun
        ("nearness", "f4", 3),  # 1 / depth = a * ray_x + b * ray_y + c, on a quad
        ("slant", "f4"),  # 1 / the distance from the eye to a quad's plane; 0 on an ellipsoid
        ("density", "f4"),  # texels to the pixel, head-on at a depth of 1
        ("colour", "u4"),
        ("texture", "i4"),
    ],
    align=True,
)
"""A shape that reached the screen, with its maps in camera space. Face 0 is the sky."""

SPAN = np.dtype([("face", "i4"), ("row", "i4"), ("start", "i4"), ("end", "i4")])
"""One row of a pane, kept until the solid shapes behind it are shaded."""

# One 32-bit key a pixel: the float 1 / depth cut to 18 bits, above a 14-bit face number.
# The nearest face has the largest key, so the depth test and the write are a single `max`.
FACE_BITS = 14
MAX_FACES = 1 << FACE_BITS
FACE_MASK = np.uint32(MAX_FACES - 1)
DEPTH_MASK = ~FACE_MASK
DEPTH_SHIFT = np.uint32(5)
MIN_NEARNESS, MAX_NEARNESS = np.float32(2.0**-10), np.float32(63.0)
DEPTH_BIAS = MIN_NEARNESS.view(np.uint32)

MIP_LEVELS = 8
LIGHT_MAP_SCALE = 8
"""Light map texels to the metre."""
SHADOW_HEIGHT_SCALE = 12
"""Steps to the metre in the light map's shadow height."""
