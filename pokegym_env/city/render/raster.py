"""The first pass: draw the meshes in view, nearest first, to find the nearest face at every pixel."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from pokegym_env.city.render import culling, quads, records
from pokegym_env.city.render.ellipsoids import fill_ellipsoid, outline_ellipsoids
from pokegym_env.city.render.faces import copy_face, describe_group
from pokegym_env.city.render.lane_access import load_group
from pokegym_env.city.render.lanes import GROUP, bits_of
from pokegym_env.city.render.pose import Pose, Vector, turn_back
from pokegym_env.city.render.records import ELLIPSOID, MAX_FACES, PANE
from pokegym_env.city.render.screen import NEAR, Camera
from pokegym_env.kernel import Record, f32, f64, index, inlined, kernel
from pokegym_env.pointers import grid_at, items_at


@kernel
def rasterise(scene: Record, moving: int, eye: Camera, renderer: Record) -> None:
    """Fill the renderer's `keys`, `faces` and `spans`, from a scene and so many `moving` instances."""
    keys, sights = grid_at(renderer.keys, np.uint32), items_at(renderer.sights, records.SIGHTS)
    keys[:] = 0
    renderer.face_count, renderer.span_count = 1, 0
    count = _sort_instances(scene, moving, eye, renderer)
    for entry in grid_at(renderer.order, np.uint32)[0, :count]:
        number = entry & 0xFFFF
        sight, lane = sights[index(number // GROUP)], index(number % GROUP)
        if not culling.is_covered(sight, lane, keys):
            instance = _instance(scene, renderer, number)
            pose = Pose(sight.x[lane], sight.y[lane], sight.z[lane], sight.sin[lane], sight.cos[lane])
            _draw_mesh(
                instance, pose, max(sight.nearest[lane], NEAR), _sun_in(instance, scene), eye, renderer
            )


@inlined
def _sort_instances(scene: Record, moving: int, eye: Camera, renderer: Record) -> int:
    """Put those in view in the first row of `order`, and return how many. Fixed ones are numbered first."""
    fixed, cast = items_at(scene.boxes, records.BOXES), items_at(renderer.boxes, records.BOXES)
    sights, order = items_at(renderer.sights, records.SIGHTS), grid_at(renderer.order, np.uint32)
    culling.group_boxes(items_at(renderer.moving, records.INSTANCE)[:moving], cast)
    count = culling.list_in_view(fixed, scene.instances.rows, 0, eye, sights, order[1], 0)
    count = culling.list_in_view(cast, moving, len(fixed), eye, sights, order[1], count)
    culling.sort(order[1], count, order[0])
    return count


@inlined
def _instance(scene: Record, renderer: Record, number: int) -> Record:
    if number < scene.instances.rows:
        return items_at(scene.instances, records.INSTANCE)[number]
    return items_at(renderer.moving, records.INSTANCE)[number - scene.boxes.rows * GROUP]


@inlined
def _sun_in(instance: Record, scene: Record) -> Vector:
    heading, sun = Pose(0.0, 0.0, 0.0, f64(f32(instance.sin)), f64(f32(instance.cos))), scene.towards_sun
    return turn_back(heading, (sun[0], sun[1], sun[2]))


@inlined
def _draw_mesh(
    instance: Record, pose: Pose, nearest: float, sun: Vector, eye: Camera, renderer: Record
) -> None:
    """Draw those of a mesh's shapes that would be about a pixel across, or more, at its least depth."""
    outlines, smallest = items_at(renderer.outlines, records.OUTLINES)[0], 0.7 if renderer.smooth else 1.0
    for shapes in items_at(instance.shapes, records.SHAPES):
        large = bits_of(load_group(shapes.size) * eye.focal >= smallest * nearest)
        if not large:
            break
        round_ = large & bits_of(load_group(shapes.kind) == ELLIPSOID)
        shown = quads.outline_quads(shapes, large & ~round_, pose, eye, outlines)
        if round_:
            shown |= round_ & outline_ellipsoids(shapes, pose, eye, outlines)
        if shown:
            describe_group(shapes, pose, sun, eye.pixel, outlines)
        while shown and renderer.face_count < MAX_FACES:
            _draw_shape(shapes, outlines, index(trailing_zeros(shown)), eye, renderer)
            shown &= shown - 1


@inlined
def _draw_shape(shapes: Record, outlines: Record, lane: index, eye: Camera, renderer: Record) -> None:
    keys, bounds = grid_at(renderer.keys, np.uint32), grid_at(renderer.bounds, np.uint32)
    kind, number = shapes.kind[lane], renderer.face_count
    if kind == ELLIPSOID:
        fill_ellipsoid(outlines, lane, eye, keys, number)
    elif not quads.find_columns(outlines, lane, eye, bounds):
        return
    elif kind == PANE:
        spans = items_at(renderer.spans, records.SPAN)[renderer.span_count :]
        renderer.span_count += quads.queue_spans(outlines, lane, eye, bounds, number, spans)
    else:
        quads.fill_quad(outlines, lane, bounds, keys, number)
    copy_face(shapes, outlines, lane, items_at(renderer.faces, records.FACE)[index(number)])
    renderer.face_count += 1
