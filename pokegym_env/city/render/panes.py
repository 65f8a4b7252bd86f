"""The third pass: lay glass, railings and blob shadows over the solid shapes."""

import numpy as np

from pokegym_env.city.render import colouring, records, sampling, screen
from pokegym_env.city.render.lanes import LANES, Lanes, bits_of, convert, lane_numbers, load, store, where
from pokegym_env.city.render.records import U, V
from pokegym_env.city.render.screen import Camera
from pokegym_env.kernel import Record, f32, index, inlined, kernel
from pokegym_env.pointers import grid_at, items_at


@kernel
def blend_panes(scene: Record, eye: Camera, renderer: Record) -> None:
    """Blend the renderer's `spans` into its `pixels`, farthest first."""
    keys, pixels = grid_at(renderer.keys, np.uint32), grid_at(renderer.pixels, np.uint32)
    light = colouring.light_of(scene.light)
    for span in items_at(renderer.spans, records.SPAN)[: renderer.span_count][::-1]:
        face, row = (
            items_at(renderer.faces, records.FACE)[index(span.face)],
            items_at(renderer.rows, records.ROW)[index(span.row)],
        )
        for column in range(span.start, span.end, LANES):
            at, ray_x = span.row * keys.shape[1] + column, screen.ray_x_from(column, eye)
            nearness = span.ahead + span.across * ray_x
            shown = (nearness > screen.nearness_of(load(keys, at))) & (lane_numbers() < span.end - column)
            if bits_of(shown):
                depth = 1 / where(shown, nearness, 1)
                points = sampling.Points(ray_x * depth, depth, row.ray_y)
                opacity = _opacity(face, points, _middle_depth(span, column, eye), scene, renderer)
                colour = _colour(face.colour, depth, row, light)
                store(pixels, at, sampling.mix_bytes(load(pixels, at), colour, where(shown, opacity, 0), 8))


@inlined
def _middle_depth(span: Record, column: int, eye: Camera) -> f32:
    ray_x = (f32(column + min(span.end, column + LANES)) * f32(0.5) - f32(eye.centre)) * f32(eye.pixel)
    return f32(f32(1) / (span.ahead + span.across * ray_x))


@inlined
def _opacity(face: Record, points: sampling.Points, depth: f32, scene: Record, renderer: Record) -> Lanes:
    """A pane has one colour. Its texture gives only the opacity."""
    mip, words = grid_at(scene.mips, np.uint32)[sampling.mip_of(face, depth)], lane_numbers() & 0
    sample, filtered = items_at(renderer.blocks, records.BLOCK)[0].albedo, renderer.smooth > 0
    u, v = sampling.apply(face.maps[U], points), sampling.apply(face.maps[V], points)
    sampling.aim_at_texture(u, v, words | mip[0], words | mip[1], filtered, sample)
    sampling.fetch(items_at(scene.texels, np.uint32), filtered, sample)
    return sampling.filter_texels(sample, filtered) >> 24


@inlined
def _colour(tint: int, depth: Lanes, row: Record, light: colouring.Light) -> Lanes:
    colour, clear = lane_numbers() & 0, colouring.clearness(depth, light)
    for channel in (0, 1, 2):
        surface = colouring.in_average_light(tint, channel, light)
        colour = colour | convert(colouring.mix(row.sky[channel], surface, clear)) << 8 * channel
    return colour
