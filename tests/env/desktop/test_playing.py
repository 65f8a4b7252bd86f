import subprocess
import sys
from contextlib import closing

import gymnasium as gym
import numpy as np
import pytest

from pokegym_env.city.state import VALUES
from pokegym_env.desktop.process_memory import ProcessMemory
from pokegym_env.desktop.profile import load_profile
from pokegym_env.errors import GameError
from pokegym_env.memory.signature import Signature, scan
from pokegym_env.memory.values import Tracker, Value

from .harness import PLAYER, TOY, by_hand


def test_three_mirrored_shared_mappings_resolve_to_one_value():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([sys.executable, TOY], **pipes) as child,
        closing(ProcessMemory(child.pid)) as memory,
    ):

        def move_to(x):
            print(x, file=child.stdin, flush=True)
            child.stdout.readline()

        move_to(1.5)
        signature = Signature.parse(PLAYER)
        assert len(list(scan(memory, signature))) == 3
        read = Tracker(memory, {"x": Value(signature, 8, "f32")})
        assert read("x") == 1.5
        move_to(-4)
        assert read("x") == -4
        child.communicate()
        with pytest.raises(GameError, match="has exited"):
            read("x")


def test_the_windowed_city_is_won_through_keys_screen_and_memory(display):
    """The city in this process is the oracle: for the moves, the pixels and the metrics."""
    twin = gym.make("pokegym_env:PokeGym-v0", task="interact-001").unwrapped
    with gym.make("pokegym_env:PokeGym-v0", task="interact-001", backend="desktop", profile="city") as env:
        (seen, info), (expected, expected_info) = env.reset(seed=3), twin.reset(seed=3)
        same, steps, is_over = 0, 0, False
        while not is_over:
            same += all(np.array_equal(seen[view], expected[view]) for view in expected)
            action = twin.oracle_action()
            seen, reward, terminated, _, info = env.step(action)
            expected, _, is_over, _, expected_info = twin.step(action)
            steps += 1
    assert (reward, terminated, info) == (1, True, expected_info)
    assert same >= steps / 2  # A busy machine may capture a frame before it is drawn.


def test_the_citys_profile_has_the_citys_signatures():
    assert load_profile("city").values == VALUES


def test_side_views_turn_the_camera_and_back_and_the_game_is_paused_between_steps(display, toy):
    with toy.make(views=["front", "left", "right"], render_mode="rgb_array") as env:
        observation, _ = env.reset()
        assert toy.keys == list("jlljp")
        assert np.array_equal(env.render(), observation["front"])
        env.step([1, 3, 0])
    assert toy.keys == list("jlljp" + "pwa" + "jlljp")
    assert observation["front"].shape == (18, 32, 3)
    assert (observation["front"] == (200, 100, 100)).all()


def test_every_reset_starts_from_the_tasks_save(display, toy):
    with toy.make() as env:
        for _ in range(2):
            env.reset()
            assert not env.step([1, 0, 0])[2]
            assert env.step([1, 0, 0])[2]
    assert (toy.task.with_name("walk-save") / "slot").read_text() == "100"


def test_a_game_that_replaces_its_window_is_played_on(display, toy):
    with toy.make() as env:
        env.reset()
        by_hand("r", wait=1)
        assert env.step([1, 1, 0])[2]
    assert "r" in toy.keys


def test_a_window_that_does_not_state_its_process_is_played_in(display, toy, monkeypatch):
    monkeypatch.setenv("TOY_HIDES_PID", "1")
    toy.write_profile(timeout=10)
    with toy.make() as env:
        env.reset()
        stated = subprocess.run(
            ["xdotool", "getactivewindow", "getwindowpid"], capture_output=True, text=True
        )
        assert "no pid" in stated.stderr
        assert env.step([1, 1, 0])[2]


def test_ryujinx_gets_the_variables_that_its_own_launcher_sets():
    assert load_profile("ryujinx").environment == {"DOTNET_EnableAlternateStackCheck": "1", "LANG": "C.UTF-8"}


def test_the_window_libraries_leak_no_connections(display, toy, monkeypatch):
    import psutil

    monkeypatch.setenv("TOY_HIDES_PID", "1")  # So that every library is asked.
    with toy.make() as env:
        env.reset()
        window, before = env.unwrapped.game.session.window, psutil.Process().num_fds()
        for _ in range(300):
            window.grab()
        assert psutil.Process().num_fds() < before + 10
