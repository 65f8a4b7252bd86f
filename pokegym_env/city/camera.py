"""The third-person camera: on a boom behind the player, which shortens where a wall is in the way."""

from pokegym_env.city.geometry import Frame, sin_cos
from pokegym_env.city.motion import clear_length
from pokegym_env.city.town.place import Place

BOOM = 4.0
PIVOT_HEIGHT = 1.72
"""Above the player's head, so that a short boom never puts the camera inside it."""
RISE = 0.26
"""Metres up for each metre back."""
HEADROOM = 0.25


def camera_for(place: Place, player: Frame) -> Frame:
    """Return the pose of the camera that looks past the player along `player.heading`."""
    sine, cosine = sin_cos(player.heading)
    pivot = player.y + PIVOT_HEIGHT
    length = clear_length(
        place.tops, place.bounds, (player.x, player.z), (-sine, -cosine), pivot - HEADROOM, RISE, BOOM
    )
    return Frame(player.x - sine * length, player.z - cosine * length, player.heading, pivot + RISE * length)
