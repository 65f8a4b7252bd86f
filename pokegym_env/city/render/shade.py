"""The second pass: give every pixel its colour, once, sixteen pixels of a row at a time."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from pokegym_env.city.kernel import Array, Record, index, inlined, kernel
from pokegym_env.city.render.lanes import (
    LANES,
    Lanes,
    bits_of,
    convert,
    gather_pairs,
    lane_numbers,
    load,
    maximum,
    minimum,
    reinterpret,
    store,
    where,
)
from pokegym_env.city.render.records import (
    DEPTH_BIAS,
    DEPTH_MASK,
    DEPTH_SHIFT,
    FACE_MASK,
    LIGHT_MAP_SCALE,
    MIP_LEVELS,
    SHADOW_HEIGHT_SCALE,
)

f32 = np.float32
PER_BYTE = 1 / 255
EVEN_BYTES = 0x00FF00FF
DEPTH, TINT, FACING, UPPER, LOWER, ACROSS, DOWN = SCRATCH_ROWS = range(7)
Rgb = tuple[f32, f32, f32]


class _Points(NamedTuple):
    """Where some pixels of a row lie in camera space. Their height there is ray_y * depth."""

    sideways: Lanes
    depth: Lanes
    ray_y: f32


class _Lookup(NamedTuple):
    """Where to sample: the texels up and to the left and down and to the left, and the way past them."""

    upper: Lanes
    lower: Lanes
    across: Lanes
    """In sixteenths of a texel, like `down`."""
    down: Lanes


@kernel
def shade(
    keys: Array,
    faces: Array,
    spans: Array,
    camera: Array,
    lighting: Array,
    light_map: Array,
    texels: Array,
    mips: Array,
    filtered: bool,
    scratch: Array,
    pixels: Array,
) -> None:
    """Colour `pixels`, and then lay the panes over them. `filtered` samples textures and light bilinearly."""
    eye, light = camera[0], lighting[0]
    for row in range(len(keys)):
        ray_y = _ray_y(eye, row)
        # Two loops, because the first one's branches are hard to predict and would stall the second's loads.
        for column in range(0, int(eye.width), LANES):
            _find_surfaces(keys[row], column, ray_y, faces, eye, mips, filtered, scratch)
        for column in range(0, int(eye.width), LANES):
            depth, facing = (
                reinterpret(load(scratch[DEPTH], column)),
                reinterpret(load(scratch[FACING], column)),
            )
            points = _Points(_ray_x(eye, column) * depth, depth, ray_y)
            albedo = _sample(texels, _stored_lookup(scratch, column), filtered)
            baked = _sample(light_map, _on_light_map(points, eye, light, light_map), filtered)
            tint, height = load(scratch[TINT], column), f32(eye.y) + ray_y * depth
            store(
                pixels[row],
                column,
                _illuminate(albedo, tint, facing, baked, height, depth, light, _sky(light, ray_y)),
            )
    for number in range(len(spans) - 1, -1, -1):  # farthest first
        _blend_pane(spans[number], keys, faces, eye, light, texels, mips, filtered, pixels)


@inlined
def _find_surfaces(
    keys: Array,
    column: int,
    ray_y: f32,
    faces: Array,
    eye: Record,
    mips: Array,
    filtered: bool,
    scratch: Array,
) -> None:
    """Store each pixel's depth, tint, angle to the sun and place on its texture, face by face."""
    numbers, depth = load(keys, column) & FACE_MASK, 1 / _nearness(load(keys, column))
    points = _Points(_ray_x(eye, column) * depth, depth, ray_y)
    store(scratch[DEPTH], column, reinterpret(depth))
    facing = u = v = depth * 0
    tint = origin = sizes = numbers & 0
    waiting = (1 << LANES) - 1
    while waiting:
        first = index(column + trailing_zeros(waiting))
        face, mine = faces[keys[first] & FACE_MASK], numbers == keys[first] & FACE_MASK
        waiting &= ~bits_of(mine)
        mip = mips[index(face.texture), _mip_level(face, np.uint32(scratch[DEPTH, first]).view(f32))]
        tint, facing = where(mine, face.colour, tint), where(mine, _apply(face.facing, points), facing)
        u, v = where(mine, _apply(face.u, points), u), where(mine, _apply(face.v, points), v)
        origin, sizes = where(mine, mip[0], origin), where(mine, mip[1], sizes)
    lookup = _on_texture(u, v, origin, sizes, filtered)
    for part, lanes in ((TINT, tint), (FACING, reinterpret(facing)), (UPPER, lookup.upper)):
        store(scratch[part], column, lanes)
    if filtered:
        for part, lanes in ((LOWER, lookup.lower), (ACROSS, lookup.across), (DOWN, lookup.down)):
            store(scratch[part], column, lanes)


@inlined
def _stored_lookup(scratch: Array, column: int) -> _Lookup:
    upper, lower = load(scratch[UPPER], column), load(scratch[LOWER], column)
    return _Lookup(upper, lower, load(scratch[ACROSS], column), load(scratch[DOWN], column))


@inlined
def _illuminate(
    albedo: Lanes,
    tint: Lanes,
    facing: Lanes,
    baked: Lanes,
    height: Lanes,
    depth: Lanes,
    light: Record,
    sky: Rgb,
) -> Lanes:
    """Combine surface, sun, sky, lamps and haze."""
    sun_on_ground, shadow_height = _byte(baked, 0) * PER_BYTE, _byte(baked, 1) * (1 / SHADOW_HEIGHT_SCALE)
    open_sky, lamplight = _byte(baked, 2) * PER_BYTE, _byte(baked, 3) * PER_BYTE
    sunlit = _mix(sun_on_ground, _clamp((height - shadow_height) * 4), _clamp(height * 5 - 0.2))
    sunlit = sunlit * _clamp(facing * 1.3)
    form = (0.86 + 0.18 * facing) * _mix(open_sky, 1, _clamp(height))
    pool = lamplight * _clamp(1.25 - height * 0.14) * form
    glow = _byte(maximum(albedo, tint), 3) * PER_BYTE
    clear = _clearness(depth, light)
    colour = tint & 0
    for channel in (0, 1, 2):
        lit = light.ambient[channel] * form + light.sun[channel] * sunlit + light.lamp[channel] * pool
        surface = _byte(albedo, channel) * _byte(tint, channel) * PER_BYTE * _mix(lit, 1, glow)
        colour = colour | convert(minimum(_mix(sky[channel], surface, clear), 255)) << 8 * channel
    return colour


@inlined
def _blend_pane(
    span: Record,
    keys: Array,
    faces: Array,
    eye: Record,
    light: Record,
    texels: Array,
    mips: Array,
    filtered: bool,
    pixels: Array,
) -> None:
    """One row of glass, railing or blob shadow. It has one colour; its texture gives only the opacity."""
    face, ray_y = faces[index(span.face)], _ray_y(eye, span.row)
    ahead, sky = face.nearness[1] * ray_y + face.nearness[2], _sky(light, ray_y)
    for column in range(span.start, span.end, LANES):
        at, ray_x = span.row * keys.shape[1] + column, _ray_x(eye, column)
        nearness = ahead + face.nearness[0] * ray_x
        shown = (nearness > _nearness(load(keys, at))) & (lane_numbers() < span.end - column)
        if not bits_of(shown):
            continue
        depth = 1 / where(shown, nearness, 1)
        middle = (f32(column + min(span.end, column + LANES)) * f32(0.5) - f32(eye.centre)) * f32(eye.pixel)
        mip = mips[index(face.texture), _mip_level(face, f32(1) / (ahead + face.nearness[0] * middle))]
        points, zero = _Points(ray_x * depth, depth, ray_y), lane_numbers() & 0
        lookup = _on_texture(
            _apply(face.u, points), _apply(face.v, points), zero + mip[0], zero + mip[1], filtered
        )
        texel = _sample(texels, lookup, filtered)
        colour, clear = texel & 0, _clearness(depth, light)
        for channel in (0, 1, 2):
            surface = _in_average_light(face.colour, channel, light)
            colour = colour | convert(_mix(sky[channel], surface, clear)) << 8 * channel
        store(pixels, at, _mix_bytes(load(pixels, at), colour, where(shown, texel >> 24, 0), 8))


@inlined
def _in_average_light(tint: int, channel: int, light: Record) -> f32:
    lit = light.ambient[channel] + f32(0.4) * light.sun[channel] + f32(0.25) * light.lamp[channel]
    return f32(tint >> 8 * channel & 255) * (f32(1) if tint >> 24 else min(lit, f32(1)))


@inlined
def _mip_level(face: Record, depth: f32) -> np.uint64:
    """Chosen by texels to the pixel, and biased sharp so that a sign can be read at a slant."""
    footprint = face.density * depth * max(f32(1.3), f32(0.75) * face.slant * depth)
    exponent = int(f32(footprint).view(np.int32) >> 23 & 255) - 127
    return index(min(max(exponent, 0), MIP_LEVELS - 1))


@inlined
def _on_texture(u: Lanes, v: Lanes, origin: Lanes, sizes: Lanes, filtered: bool) -> _Lookup:
    """`u` and `v` run from 0 to 1 over a texture. Sizes are powers of two, so a mask makes it repeat."""
    width, height = sizes & 0xFFFF, sizes >> 16
    half_texel = 8 if filtered else 0
    x, y = convert(u * convert(width << 4)) - half_texel, convert(v * convert(height << 4)) - half_texel
    left, top = origin + (x >> 4 & width - 1), y >> 4
    return _Lookup(
        left + (top & height - 1) * (width + 1), left + (top + 1 & height - 1) * (width + 1), x & 15, y & 15
    )


@inlined
def _on_light_map(points: _Points, eye: Record, light: Record, light_map: Array) -> _Lookup:
    scale, (height, width) = 16 * LIGHT_MAP_SCALE, light_map.shape
    sine, cosine = eye.sin * scale, eye.cos * scale
    east = (eye.x - light.west) * scale - 8 + points.sideways * cosine + points.depth * sine
    north = (eye.z - light.south) * scale - 8 - points.sideways * sine + points.depth * cosine
    u = convert(minimum(maximum(east, 0), 16 * (width - 2)))
    v = convert(minimum(maximum(north, 0), 16 * (height - 2)))
    upper = (v >> 4) * width + (u >> 4)
    return _Lookup(upper, upper + width, u & 15, v & 15)


@inlined
def _sample(texels: Array, lookup: _Lookup, filtered: bool) -> Lanes:
    left, right = gather_pairs(texels, lookup.upper)
    if not filtered:
        return left
    upper = _mix_bytes(left, right, lookup.across, 4)
    left, right = gather_pairs(texels, lookup.lower)
    return _mix_bytes(upper, _mix_bytes(left, right, lookup.across, 4), lookup.down, 4)


@inlined
def _mix_bytes(a: Lanes, b: Lanes, share_of_b: Lanes, bits: int) -> Lanes:
    """Mix packed colours by a share of 2**bits. Every other byte goes in one multiplication."""
    share_of_a = (1 << bits) - share_of_b
    even = ((a & EVEN_BYTES) * share_of_a + (b & EVEN_BYTES) * share_of_b) >> bits
    odd = ((a >> 8 & EVEN_BYTES) * share_of_a + (b >> 8 & EVEN_BYTES) * share_of_b) >> bits
    return even & EVEN_BYTES | (odd & EVEN_BYTES) << 8


@inlined
def _apply(map_: Array, points: _Points) -> Lanes:
    return map_[0] * points.sideways + (map_[1] * points.ray_y + map_[2]) * points.depth + map_[3]


@inlined
def _ray_x(eye: Record, column: int) -> Lanes:
    return (convert(lane_numbers() + column) + (0.5 - eye.centre)) * eye.pixel


@inlined
def _ray_y(eye: Record, row: int) -> f32:
    return f32((eye.horizon - 0.5 - row) * eye.pixel)


@inlined
def _nearness(keys: Lanes) -> Lanes:
    return reinterpret(((keys & DEPTH_MASK) >> DEPTH_SHIFT) + DEPTH_BIAS)


@inlined
def _sky(light: Record, ray_y: f32) -> Rgb:
    """The sky behind a row. Haze fades to it, so far things melt into their background."""
    up, haze, zenith = min(max(ray_y * f32(1.9), f32(0)), f32(1)), light.haze, light.zenith
    return _mix(haze[0], zenith[0], up), _mix(haze[1], zenith[1], up), _mix(haze[2], zenith[2], up)


@inlined
def _clearness(depth: Lanes, light: Record) -> Lanes:
    """The share of a colour that the haze leaves."""
    far = depth * (1 / light.visibility)
    return _clamp(1.04 / (1 + far * far) - 0.04)


@inlined
def _mix(a: Lanes, b: Lanes, share_of_b: Lanes) -> Lanes:
    return a + (b - a) * share_of_b


@inlined
def _clamp(value: Lanes) -> Lanes:
    return minimum(maximum(value, 0), 1)


@inlined
def _byte(word: Lanes, which: int) -> Lanes:
    return convert(word >> 8 * which & 255)
