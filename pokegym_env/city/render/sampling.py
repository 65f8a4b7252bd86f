"""Nearest and bilinear sampling of textures and of the light map."""

from typing import NamedTuple

import numpy as np

from pokegym_env.city.render.lanes import Lanes, convert, gather_pairs, maximum, minimum
from pokegym_env.city.render.records import LIGHT_MAP_SCALE, MIP_LEVELS
from pokegym_env.kernel import Array, Record, f32, index, inlined

EVEN_BYTES = 0x00FF00FF


class Points(NamedTuple):
    """The camera-space positions of sixteen pixels of a row. Their height is ray_y * depth."""

    sideways: Lanes
    depth: Lanes
    ray_y: f32


class Lookup(NamedTuple):
    """Where to sample: the indices of the upper left and lower left texels, and the offsets from them."""

    upper: Lanes
    lower: Lanes
    across: Lanes
    """In sixteenths of a texel, like `down`."""
    down: Lanes


@inlined
def mip_level(face: Record, depth: f32) -> np.uint64:
    """Return the mip level for a face at this depth, biased sharp so that signs are legible at a slant."""
    footprint = face.density * depth * max(f32(1.3), f32(0.75) * face.slant * depth)
    exponent = int(f32(footprint).view(np.int32) >> 23 & 255) - 127
    return index(min(max(exponent, 0), MIP_LEVELS - 1))


@inlined
def on_texture(u: Lanes, v: Lanes, origin: Lanes, sizes: Lanes, filtered: bool) -> Lookup:
    """`u` and `v` run from 0 to 1 over a texture. Sizes are powers of two, so a mask makes it repeat."""
    width, height = sizes & 0xFFFF, sizes >> 16
    half_texel = 8 if filtered else 0
    x, y = convert(u * convert(width << 4)) - half_texel, convert(v * convert(height << 4)) - half_texel
    left, top = origin + (x >> 4 & width - 1), y >> 4
    return Lookup(
        left + (top & height - 1) * (width + 1), left + (top + 1 & height - 1) * (width + 1), x & 15, y & 15
    )


@inlined
def on_light_map(points: Points, eye: Record, light: Record, light_map: Array) -> Lookup:
    scale, (height, width) = 16 * LIGHT_MAP_SCALE, light_map.shape
    sine, cosine = eye.sin * scale, eye.cos * scale
    east = (eye.x - light.west) * scale - 8 + points.sideways * cosine + points.depth * sine
    north = (eye.z - light.south) * scale - 8 - points.sideways * sine + points.depth * cosine
    u = convert(minimum(maximum(east, 0), 16 * (width - 2)))
    v = convert(minimum(maximum(north, 0), 16 * (height - 2)))
    upper = (v >> 4) * width + (u >> 4)
    return Lookup(upper, upper + width, u & 15, v & 15)


@inlined
def sample(texels: Array, lookup: Lookup, filtered: bool) -> Lanes:
    left, right = gather_pairs(texels, lookup.upper)
    if not filtered:
        return left
    upper = mix_bytes(left, right, lookup.across, 4)
    left, right = gather_pairs(texels, lookup.lower)
    return mix_bytes(upper, mix_bytes(left, right, lookup.across, 4), lookup.down, 4)


@inlined
def mix_bytes(a: Lanes, b: Lanes, share_of_b: Lanes, bits: int) -> Lanes:
    """Mix packed colours by a share of 2**bits. Every other byte goes in one multiplication."""
    even_a, odd_a = a & EVEN_BYTES, a >> 8 & EVEN_BYTES
    even = ((even_a << bits) + ((b & EVEN_BYTES) - even_a) * share_of_b) >> bits
    odd = ((odd_a << bits) + ((b >> 8 & EVEN_BYTES) - odd_a) * share_of_b) >> bits
    return even & EVEN_BYTES | (odd & EVEN_BYTES) << 8
