"""Nearest and bilinear sampling of textures and of the light map.

Sampling takes three steps, so that each can be done for many blocks of pixels in turn: work out where the
texels are, `fetch` them one by one, and `filter_texels` sixteen at a time.
"""

from typing import Any, NamedTuple

import numpy as np

from pokegym_env.city.render.colouring import Light
from pokegym_env.city.render.lane_access import load, load_pairs, pair_at, store
from pokegym_env.city.render.lanes import LANES, Lanes, convert, maximum, minimum, multiply_halves
from pokegym_env.city.render.records import LIGHT_MAP_SCALE, MIP_LEVELS
from pokegym_env.city.render.screen import Camera
from pokegym_env.kernel import Array, Record, f32, index, inlined

EVEN_BYTES = 0x00FF00FF
_LEVELS = np.clip(np.arange(256) - 127, 0, MIP_LEVELS - 1).astype(np.uint8)
"""By the exponent of a float. The compiler would clamp it with a branch, which is hard to predict."""


class Points(NamedTuple):
    """The camera-space positions of sixteen pixels of a row. Their height is ray_y * depth."""

    sideways: Lanes
    depth: Lanes
    ray_y: f32


@inlined
def apply(map_: Any, points: Points) -> Lanes:
    """Return a map's value at each point. Its terms are numbers, or lanes."""
    return map_[0] * points.sideways + (map_[1] * points.ray_y + map_[2]) * points.depth + map_[3]


@inlined
def mip_of(face: Record, depth: f32) -> np.uint64:
    """Return the index of a face's `MIP` at this depth, biased sharp so that signs are legible at a slant."""
    footprint = face.density * depth * max(f32(1.3), f32(0.75) * face.slant * depth)
    exponent = f32(footprint).view(np.uint32) >> 23 & 255
    return index(face.texture * MIP_LEVELS + _LEVELS[index(exponent)])


@inlined
def aim_at_texture(u: Lanes, v: Lanes, origin: Lanes, sizes: Lanes, filtered: bool, sample: Record) -> None:
    """`u` and `v` run from 0 to 1 over a texture. Sizes are powers of two, so a mask makes it repeat."""
    width, height = sizes & 0xFFFF, sizes >> 16
    half_texel = 8 if filtered else 0
    x, y = convert(u * convert(width << 4)) - half_texel, convert(v * convert(height << 4)) - half_texel
    left, top = origin + (x >> 4 & width - 1), y >> 4
    store(sample.upper, 0, left + (top & height - 1) * (width + 1))
    if filtered:
        _aim_between(left + (top + 1 & height - 1) * (width + 1), x, y, sample)


@inlined
def aim_at_light_map(points: Points, eye: Camera, light: Light, filtered: bool, sample: Record) -> None:
    scale, (west, south), (height, width) = 16 * LIGHT_MAP_SCALE, light.map_corner, light.map_shape
    sine, cosine = eye.sin * scale, eye.cos * scale
    east = (eye.x - west) * scale - 8 + points.sideways * cosine + points.depth * sine
    north = (eye.z - south) * scale - 8 - points.sideways * sine + points.depth * cosine
    u = convert(minimum(maximum(east, 0), 16 * (width - 2)))
    v = convert(minimum(maximum(north, 0), 16 * (height - 2)))
    upper = (v >> 4) * width + (u >> 4)
    store(sample.upper, 0, upper)
    if filtered:
        _aim_between(upper + width, u, v, sample)


@inlined
def _aim_between(lower: Lanes, x: Lanes, y: Lanes, sample: Record) -> None:
    store(sample.lower, 0, lower)
    store(sample.across, 0, x & 15)
    store(sample.down, 0, y & 15)


@inlined
def fetch(texels: Array, filtered: bool, sample: Record) -> None:
    """Load the texels one at a time, which is no slower than a gather instruction and needs none."""
    for lane in range(LANES):
        if filtered:
            sample.upper_pairs[lane] = pair_at(texels, index(sample.upper[lane]))
            sample.lower_pairs[lane] = pair_at(texels, index(sample.lower[lane]))
        else:
            sample.upper[lane] = texels[index(sample.upper[lane])]


@inlined
def filter_texels(sample: Record, filtered: bool) -> Lanes:
    if not filtered:
        return load(sample.upper, 0)
    across = load(sample.across, 0)
    left, right = load_pairs(sample.upper_pairs, 0)
    lower_left, lower_right = load_pairs(sample.lower_pairs, 0)
    upper, lower = mix_bytes(left, right, across, 4), mix_bytes(lower_left, lower_right, across, 4)
    return mix_bytes(upper, lower, load(sample.down, 0), 4)


@inlined
def mix_bytes(a: Lanes, b: Lanes, share_of_b: Lanes, bits: int) -> Lanes:
    """Mix packed colours by a share of 2**bits. Every other byte goes in one multiplication."""
    of_b = share_of_b | share_of_b << 16
    of_a = (0x00010001 << bits) - of_b
    even = multiply_halves(a & EVEN_BYTES, of_a) + multiply_halves(b & EVEN_BYTES, of_b)
    odd = multiply_halves(a >> 8 & EVEN_BYTES, of_a) + multiply_halves(b >> 8 & EVEN_BYTES, of_b)
    return even >> bits & EVEN_BYTES | odd << 8 - bits & EVEN_BYTES << 8
