import os
import shutil
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest

from pokegym_env.play_window import play

PLAY = """
import gymnasium as gym
from pokegym_env.play_window import play
info = play(gym.make("PokeGym-v0", task="interact-001"), seed=0)
print(info["success"], info["commands_used"])
"""


def test_human_mode_shows_the_front_view(monkeypatch):
    import pygame

    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    env = gym.make("PokeGym-v0", task="nav-001", resolution=(1024, 576), render_mode="human")
    env.reset(seed=0)
    front = env.step([1, 6, 0])[0]["front"]
    shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    env.close()
    np.testing.assert_array_equal(shown[:576], front)
    assert (shown[576:] == 255).any(), "the instruction is written below"


def test_a_window_without_pygame_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygame", None)
    with pytest.raises(gym.error.DependencyNotInstalled, match=r"pokegym-env\[play\]"):
        gym.make("PokeGym-v0", render_mode="human")


def test_playing_without_a_display_says_so(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with pytest.raises(ValueError, match="no display"):
        play(gym.make("PokeGym-v0", task="nav-001"))


@pytest.fixture
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x1024x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        one_window = {"SDL_VIDEODRIVER": "x11", "SDL_FRAMEBUFFER_ACCELERATION": "0"}
        yield {**os.environ, "DISPLAY": f":{server.stdout.readline().strip()}", **one_window}
        server.terminate()


def test_a_quest_is_won_with_real_key_presses(display, blind_env):
    env = blind_env("interact-001")
    env.reset(seed=0)
    commands, done = [], False
    while not done:
        commands.append(env.oracle_action()[0])
        done = env.step([commands[-1], 0, 0])[2]
    keys = [{1: "w", 5: "Left", 6: "Right", 7: "space"}[command] for command in commands]

    with subprocess.Popen(
        [sys.executable, "-c", PLAY], env=display, stdout=subprocess.PIPE, text=True
    ) as game:
        try:
            find = ["search", "--sync", "--all", "--onlyvisible", "--pid", str(game.pid), "--class", ""]
            focus = ["xdotool", *find, "windowfocus", "--sync", "sleep", "1"]
            subprocess.run(focus, env=display, check=True, timeout=120)
            subprocess.run(["xdotool", "key", "--delay", "40", *keys, "Escape"], env=display, check=True)
            assert game.communicate(timeout=60)[0].split() == ["True", str(len(keys))]
        finally:
            game.kill()
