"""The pilot's map of a town, against the town's own plan."""

import cmath
import math

import numpy as np
import pytest

from pokegym_agents.pilot.exploring import Explorer
from pokegym_agents.pilot.instructions import read_steps
from pokegym_agents.pilot.memory import EpisodeMemory
from pokegym_agents.pilot.percepts import SHOPS, TILE
from pokegym_agents.pilot.routes import Routes
from pokegym_agents.pilot.town import TILES, row_of
from pokegym_agents.pilot.weights import PilotWeights
from pokegym_env.city.art import styles
from pokegym_env.city.oracle import Oracle
from pokegym_env.city.render.renderer import Renderer
from pokegym_env.city.town.plan import STREET_LEVEL, centre, tile_at
from pokegym_env.city.view import View
from pokegym_env.city.world import World
from pokegym_env.commands import ACTION_NAMES
from pokegym_env.tasks import load_task
from pokegym_lab.training.tasks import render_views


class Walk:
    """The oracle's walk into a shop, as the pilot sees it."""

    def __init__(self, task, seed):
        task = load_task(task).variant(0, seed)
        world, view = World.load(task.save, seed), View(task.save)
        oracle, renderer = Oracle(), Renderer(128, 72, True)
        self.plan, middle = task.save.town, centre(tile_at(world.position))
        self.origin = complex(middle.z, middle.x)
        self.axis = cmath.rect(1, math.radians(task.save.start.heading))
        self.explorer, self.errors = Explorer([]), []
        memory, commands = EpisodeMemory(read_steps("")), []
        while not self.explorer.pose.is_away:
            self.errors.append(abs(self.explorer.pose.position - self.reckoned(*world.position)))
            for command in commands:
                world.press(command)
            views = render_views(view, world, renderer)
            (percept,) = PilotWeights().network().perceive(views[None])
            memory.observe([ACTION_NAMES[command] for command in commands], views, percept)
            self.explorer.observe(memory)
            commands = oracle.commands(world, [task.success.ranges()], 1)
        self.shop = styles.SHOPS[self.plan.open_shops[world.player.place - 1]].sign

    def reckoned(self, x, z):
        return (complex(z, x) - self.origin) / self.axis

    def kind_at(self, tile):
        point = self.origin + TILE * tile * self.axis
        return self.plan.at(tile_at((point.imag, point.real)))


@pytest.fixture(scope="module")
def walks():
    return [Walk("train-map-1-0", seed) for seed in (0, 1)]


def test_it_knows_where_it_is_and_which_shop_it_entered(walks):
    for walk in walks:
        assert max(walk.errors[1:]) < 2.5
        assert walk.explorer.shop_entered() == walk.shop


def test_its_map_tells_streets_from_the_rest(walks):
    for walk in walks:
        town = walk.explorer.seen
        sure = np.flatnonzero(abs(town.walkable - 0.5) > 0.35)
        truth = [walk.kind_at(TILES[row]) in STREET_LEVEL for row in sure]
        assert len(sure) > 20
        assert np.mean((town.walkable[sure] > 0.5) == truth) > 0.9


def test_maps_from_two_starts_are_laid_over_each_other_as_they_lie(walks):
    first, second = walks
    assert (first.origin, first.axis) != (second.origin, second.axis)
    joined = first.explorer.seen.joined(second.explorer.seen)
    added = type(joined)(joined.votes - first.explorer.seen.votes)
    assert styles.SHOPS[first.kind_at(added.find(second.shop)[0])].sign == second.shop
    assert second.shop in SHOPS


def test_a_route_keeps_to_the_streets(walks):
    explorer = walks[0].explorer
    costs = Routes(explorer.seen, explorer.pose).costs
    lot, _ = explorer.seen.find(walks[0].shop)
    assert costs[row_of(0j)] < 10 < costs[row_of(lot)]
