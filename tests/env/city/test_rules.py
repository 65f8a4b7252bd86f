import numpy as np
import pytest

from pokegym_env.city.geometry import Frame, sin_cos
from pokegym_env.city.motion import camera_for
from pokegym_env.city.world import World
from pokegym_env.commands import Command
from pokegym_env.tasks import load_task, suite

PLAZA = ["fff"] * 3
EMPTY = (8, 8)
"""Where four tiles of the plaza meet, far from any fountain."""
FORWARD, A = Command.MOVE_FORWARD, Command.PRESS_A


def standing(task, at=None, heading=None):
    """The task's world, with the player put exactly somewhere."""
    world, start = World.load(task.save, seed=0), task.save.start
    world.put_player(0, Frame(*(at or start.at), start.heading if heading is None else heading))
    return world


def press(world, command, times=1):
    for _ in range(times):
        world.press(command)


def person(name, at, **more):
    return {"name": name, "at": at, "look": {"kind": "person", "colour": "red"}, "says": "Busy.", **more}


def test_sine_and_cosine_match_the_library():
    degrees = np.linspace(-720, 720, 997)
    expected = np.stack([np.sin(np.radians(degrees)), np.cos(np.radians(degrees))], axis=1)
    np.testing.assert_allclose([sin_cos(angle) for angle in degrees], expected, atol=1e-12)


@pytest.mark.parametrize(
    ("command", "step", "heading"),
    [
        (1, (0.75, 0), 90),
        (2, (-0.75, 0), 90),
        (3, (0, 0.75), 90),
        (4, (0, -0.75), 90),
        (5, (0, 0), 60),
        (6, (0, 0), 120),
    ],
)
def test_each_command_when_facing_east(task_on, command, step, heading):
    world = standing(task_on(PLAZA, EMPTY, 90))
    world.press(Command(command))
    assert np.subtract(world.position, EMPTY) == pytest.approx(step)
    assert world.player.heading == heading


@pytest.mark.parametrize("beyond", ["#", "~", "x", "g", "h", "t", "r"])
def test_walls_water_fences_and_glass_stop_the_player(task_on, blind_env, beyond):
    env = blind_env(task_on([beyond * 2, "ff"], (8, 4), success={"within": {"z": (8, 99)}}))
    env.reset(seed=0)
    _, reward, *_, info = [env.step([1, 1, 1]) for _ in range(4)][-1]
    assert reward == 0
    assert info["imr"] >= 0.5


def test_a_wall_met_at_a_slant_is_slid_along(task_on):
    world = standing(task_on(["##", "ff"], (7, 7.4), 60))
    press(world, FORWARD, 4)
    assert world.position == pytest.approx((7 + 3 * np.sin(np.pi / 3), 7.7), abs=0.1)


def test_a_small_thing_blocks(task_on):
    drum = {"name": "drum", "at": (8, 10), "look": {"kind": "thing", "colour": "red", "item": "drum"}}
    world = standing(task_on(PLAZA, EMPTY, cast=[drum]))
    press(world, FORWARD, 5)
    assert 9.2 < world.player.z < 9.4


def test_stairs_are_walked_and_a_ladder_needs_a(task_on):
    stairs, ladder = (standing(task_on([roof, "f"], (4, 6.6))) for roof in "^r")
    for world in (stairs, ladder):
        press(world, FORWARD, 11)
    assert (stairs.player.y, ladder.player.y) == (pytest.approx(3.4), 0)
    ladder.press(A)
    assert ladder.player.y == pytest.approx(3.4)
    press(ladder, Command.MOVE_BACKWARD, 9)
    assert ladder.player.y == pytest.approx(3.4), "no one falls off a roof"


@pytest.mark.parametrize(("open_shops", "place", "says"), [("B", 1, ""), ("", 0, "the BAKERY is closed")])
def test_a_shop_door(task_on, open_shops, place, says):
    world = standing(task_on(["B", "f"], (4, 6.6), open_shops=open_shops))
    world.press(A)
    assert world.player.place == place
    assert says in world.dialogue()


@pytest.mark.parametrize(
    ("at", "heard"),
    [((8, 10.2), "Busy."), ((8, 10.4), ""), ((9, 9), "Busy."), ((9.5, 8.5), ""), ((8, 7), "")],
)
def test_a_reaches_what_is_near_and_ahead(task_on, at, heard):
    world = standing(task_on(PLAZA, EMPTY, cast=[person("one", at)]))
    world.press(A)
    assert world.dialogue() == heard


def test_a_clue_outlasts_an_action_and_can_be_read_again(task_on):
    quest = [{"actor": "one", "says": "The clue.", "carrying": "key"}, {"actor": "two", "says": "Thanks."}]
    world = standing(
        task_on(PLAZA, EMPTY, cast=[person("one", (8, 9.5)), person("two", (16, 16))], quest=quest)
    )
    press(world, A, 3)
    press(world, Command.NONE, 5)
    assert (world.dialogue(), world.carrying(), world.quest.stage) == ("The clue.", "key", 1)
    world.press(Command.NONE)
    assert world.dialogue() == ""
    world.press(A)
    assert world.dialogue() == "The clue."


def test_a_walker_goes_to_and_fro_and_never_into_the_player(task_on):
    world = standing(task_on(PLAZA, EMPTY, cast=[person("one", (8, 7), walks_to=(8, 20))]))
    world.put_player(0, Frame(8, 7.5))
    track = []
    for _ in range(200):
        world.press(Command.NONE)
        track.append(world.actor_poses()[0][2])
    assert max(track) == pytest.approx(20)
    assert 8.2 < min(track) < 8.8


def test_the_seed_moves_the_start_a_little_and_the_walkers():
    save = load_task("nav-020").save
    worlds = [World.load(save, seed) for seed in range(5)]
    assert (
        len({world.position for world in worlds})
        == len({tuple(world.actor_poses()) for world in worlds})
        == 5
    )
    assert np.abs(np.subtract([world.position for world in worlds], save.start.at)).max() <= 0.6


@pytest.mark.parametrize("task_id", suite("lite")[1::3])
def test_neither_player_nor_camera_ever_enters_a_building(task_id):
    world, rng = World.load(load_task(task_id).save, seed=0), np.random.default_rng(0)
    buildings = [
        np.array(
            [(*frame.box(*s.box), s.top) for mesh, frame in place.scenery for s in mesh.solids if s.shades]
        )
        for place in world.town
    ]
    pulled_in = 0
    for command in rng.choice(8, 1500, p=[0, 0.5, 0.1, 0.05, 0.05, 0.1, 0.1, 0.1]):
        world.press(Command(command))
        player = world.pose
        eye = camera_for(world.place.record, player)
        pulled_in += np.hypot(eye.x - player.x, eye.z - player.z) < 3.9
        west, south, east, north, top = buildings[world.player.place].T
        for at in (player, eye):
            inside = (west - 0.1 < at.x) & (at.x < east + 0.1) & (south - 0.1 < at.z) & (at.z < north + 0.1)
            assert not (inside & (at.y < top)).any()
    assert pulled_in > 50
