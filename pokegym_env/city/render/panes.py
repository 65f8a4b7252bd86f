"""The third pass: lay glass, railings and blob shadows over the solid shapes."""

import numpy as np

from pokegym_env.city.render import colouring, records, sampling, screen
from pokegym_env.city.render.lane_access import load, store
from pokegym_env.city.render.lanes import LANES, Lanes, bits_of, convert, lane_numbers, spread, where
from pokegym_env.city.render.records import U, V
from pokegym_env.city.render.screen import Camera
from pokegym_env.kernel import Array, Record, f32, index, inlined, kernel
from pokegym_env.pointers import grid_at, items_at


@kernel
def blend_panes(scene: Record, eye: Camera, renderer: Record) -> None:
    """Blend the renderer's `spans` into its `pixels`, farthest first, a tile's worth of blocks at a time."""
    keys, blocks = grid_at(renderer.keys, np.uint32), items_at(renderer.pane_blocks, records.PANE_BLOCK)
    light, count = colouring.light_of(scene.light), 0
    for span in items_at(renderer.spans, records.SPAN)[: renderer.span_count][::-1]:
        for column in range(span.start, span.end, LANES):
            at, ray_x = span.row * keys.shape[1] + column, screen.ray_x_from(column, eye)
            nearness = span.ahead + span.across * ray_x
            shown = (nearness > screen.nearness_of(load(keys, at))) & (lane_numbers() < span.end - column)
            block = blocks[index(count)]
            block.face, block.row, block.column = span.face, span.row, column
            block.middle_depth = _middle_depth(span, column, eye)
            store(block.nearness, 0, where(shown, nearness, 1))
            store(block.shown, 0, where(shown, spread(255), 0))
            count += bits_of(shown) != 0
            if count == len(blocks):
                _blend(blocks, scene, light, eye, renderer)
                count = 0
    _blend(blocks[:count], scene, light, eye, renderer)


@inlined
def _blend(blocks: Array, scene: Record, light: colouring.Light, eye: Camera, renderer: Record) -> None:
    """A pane has one colour. Its texture gives only the opacity."""
    pixels, filtered = grid_at(renderer.pixels, np.uint32), renderer.smooth > 0
    for block in blocks:
        _prepare(block, scene, light, eye, renderer)
    for block in blocks:
        sampling.fetch(items_at(scene.texels, np.uint32), filtered, block.opacity)
    for block in blocks:
        opacity = sampling.filter_texels(block.opacity, filtered) >> 24 & load(block.shown, 0)
        behind = load(pixels[block.row], block.column)
        store(pixels[block.row], block.column, sampling.mix_bytes(behind, load(block.colour, 0), opacity, 8))


@inlined
def _prepare(block: Record, scene: Record, light: colouring.Light, eye: Camera, renderer: Record) -> None:
    """Store a block's colour, and where it lies on its texture."""
    face = items_at(renderer.faces, records.FACE)[block.face]
    row = items_at(renderer.rows, records.ROW)[block.row]
    depth = 1 / load(block.nearness, 0)
    points = sampling.Points(screen.ray_x_from(block.column, eye) * depth, depth, row.ray_y)
    mip = items_at(scene.mips, records.MIP)[sampling.mip_of(face, block.middle_depth)]
    u, v = sampling.apply(face.maps[U], points), sampling.apply(face.maps[V], points)
    sampling.aim_at_texture(u, v, spread(mip.origin), spread(mip.sizes), renderer.smooth > 0, block.opacity)
    store(block.colour, 0, _colour(face.colour, depth, row, light))


@inlined
def _middle_depth(span: Record, column: int, eye: Camera) -> f32:
    ray_x = (f32(column + min(span.end, column + LANES)) * f32(0.5) - f32(eye.centre)) * f32(eye.pixel)
    return f32(f32(1) / (span.ahead + span.across * ray_x))


@inlined
def _colour(tint: int, depth: Lanes, row: Record, light: colouring.Light) -> Lanes:
    colour, clear = spread(0), colouring.clearness(depth, light)
    for channel in (0, 1, 2):
        surface = colouring.in_average_light(tint, channel, light)
        colour = colour | convert(colouring.mix(row.sky[channel], surface, clear)) << 8 * channel
    return colour
