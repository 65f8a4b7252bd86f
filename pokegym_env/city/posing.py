"""Pose all that moves in a picture: the player, the cast, the marks on PressA's target, and the camera."""

from pokegym_env.city import rules
from pokegym_env.city.art.figures import WALK_CYCLE
from pokegym_env.city.geometry import Frame, sin_cos
from pokegym_env.city.motion import camera_for, height_at
from pokegym_env.city.render.records import INSTANCE
from pokegym_env.city.render.renderer import render
from pokegym_env.city.state import ACTOR, NOBODY
from pokegym_env.kernel import Array, Record, f64, inlined, kernel
from pokegym_env.pointers import items_at

_CYCLE = len(WALK_CYCLE)
_ARROW, _RING, _AT_REST, _WALKING, _CAST = 0, 1, 2, 3, 3 + _CYCLE
"""Where each starts among a view's figures. The walking player and each of the cast have a whole cycle."""


@kernel
def draw_view(
    world: Record, figures: Array, scene: Record, turn: int, renderer: Record, image: Array
) -> None:
    """Draw the view `turn` degrees clockwise from ahead, with no words on it."""
    render(scene, pose_figures(world, figures, renderer), eye_of(world, turn), renderer, image)


@kernel
def pose_figures(world: Record, figures: Array, renderer: Record) -> int:
    """Fill the renderer's `moving` instances, and return how many there are."""
    player, moving = rules.player_of(world), items_at(renderer.moving, INSTANCE)
    _put(moving, 0, figures[_WALKING + player.paces % _CYCLE if player.paces else _AT_REST], _pose(player))
    count = 1
    for number, actor in enumerate(items_at(world.actors, ACTOR)):
        if actor.place == player.place:
            x, z = rules.position_of(actor)
            frame = Frame(x, z, f64(actor.heading), height_at(rules.place_of(world), (x, z)))
            _put(moving, count, figures[_CAST + _CYCLE * number + actor.paces // 2 % _CYCLE], frame)
            count += 1
    target = marked_target(world)
    if target == NOBODY:
        return count
    _mark(world, target, figures, moving[count:])
    return count + 2


@kernel
def marked_target(world: Record) -> int:
    """Return what PressA would act on, or NOBODY. Nothing is marked once the verdict is final."""
    return NOBODY if rules.is_decided(world) else rules.focus(world, f64(rules.player_of(world).heading))


@kernel
def eye_of(world: Record, turn: int) -> Frame:
    """Return the camera's pose for the view `turn` degrees clockwise from ahead."""
    x, z, heading, y = _pose(rules.player_of(world))
    return camera_for(rules.place_of(world), Frame(x, z, heading + turn, y))


@inlined
def _mark(world: Record, target: int, figures: Array, moving: Array) -> None:
    (x, z), (_, _, heading, y) = rules.position_of_target(world, target), _pose(rules.player_of(world))
    if target < world.actors.rows:
        height = figures[_CAST + _CYCLE * target].high[1] + 0.2
    else:  # a door or a ladder is flat against a wall, which would swallow the arrow
        sine, cosine = sin_cos(heading)
        x, z, height = x - 0.4 * sine, z - 0.4 * cosine, 2.1
    _put(moving, 0, figures[_ARROW], Frame(x, z, heading, y + height))
    _put(moving, 1, figures[_RING], Frame(x, z, heading, y))


@inlined
def _pose(player: Record) -> Frame:
    return Frame(f64(player.x), f64(player.z), f64(player.heading), f64(player.y))


@inlined
def _put(moving: Array, slot: int, figure: Record, frame: Frame) -> None:
    moving[slot] = figure
    instance = moving[slot]
    instance.x, instance.y, instance.z = frame.x, frame.y, frame.z
    instance.sin, instance.cos = sin_cos(frame.heading)
