"""The passes after rasterising: colour each pixel once, sixteen at a time, and then anti-alias the edges."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from pokegym_env.city.render import colouring, sampling
from pokegym_env.city.render.lanes import (
    LANES,
    Lanes,
    bits_of,
    convert,
    lane_numbers,
    load,
    reinterpret,
    store,
    where,
)
from pokegym_env.city.render.records import DEPTH_BIAS, DEPTH_MASK, DEPTH_SHIFT, FACE, FACE_MASK, SPAN
from pokegym_env.kernel import Array, Record, f32, index, inlined, kernel
from pokegym_env.pointers import grid_at, items_at

COLUMNS, DEPTH, TINT, FACING, ALBEDO, BAKED = range(6)
ON_TEXTURE, ON_LIGHT_MAP, SCRATCH_ROWS = 6, 10, 14
"""The rows of `scratch`. `COLUMNS` lists where there is more than sky, and a `Lookup` takes four rows."""


@kernel
def shade(scene: Record, span_count: int, renderer: Record) -> None:
    """Colour `pixels`, and then lay the panes over them."""
    eye, light, filtered = renderer.camera, scene.light, renderer.smooth > 0
    keys, scratch, pixels = (
        grid_at(renderer.keys, np.uint32),
        grid_at(renderer.scratch, np.uint32),
        grid_at(renderer.pixels, np.uint32),
    )
    faces, spans = items_at(renderer.faces, FACE), items_at(renderer.spans, SPAN)[:span_count]
    light_map, texels, mips = (
        grid_at(scene.light_map, np.uint32),
        items_at(scene.texels, np.uint32),
        grid_at(scene.mips, np.uint32),
    )
    for row in range(len(keys)):
        ray_y = _ray_y(eye, row)
        sky = colouring.sky_behind(light, ray_y)
        # Short loops, joined by `scratch`. In one long loop the values do not fit the registers, and the
        # branches of the first part, which are hard to predict, stall the loads of the others.
        count = 0
        for column in range(0, int(eye.width), LANES):
            if bits_of(load(keys[row], column) > 0):
                points = _find_surfaces(keys[row], column, ray_y, faces, eye, mips, filtered, scratch)
                lookup = sampling.on_light_map(points, eye, light, light_map)
                _store_lookup(scratch, ON_LIGHT_MAP, column, lookup, filtered)
                scratch[COLUMNS, count], count = column, count + 1
            else:  # Sky alone
                store(pixels[row], column, lane_numbers() & 0 | colouring.packed(sky))
        for column in scratch[COLUMNS, :count]:
            lookup = _load_lookup(scratch, ON_TEXTURE, column)
            store(scratch[ALBEDO], column, sampling.sample(texels, lookup, filtered))
        for column in scratch[COLUMNS, :count]:
            lookup = _load_lookup(scratch, ON_LIGHT_MAP, column)
            store(scratch[BAKED], column, sampling.sample(light_map, lookup, filtered))
        for column in scratch[COLUMNS, :count]:
            surface = _load_surface(scratch, column, f32(eye.y), ray_y)
            store(
                pixels[row], column, colouring.illuminate(surface, load(scratch[BAKED], column), light, sky)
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
) -> sampling.Points:
    """Store each pixel's depth, tint, angle to the sun and place on its texture, face by face."""
    numbers, depth = load(keys, column) & FACE_MASK, 1 / _nearness(load(keys, column))
    points = sampling.Points(_ray_x(eye, column) * depth, depth, ray_y)
    store(scratch[DEPTH], column, reinterpret(depth))
    facing = u = v = depth * 0
    tint = origin = sizes = numbers & 0
    waiting = (1 << LANES) - 1
    while waiting:
        first = index(column + trailing_zeros(waiting))
        face, mine = faces[keys[first] & FACE_MASK], numbers == keys[first] & FACE_MASK
        waiting &= ~bits_of(mine)
        mip = mips[
            index(face.texture * 8 + sampling.mip_level(face, np.uint32(scratch[DEPTH, first]).view(f32)))
        ]
        tint, facing = where(mine, face.colour, tint), where(mine, _apply(face.facing, points), facing)
        u, v = where(mine, _apply(face.u, points), u), where(mine, _apply(face.v, points), v)
        origin, sizes = where(mine, mip[0], origin), where(mine, mip[1], sizes)
    store(scratch[TINT], column, tint)
    store(scratch[FACING], column, reinterpret(facing))
    _store_lookup(scratch, ON_TEXTURE, column, sampling.on_texture(u, v, origin, sizes, filtered), filtered)
    return points


@inlined
def _store_lookup(scratch: Array, first: int, column: int, lookup: sampling.Lookup, filtered: bool) -> None:
    for part in range(len(lookup) if filtered else 1):
        store(scratch[first + part], column, lookup[part])


@inlined
def _load_lookup(scratch: Array, first: int, column: int) -> sampling.Lookup:
    upper, lower = load(scratch[first], column), load(scratch[first + 1], column)
    return sampling.Lookup(upper, lower, load(scratch[first + 2], column), load(scratch[first + 3], column))


@inlined
def _load_surface(scratch: Array, column: int, eye_height: f32, ray_y: f32) -> colouring.Surface:
    albedo, tint = load(scratch[ALBEDO], column), load(scratch[TINT], column)
    depth, facing = reinterpret(load(scratch[DEPTH], column)), reinterpret(load(scratch[FACING], column))
    return colouring.Surface(albedo, tint, facing, eye_height + ray_y * depth, depth)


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
    ahead, sky = face.nearness[1] * ray_y + face.nearness[2], colouring.sky_behind(light, ray_y)
    for column in range(span.start, span.end, LANES):
        at, ray_x = span.row * keys.shape[1] + column, _ray_x(eye, column)
        nearness = ahead + face.nearness[0] * ray_x
        shown = (nearness > _nearness(load(keys, at))) & (lane_numbers() < span.end - column)
        if not bits_of(shown):
            continue
        depth = 1 / where(shown, nearness, 1)
        middle = (f32(column + min(span.end, column + LANES)) * f32(0.5) - f32(eye.centre)) * f32(eye.pixel)
        mip = mips[
            index(face.texture * 8 + sampling.mip_level(face, f32(1) / (ahead + face.nearness[0] * middle)))
        ]
        points, zero = sampling.Points(ray_x * depth, depth, ray_y), lane_numbers() & 0
        lookup = sampling.on_texture(
            _apply(face.u, points), _apply(face.v, points), zero + mip[0], zero + mip[1], filtered
        )
        texel = sampling.sample(texels, lookup, filtered)
        colour, clear = texel & 0, colouring.clearness(depth, light)
        for channel in (0, 1, 2):
            surface = colouring.in_average_light(face.colour, channel, light)
            colour = colour | convert(colouring.mix(sky[channel], surface, clear)) << 8 * channel
        store(pixels, at, sampling.mix_bytes(load(pixels, at), colour, where(shown, texel >> 24, 0), 8))


@inlined
def _apply(map_: Array, points: sampling.Points) -> Lanes:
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


u32 = np.uint32


@kernel
def antialias(keys: Array, pixels: Array, width: int, smoothed: Array) -> None:
    """Blend each pixel with those of its four neighbours that show another face."""
    height = len(keys)
    for row in range(height):
        above, below = max(row - 1, 0), min(row + 1, height - 1)
        smoothed[row, 0], smoothed[row, width - 1] = pixels[row, 0], pixels[row, width - 1]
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
            smoothed[row, column] = _mean(around, _mean(own, around))


@inlined
def _if_other_face(key: u32, own: u32, other_key: u32, other: u32) -> u32:
    return other if (key ^ other_key) & FACE_MASK else own


@inlined
def _mean(a: u32, b: u32) -> u32:
    """The mean of each of four bytes."""
    return u32((a & b) + (u32((a ^ b) & u32(0xFEFEFEFE)) >> u32(1)))
