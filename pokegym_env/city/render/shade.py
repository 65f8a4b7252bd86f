"""The second pass: give every pixel its colour, once.

A row goes through a few short loops over scratch rows. Only the two that fetch texels are scalar;
the compiler turns the others into vector code.
"""

import numpy as np

from pokegym_env.city.kernel import Array, Record, inlined, kernel
from pokegym_env.city.render.records import (
    DEPTH_BIAS,
    DEPTH_MASK,
    DEPTH_SHIFT,
    FACE_MASK,
    LIGHT_MAP_SCALE,
    MIP_LEVELS,
    SHADOW_HEIGHT_SCALE,
)

f32, i32, u32, u64, index = np.float32, np.int32, np.uint32, np.uint64, np.uint64

DEPTH, SIDEWAYS, FACING = range(3)
"""Rows of the float scratch array."""
ALBEDO, TINT, MAP_U, MAP_V, BAKED = range(5)
"""Rows of the integer scratch array."""

WHITE = u32(0x00FFFFFF)
LANES = u64(0x00FF00FF00FF00FF)
PER_BYTE = f32(1 / 255)
ZERO, ONE = f32(0), f32(1)
LONGEST_RUN = 48
"""Pixels that share one mip level. A long wall needs several."""


@kernel
def shade(
    keys: Array,
    faces: Array,
    camera: Array,
    lighting: Array,
    texels: Array,
    mips: Array,
    light_map: Array,
    filtered: bool,
    floats: Array,
    words: Array,
    pixels: Array,
) -> None:
    """Colour `pixels` from `keys` and `faces`. `filtered` samples textures and light bilinearly."""
    eye, light = camera[0], lighting[0]
    for row in range(keys.shape[0]):
        ray_y = f32((eye.horizon - row - 0.5) * eye.pixel)
        _locate(keys[row], eye, light, light_map, floats, words)
        start = 0
        while start < keys.shape[1]:
            end = _end_of_run(keys[row], start)
            face = faces[keys[row, index(start)] & FACE_MASK]
            _fetch_surface(face, start, end, ray_y, f32(eye.pixel), texels, mips, filtered, floats, words)
            start = end
        _fetch_light(light_map, filtered, words)
        _illuminate(ray_y, f32(eye.y), light, floats, words, pixels[row])


@inlined
def _locate(keys: Array, eye: Record, light: Record, light_map: Array, floats: Array, words: Array) -> None:
    """Each pixel's place in camera space, and in the light map in sixteenths of a texel."""
    scale = 16 * LIGHT_MAP_SCALE
    sine, cosine = f32(eye.sin * scale), f32(eye.cos * scale)
    eye_u, eye_v = f32((eye.x - light.west) * scale - 8), f32((eye.z - light.south) * scale - 8)
    last_u, last_v = f32(16 * (light_map.shape[1] - 2)), f32(16 * (light_map.shape[0] - 2))
    pixel, left = f32(eye.pixel), f32((0.5 - eye.centre) * eye.pixel)
    for column in range(len(keys)):
        depth = _depth(keys[column])
        floats[DEPTH, column] = depth
        floats[SIDEWAYS, column] = depth * (left + pixel * f32(i32(column)))
    for column in range(len(keys)):
        depth, sideways = floats[DEPTH, column], floats[SIDEWAYS, column]
        words[MAP_U, column] = i32(min(max(eye_u + sideways * cosine + depth * sine, ZERO), last_u))
        words[MAP_V, column] = i32(min(max(eye_v - sideways * sine + depth * cosine, ZERO), last_v))


@inlined
def _end_of_run(keys: Array, start: int) -> int:
    end, limit = start + 1, min(start + LONGEST_RUN, len(keys))
    while end < limit and (keys[index(end)] ^ keys[index(start)]) & FACE_MASK == 0:
        end += 1
    return end


@inlined
def _fetch_surface(
    face: Record,
    start: int,
    end: int,
    ray_y: f32,
    pixel: f32,
    texels: Array,
    mips: Array,
    filtered: bool,
    floats: Array,
    words: Array,
) -> None:
    """The texel, tint and angle to the sun of a run of pixels on one face."""
    facing, tint = _along_row(face.facing, ray_y, ONE), face.colour
    if face.texture == 0:
        for column in range(index(start), index(end)):
            floats[FACING, column] = _at(facing, floats[SIDEWAYS, column], floats[DEPTH, column])
            words[ALBEDO, column], words[TINT, column] = WHITE, tint
        return
    middle = index((start + end) >> 1)
    level = _mip_level(face, floats[SIDEWAYS, middle], floats[DEPTH, middle], ray_y, pixel)
    mip, u, v = _sampler(face, level, ray_y, mips)
    for column in range(index(start), index(end)):
        sideways, depth = floats[SIDEWAYS, column], floats[DEPTH, column]
        floats[FACING, column] = _at(facing, sideways, depth)
        words[ALBEDO, column] = _sample(
            texels, mip, _at(u, sideways, depth), _at(v, sideways, depth), filtered
        )
        words[TINT, column] = tint


@inlined
def _fetch_light(light_map: Array, filtered: bool, words: Array) -> None:
    for column in range(words.shape[1]):
        u, v = u64(words[MAP_U, column]), u64(words[MAP_V, column])
        x, z, step = u >> u64(4), v >> u64(4), u64(1)
        if filtered:
            corners = (
                light_map[z, x],
                light_map[z, x + step],
                light_map[z + step, x],
                light_map[z + step, x + step],
            )
            words[BAKED, column] = _bilinear(corners, u & u64(15), v & u64(15))
        else:
            words[BAKED, column] = light_map[z, x]


@inlined
def _illuminate(ray_y: f32, eye_y: f32, light: Record, floats: Array, words: Array, pixels: Array) -> None:
    """Combine surface, sun, sky, lamps and haze."""
    ambient, sun, lamp = _rgb(light.ambient), _rgb(light.sun), _rgb(light.lamp)
    sky, per_visibility, lamps_on = _sky(light, ray_y), ONE / light.visibility, light.glow
    for column in range(len(pixels)):
        albedo, tint, baked = words[ALBEDO, column], words[TINT, column], words[BAKED, column]
        depth, facing = floats[DEPTH, column], floats[FACING, column]
        height = eye_y + ray_y * depth
        # The light map holds: sun on the ground, height of the buildings' shadow, open sky, lamplight.
        aloft = _clamp(height * f32(5) - f32(0.2))
        above_shadow = _clamp((height - _byte(baked, 1) * f32(1 / SHADOW_HEIGHT_SCALE)) * f32(4))
        sunlit = (_byte(baked, 0) * PER_BYTE * (ONE - aloft) + above_shadow * aloft) * _clamp(
            facing * f32(1.3)
        )
        enclosed = (ONE - _byte(baked, 2) * PER_BYTE) * _clamp(ONE - height)
        form = (f32(0.86) + f32(0.18) * facing) * (ONE - enclosed)
        pool = _byte(baked, 3) * PER_BYTE * _clamp(f32(1.25) - height * f32(0.14)) * form
        glow = max(_byte(albedo, 3), _byte(tint, 3)) * PER_BYTE * lamps_on
        clear = _clearness(depth * per_visibility)
        colour = u32(0)
        for channel in range(3):
            lit = ambient[channel] * form + sun[channel] * sunlit + lamp[channel] * pool
            surface = _byte(albedo, channel) * _byte(tint, channel) * PER_BYTE * (lit + (ONE - lit) * glow)
            colour = u32(colour | _to_byte(sky[channel] + (surface - sky[channel]) * clear, channel))
        pixels[column] = colour


@kernel
def blend_panes(
    spans: Array,
    keys: Array,
    faces: Array,
    camera: Array,
    lighting: Array,
    texels: Array,
    mips: Array,
    filtered: bool,
    pixels: Array,
) -> None:
    """Lay glass, railings and blob shadows over `pixels`, farthest first."""
    eye, light = camera[0], lighting[0]
    pixel = f32(eye.pixel)
    for number in range(len(spans) - 1, -1, -1):
        span = spans[number]
        face, row = faces[span.face], index(span.row)
        ray_y = f32((eye.horizon - span.row - 0.5) * eye.pixel)
        left, slope = f32((0.5 - eye.centre) * eye.pixel), face.nearness[0]
        ahead = face.nearness[1] * ray_y + face.nearness[2]
        ray_x = left + pixel * f32((span.start + span.end - 1) * 0.5)
        depth = ONE / (ahead + slope * ray_x)
        mip, u, v = _sampler(face, _mip_level(face, ray_x * depth, depth, ray_y, pixel), ray_y, mips)
        colour = _pane_colour(face.colour, light, ray_y, depth)
        for column in range(index(span.start), index(span.end)):
            ray_x = left + pixel * f32(column)
            depth = ONE / (ahead + slope * ray_x)
            if ZERO < depth < _depth(keys[row, column]):
                texel = _sample(
                    texels, mip, _at(u, ray_x * depth, depth), _at(v, ray_x * depth, depth), filtered
                )
                opacity = u64(texel >> u32(24))
                mixed = _spread(pixels[row, column]) * (u64(256) - opacity) + colour * opacity
                pixels[row, column] = _gather(mixed >> u64(8))


@inlined
def _pane_colour(tint: u32, light: Record, ray_y: f32, depth: f32) -> u64:
    """A pane has one colour, in average light. Its texture gives only the opacity."""
    sky, clear = _sky(light, ray_y), _clearness(depth / light.visibility)
    glow = _byte(tint, 3) * PER_BYTE * light.glow
    colour = u32(0)
    for channel in range(3):
        lit = light.ambient[channel] + f32(0.4) * light.sun[channel] + f32(0.25) * light.lamp[channel]
        surface = _byte(tint, channel) * (lit + (ONE - lit) * glow)
        colour = u32(colour | _to_byte(sky[channel] + (surface - sky[channel]) * clear, channel))
    return _spread(colour)


@kernel
def soften_edges(keys: Array, pixels: Array, softened: Array) -> None:
    """Blend each pixel with those of its four neighbours that show another face."""
    height, width = keys.shape
    for row in range(height):
        above, below = max(row - 1, 0), min(row + 1, height - 1)
        softened[row, 0], softened[row, width - 1] = pixels[row, 0], pixels[row, width - 1]
        for left in range(width - 2):
            column, right = left + 1, left + 2
            key, own = keys[row, column], pixels[row, column]
            beside = _mean(
                _if_other_face(key, own, keys[row, left], pixels[row, left]),
                _if_other_face(key, own, keys[row, right], pixels[row, right]),
            )
            upright = _mean(
                _if_other_face(key, own, keys[above, column], pixels[above, column]),
                _if_other_face(key, own, keys[below, column], pixels[below, column]),
            )
            around = _mean(beside, upright)
            softened[row, column] = _mean(around, _mean(own, around))


@inlined
def _if_other_face(key: u32, own: u32, other_key: u32, other: u32) -> u32:
    return other if (key ^ other_key) & FACE_MASK else own


@inlined
def _mean(a: u32, b: u32) -> u32:
    """The mean of each of four bytes."""
    return u32((a & b) + (u32((a ^ b) & u32(0xFEFEFEFE)) >> u32(1)))


@inlined
def _mip_level(face: Record, sideways: f32, depth: f32, ray_y: f32, pixel: f32) -> int:
    """Chosen by texels per pixel, and biased sharp so that a sign can be read at a slant."""
    u = face.u[0] * sideways + (face.u[1] * ray_y + face.u[2]) * depth
    v = face.v[0] * sideways + (face.v[1] * ray_y + face.v[2]) * depth
    across = max(abs(face.u[0] - u * face.nearness[0]), abs(face.v[0] - v * face.nearness[0]))
    down = max(abs(face.u[1] - u * face.nearness[1]), abs(face.v[1] - v * face.nearness[1]))
    footprint = max(min(across, down) * f32(1.3), max(across, down) * f32(0.8)) * depth * pixel
    exponent = int(f32(abs(footprint)).view(i32) >> 23) - 127
    return min(max(exponent, 0), MIP_LEVELS - 1)


Line = tuple[f32, f32, f32]
"""A map along one row: its factors for sideways and depth, and its constant."""
Mip = tuple[int, int, int]
"""Where a mip level starts among the texels, its width and its height."""


@inlined
def _sampler(face: Record, level: int, ray_y: f32, mips: Array) -> tuple[Mip, Line, Line]:
    """A mip level, and the face's u and v along this row in sixteenths of its texels."""
    mip = mips[index(face.texture), index(level)]
    scale = f32(1 << (MIP_LEVELS - level)) * f32(16 / (1 << MIP_LEVELS))
    return (mip[0], mip[1], mip[2]), _along_row(face.u, ray_y, scale), _along_row(face.v, ray_y, scale)


@inlined
def _sample(texels: Array, mip: Mip, u: f32, v: f32, filtered: bool) -> u32:
    """Sizes are powers of two, so a mask makes a texture repeat."""
    origin, width, height = mip
    x, y = int(u), int(v)
    if not filtered:
        return u32(texels[index(origin + (y >> 4 & height - 1) * width + (x >> 4 & width - 1))])
    x, y = x - 8, y - 8
    left, right = x >> 4 & width - 1, (x >> 4) + 1 & width - 1
    top, bottom = origin + (y >> 4 & height - 1) * width, origin + ((y >> 4) + 1 & height - 1) * width
    corners = (
        texels[index(top + left)],
        texels[index(top + right)],
        texels[index(bottom + left)],
        texels[index(bottom + right)],
    )
    return _bilinear(corners, u64(x & 15), u64(y & 15))


@inlined
def _bilinear(corners: tuple[u32, u32, u32, u32], across: u64, down: u64) -> u32:
    """Mix four texels by weights in sixteenths, all four channels in one multiplication."""
    top = _spread(corners[0]) * (u64(16) - across) + _spread(corners[1]) * across
    bottom = _spread(corners[2]) * (u64(16) - across) + _spread(corners[3]) * across
    return _gather((top * (u64(16) - down) + bottom * down) >> u64(8))


@inlined
def _spread(colour: u32) -> u64:
    """Give each byte 16 bits, which leaves room for a weight of up to 256."""
    return (u64(colour) | u64(colour) << u64(24)) & LANES


@inlined
def _gather(lanes: u64) -> u32:
    return u32(lanes & LANES | (lanes & LANES) >> u64(24))


@inlined
def _along_row(map_: Array, ray_y: f32, scale: f32) -> Line:
    return map_[0] * scale, (map_[1] * ray_y + map_[2]) * scale, map_[3] * scale


@inlined
def _at(line: Line, sideways: f32, depth: f32) -> f32:
    return line[0] * sideways + line[1] * depth + line[2]


@inlined
def _depth(key: u32) -> f32:
    return ONE / u32(u32(u32(key & DEPTH_MASK) >> DEPTH_SHIFT) + DEPTH_BIAS).view(f32)


@inlined
def _sky(light: Record, ray_y: f32) -> Line:
    """The sky behind a row. Haze fades to it, so far things melt into their background."""
    up = _clamp(ray_y * f32(1.9))
    haze, zenith = _rgb(light.haze), _rgb(light.zenith)
    return (
        haze[0] + (zenith[0] - haze[0]) * up,
        haze[1] + (zenith[1] - haze[1]) * up,
        haze[2] + (zenith[2] - haze[2]) * up,
    )


@inlined
def _clearness(distance: f32) -> f32:
    """The share of a colour that is left at a distance, given in units of the visibility."""
    return _clamp(f32(1.04) / (ONE + distance * distance) - f32(0.04))


@inlined
def _rgb(colour: Array) -> Line:
    return colour[0], colour[1], colour[2]


@inlined
def _clamp(value: f32) -> f32:
    return min(max(value, ZERO), ONE)


@inlined
def _byte(word: u32, which: int) -> f32:
    return f32(i32(u32(word >> u32(8 * which)) & u32(255)))


@inlined
def _to_byte(value: f32, which: int) -> u32:
    return u32(u32(i32(min(value, f32(255)))) << u32(8 * which))
