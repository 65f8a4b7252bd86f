"""From nothing to a working task, with `pokegym signature`."""

import struct
from pathlib import Path

import gymnasium as gym
import PIL.Image
import pytest

from pokegym_env.desktop.profile import load_profile
from pokegym_env.tasks import load_task
from pokegym_lab.cli import signature

from .harness import by_hand

WAD = Path("/usr/share/games/doom/freedoom1.wad")


@pytest.fixture
def person(monkeypatch):
    """Return a function that says what the user does at each request, by a word of it."""

    def answer(**deeds):
        def ask(request):
            next(deed for word, deed in deeds.items() if word in request)()

        monkeypatch.setattr(signature, "_ask", ask)

    return answer


def test_a_position_and_a_flag_are_found_in_mirrored_memory_and_make_a_task(display, toy, pokegym, person):
    toy.profile.write_text(toy.profile.read_text().partition("[[signatures]]")[0])
    assert "signature position" in pokegym("signature task toy.toml key.json --goal Go", 1).output
    pokegym("signature look toy.toml")
    assert PIL.Image.open("look.png").getpixel((700, 200)) == (200, 100, 7)
    Path("far-save").mkdir()
    Path("far-save/slot").write_text("-30+55j")
    found = pokegym("signature position toy.toml --rest 0 --save walk-save --save far-save").output
    assert "two f32 numbers, and a step is 1 long" in found

    person(
        save=lambda: by_hand("w", "w"),
        anything=lambda: by_hand("a", "Left"),
        dialogue=lambda: by_hand("space"),
        control=lambda: by_hand("a", "Left", "s", "w", "d"),
        more=lambda: by_hand("s"),
    )
    pokegym("signature task toy.toml key.json --goal 'Take the key.' --flag has_key")
    assert Path("key-save/slot").read_text() == "(9+0j)"
    assert toy.are_saves_untouched
    assert toy.profile.read_text().startswith("# My own notes.")
    assert "3 of 3" in pokegym("signature check toy.toml key.json --launches 3").output

    with toy.make(task="key.json") as env:
        assert env.reset()[1]["instruction"] == "Take the key."
        assert not env.step([1, 5, 3])[2]
        assert env.step([7, 0, 0])[2]


def test_a_signature_of_something_that_stands_still_is_no_hit(display, toy, pokegym):
    toy.write_profile(b"..QUEST!".hex(" "))
    printed = pokegym("signature check toy.toml walk.json --launches 1", 1).output
    assert "did not follow the player" in printed
    assert "0 of 1" in printed
    assert "does not hold" in pokegym("signature task toy.toml new.json --goal Go --save walk-save", 1).output


def doom_start():
    """The first player's place in the first map, from the game's own data file."""
    wad = WAD.read_bytes()
    count, directory = struct.unpack_from("<ii", wad, 4)
    lumps = list(struct.iter_unpack("<ii8s", wad[directory : directory + 16 * count]))
    start, size, _ = lumps[[name.rstrip(b"\0") for *_, name in lumps].index(b"E1M1") + 1]
    return next(thing[:2] for thing in struct.iter_unpack("<5h", wad[start : start + size]) if thing[3] == 1)


def test_in_doom_the_position_is_found_a_task_is_won_and_a_wall_is_ineffective(display, pokegym, person):
    if not (WAD.exists() and Path(load_profile("doom").command[0]).exists()):
        pytest.skip("needs chocolate-doom and freedoom")
    pokegym("signature new doom.toml --like doom")
    assert "two fixed32 numbers" in pokegym("signature position doom.toml").output

    def step_and_save():
        by_hand("Up", hold=0.15, wait=2)
        by_hand("F2", "Return", "a", "Return", hold=0.1, wait=0.5)

    person(save=step_and_save, goal=lambda: by_hand("Up", "Up", "Up", hold=0.25, wait=1.5))
    pokegym("signature task doom.toml hall.json --goal 'Walk into the hall.' --radius 1")
    task, (x, y) = load_task("hall.json"), doom_start()
    (west, east), (south, north) = task.success.within.values()
    assert x + 100 < west < east < x + 450
    assert (south + north) / 2 == pytest.approx(y, abs=1)
    assert (task.save / "doomsav0.dsg").exists()

    with gym.make(
        "pokegym_env:PokeGym-v0", backend="desktop", profile="doom.toml", task=task, views=["front"]
    ) as env:
        env.reset()
        info = env.step([1, 1, 1])[4]
        info = info if info["success"] else env.step([1, 0, 0])[4]
        assert (info["success"], info["imr"]) == (True, 0)

        env.reset()
        imrs = [env.step([2, 0, 0])[4]["imr"] for _ in range(6)]  # Its back is to a wall.
        assert imrs[0] == 0
        assert imrs[-1] > imrs[-2] > 0
