"""The second pass: colour each pixel once.

The picture is shaded in tiles, each a column of *blocks* of sixteen pixels. A tile goes through several short
loops. In one long loop the values would not fit the registers, and the branches of one part, which are hard
to predict, would stall the loads of the others.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from pokegym_env.city.render import colouring, records, sampling, screen
from pokegym_env.city.render.lane_access import load, store
from pokegym_env.city.render.lanes import LANES, Lanes, bits_of, from_the_left, spread, where
from pokegym_env.city.render.pose import Map
from pokegym_env.city.render.records import DEPTH_MASK, FACE_MASK, FACING, TILE_ROWS, U, V
from pokegym_env.city.render.screen import Camera
from pokegym_env.kernel import Array, Record, f32, index, inlined, kernel
from pokegym_env.pointers import grid_at, items_at


class _Faces(NamedTuple):
    """The face at each pixel of a block: its maps, its colour, and the `MIP` of its texture."""

    u: Map
    v: Map
    facing: Map
    tint: Lanes
    origin: Lanes
    sizes: Lanes


@kernel
def shade(scene: Record, eye: Camera, renderer: Record) -> None:
    """Colour the renderer's `pixels`, from its `keys` and `faces`."""
    light, rows = colouring.light_of(scene.light), items_at(renderer.rows, records.ROW)
    for number, row in enumerate(rows):
        row.ray_y = screen.ray_y_of(number, eye)
        row.sky[0], row.sky[1], row.sky[2] = colouring.sky_behind(light, row.ray_y)
    for top in range(0, eye.height, TILE_ROWS):
        for column in range(0, eye.width, LANES):
            _shade_tile(top, column, scene, light, eye, renderer)


@inlined
def _shade_tile(
    top: int, column: int, scene: Record, light: colouring.Light, eye: Camera, renderer: Record
) -> None:
    block_count, depth_count = _list_blocks(top, column, renderer)
    if not block_count:
        return
    blocks = items_at(renderer.blocks, records.BLOCK)[:block_count]
    depths = items_at(renderer.depths, records.DEPTHS)
    rows, faces = items_at(renderer.rows, records.ROW), items_at(renderer.faces, records.FACE)
    texels, pixels = items_at(scene.texels, np.uint32), grid_at(renderer.pixels, np.uint32)
    mips, filtered = items_at(scene.mips, records.MIP), renderer.smooth > 0
    _light_depths(depths[:depth_count], column, scene, light, eye, filtered)
    _find_surfaces(blocks, depths, faces, mips, rows, filtered)
    for block in blocks:
        _light_block(block, depths[block.depths], light, f32(eye.y), rows[block.row].ray_y)
        sampling.fetch(texels, filtered, block.albedo)
    for block in blocks:
        store(pixels[block.row], column, _colour(block, depths[block.depths], rows[block.row].sky, filtered))


@inlined
def _list_blocks(top: int, column: int, renderer: Record) -> tuple[int, int]:
    """Paint the blocks that show only sky. List the others and their depths, and return how many of each.

    On a wall, a block has the same depths as the one above it, and then shares all that follows from them.
    """
    keys, rows = grid_at(renderer.keys, np.uint32), items_at(renderer.rows, records.ROW)
    blocks, depths = items_at(renderer.blocks, records.BLOCK), items_at(renderer.depths, records.DEPTHS)
    block_count = depth_count = 0
    above = spread(0)
    for row in range(top, min(top + TILE_ROWS, len(rows))):
        own = load(keys[index(row)], column)
        if not bits_of(own > 0):
            sky = colouring.packed(rows[index(row)].sky)
            store(grid_at(renderer.pixels, np.uint32)[index(row)], column, spread(sky))
            continue
        store(depths[index(depth_count)].keys, 0, own)  # The next row overwrites it, unless it is counted.
        depth_count += bits_of((own ^ above) & DEPTH_MASK > 0) != 0 or not depth_count
        block = blocks[index(block_count)]
        block.has_changed, above = bits_of(own != above) != 0 and block_count > 0, own
        store(block.faces, 0, own & FACE_MASK)
        block.row, block.depths, block_count = row, depth_count - 1, block_count + 1
    return block_count, depth_count


@inlined
def _light_depths(
    depths: Array, column: int, scene: Record, light: colouring.Light, eye: Camera, filtered: bool
) -> None:
    """Work out all that depends only on where pixels are over the ground."""
    ray_x, light_map = screen.ray_x_from(column, eye), items_at(scene.light_map, np.uint32)
    for each in depths:
        depth = 1 / screen.nearness_of(load(each.keys, 0))
        points = sampling.Points(ray_x * depth, depth, f32(0))
        store(each.depth, 0, depth)
        store(each.sideways, 0, points.sideways)
        store(each.clearness, 0, colouring.clearness(depth, light))
        sampling.aim_at_light_map(points, eye, light, filtered, each.light)
    for each in depths:
        sampling.fetch(light_map, filtered, each.light)
    for each in depths:
        for part, value in enumerate(colouring.unpack_light(sampling.filter_texels(each.light, filtered))):
            store(each.baked[part], 0, value)


@inlined
def _find_surfaces(
    blocks: Array, depths: Array, faces: Array, mips: Array, rows: Array, filtered: bool
) -> None:
    """Store each pixel's tint, angle to the sun and place on its texture."""
    shown = _faces_of(blocks[0], depths[0], faces, mips)
    for block in blocks:
        own = depths[block.depths]
        if block.has_changed:
            shown = _faces_of(block, own, faces, mips)
        points = sampling.Points(load(own.sideways, 0), load(own.depth, 0), rows[block.row].ray_y)
        store(block.tint, 0, shown.tint)
        store(block.facing, 0, sampling.apply(shown.facing, points))
        u, v = sampling.apply(shown.u, points), sampling.apply(shown.v, points)
        sampling.aim_at_texture(u, v, shown.origin, shown.sizes, filtered, block.albedo)


@inlined
def _faces_of(block: Record, depths: Record, faces: Array, mips: Array) -> _Faces:
    """The first face fills every lane, and each change of face along the block replaces that face's lanes.

    A face has one mip level in a block, which goes by the depth of its first pixel there.
    """
    numbers, face = load(block.faces, 0), faces[block.faces[0]]
    mip = mips[sampling.mip_of(face, depths.depth[0])]
    u, v, facing = _spread(face.maps[U]), _spread(face.maps[V]), _spread(face.maps[FACING])
    tint, origin, sizes = spread(face.colour), spread(mip.origin), spread(mip.sizes)
    changes = bits_of(numbers != from_the_left(numbers))
    while changes:
        number, changes = block.faces[index(trailing_zeros(changes))], changes & changes - 1
        face, mine = faces[number], numbers == number
        mip = mips[sampling.mip_of(face, depths.depth[index(trailing_zeros(bits_of(mine)))])]
        u, v = _replace(u, mine, face.maps[U]), _replace(v, mine, face.maps[V])
        facing, tint = _replace(facing, mine, face.maps[FACING]), where(mine, face.colour, tint)
        origin, sizes = where(mine, mip.origin, origin), where(mine, mip.sizes, sizes)
    return _Faces(u, v, facing, tint, origin, sizes)


@inlined
def _spread(terms: Array) -> Map:
    return spread(terms[0]), spread(terms[1]), spread(terms[2]), spread(terms[3])


@inlined
def _replace(map_: Map, mask: Lanes, terms: Array) -> Map:
    a, b, c, d = map_
    return (
        where(mask, terms[0], a),
        where(mask, terms[1], b),
        where(mask, terms[2], c),
        where(mask, terms[3], d),
    )


@inlined
def _light_block(block: Record, depths: Record, light: colouring.Light, eye_height: f32, ray_y: f32) -> None:
    parts = depths.baked
    baked = load(parts[0], 0), load(parts[1], 0), load(parts[2], 0), load(parts[3], 0)
    height = eye_height + ray_y * load(depths.depth, 0)
    for channel, lit in enumerate(colouring.light_on(load(block.facing, 0), height, baked, light)):
        store(block.lit[channel], 0, lit)


@inlined
def _colour(block: Record, depths: Record, sky: Array, filtered: bool) -> Lanes:
    albedo, tint = sampling.filter_texels(block.albedo, filtered), load(block.tint, 0)
    lit = load(block.lit[0], 0), load(block.lit[1], 0), load(block.lit[2], 0)
    return colouring.colour_of(albedo, tint, lit, load(depths.clearness, 0), sky)
