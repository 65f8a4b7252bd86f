"""Turn the shapes that reach the screen into faces, which hold all that shading needs in camera space."""

from pokegym_env.city.render.lane_access import load_group, rounded_as, store_group
from pokegym_env.city.render.lanes import Lanes, bits_of, sqrt, where
from pokegym_env.city.render.pose import Map, Pose, Vector, dot, load_vectors, to_camera, turn
from pokegym_env.city.render.records import ELLIPSOID, FACING, U, V
from pokegym_env.kernel import Array, Record, f32, index, inlined


@inlined
def describe_group(shapes: Record, pose: Pose, sun: Vector, pixel: float, outlines: Record) -> None:
    """Store a group's maps in `outlines`. `sun` points towards it in the mesh's own space."""
    normal, is_round = shapes.normal, load_group(shapes.kind) == ELLIPSOID
    facing = (
        _facing(normal, 0, sun),
        _facing(normal, 1, sun),
        _facing(normal, 2, sun),
        _facing(normal, 3, sun),
    )
    _store_map(outlines.maps[FACING], _map_to_camera(facing, pose))
    _store_map(outlines.maps[U], _map_to_camera(_load_map(shapes.u), pose))
    _store_map(outlines.maps[V], _map_to_camera(_load_map(shapes.v), pose))
    store_group(outlines.density, load_group(shapes.density) * pixel)
    store_group(outlines.slant, where(is_round, 0, load_group(outlines.slant)))
    if bits_of(is_round & (load_group(shapes.texture) > 0)):
        u, v = _project_from_eye(to_camera(pose, load_vectors(shapes.points[0])), load_group(shapes.u[0]))
        _replace_map(outlines.maps[U], is_round, u)
        _replace_map(outlines.maps[V], is_round, v)


@inlined
def copy_face(shapes: Record, outlines: Record, lane: index, face: Record) -> None:
    for which in range(3):
        for term in range(4):
            face.maps[which, term] = outlines.maps[which, term, lane]
    face.slant, face.density = outlines.slant[lane], outlines.density[lane]
    face.colour, face.texture = shapes.colour[lane], shapes.texture[lane]


@inlined
def _facing(normal: Array, term: int, sun: Vector) -> Lanes:
    x, y, z = load_group(normal[0, term]), load_group(normal[1, term]), load_group(normal[2, term])
    return rounded_as(dot(sun, (x, y, z)), f32)


@inlined
def _map_to_camera(map_: Map, pose: Pose) -> Map:
    a, b, c = turn(pose, map_[:3])
    return a, b, c, map_[3] - dot((a, b, c), (pose.x, pose.y, pose.z))


@inlined
def _project_from_eye(centre: Vector, scale: Lanes) -> tuple[Map, Map]:
    """Lay a texture square to the line of sight, so that no visible side of an ellipsoid is smeared."""
    x, y, z = centre
    level, zero = sqrt(x * x + z * z), scale * 0
    across, down = scale / level, scale / (level * sqrt(dot(centre, centre)))
    return (z * across, zero, -x * across, zero), (x * y * down, -level * level * down, z * y * down, zero)


@inlined
def _load_map(terms: Array) -> Map:
    return load_group(terms[0]), load_group(terms[1]), load_group(terms[2]), load_group(terms[3])


@inlined
def _store_map(terms: Array, map_: Map) -> None:
    for term in range(4):
        store_group(terms[term], map_[term])


@inlined
def _replace_map(terms: Array, mask: Lanes, map_: Map) -> None:
    for term in range(4):
        store_group(terms[term], where(mask, map_[term], load_group(terms[term])))
