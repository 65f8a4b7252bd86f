"""The size of a task's town."""

from pokegym_env.city.navigation import ways_from, zone_at
from pokegym_env.city.town.build import build_town
from pokegym_env.city.town.place import CELLS_PER_METRE


def play_area(save):
    """Return the area, in square metres, that the player can reach."""
    town = build_town(save.town)
    zones = ways_from(town, zone_at(town, save.start.place, save.start.at))
    return sum(int((town[place].zones == label).sum()) for place, label in zones) / CELLS_PER_METRE**2
