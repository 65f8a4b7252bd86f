"""Single frames of the city a second, as a ratio to ViZDoom's, on one core.

    make benchmark

ViZDoom's engine is a child process, so everything is pinned to one core and timed by the clock, in
interleaved rounds. It draws only as part of a step, so the city is timed both with its step and without.
"""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

import gymnasium as gym
import numpy as np
import vizdoom

from pokegym_env.tasks import suite

SETTINGS = (((160, 120), "fast", 200), ((640, 360), "high", 30))
"""Size, quality, and frames on each task."""
ROUNDS = 5
NAMES = "city, the frame alone", "city, a step with one view", "ViZDoom deadly_corridor"


@contextmanager
def doom(width: int, height: int) -> Iterator[vizdoom.DoomGame]:
    game = vizdoom.DoomGame()
    game.load_config(str(Path(vizdoom.scenarios_path, "deadly_corridor.cfg")))
    game.set_screen_resolution(getattr(vizdoom.ScreenResolution, f"RES_{width}X{height}"))
    game.set_screen_format(vizdoom.ScreenFormat.RGB24)
    game.set_available_buttons(
        [vizdoom.Button.TURN_LEFT, vizdoom.Button.TURN_RIGHT, vizdoom.Button.MOVE_FORWARD]
    )
    game.set_window_visible(False)
    game.set_seed(0)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):  # It writes its settings where it starts.
        game.init()
        try:
            yield game
        finally:
            game.close()


def doom_seconds(game: vizdoom.DoomGame, frames: int, rng: np.random.Generator) -> float:
    """Its episodes last a second of the clock or less, so its resets are left out, and so are ours."""
    seconds = 0.0
    for buttons in np.eye(3)[rng.integers(3, size=frames)].tolist():
        if game.is_episode_finished():
            game.new_episode()
        start = time.perf_counter()
        game.make_action(buttons)
        game.get_state()
        seconds += time.perf_counter() - start
    return seconds


def city_seconds(env: gym.Env, frames: int, rng: np.random.Generator) -> tuple[float, float]:
    """For the frames alone, and for the steps. `render` draws the view again from the start."""
    drawing = stepping = 0.0
    for action in rng.integers(1, 8, size=(frames, 1)) * [1, 0, 0]:
        start = time.perf_counter()
        is_over = any(env.step(action)[2:4])
        stepped = time.perf_counter()
        env.unwrapped.render()
        drawing, stepping = drawing + time.perf_counter() - stepped, stepping + stepped - start
        if is_over:
            env.reset()
    return drawing, stepping


def compare(size: tuple[int, int], quality: str, frames: int) -> None:
    rng, tasks = np.random.default_rng(0), suite("lite")
    seconds = np.zeros((ROUNDS, len(NAMES)))
    options = {"resolution": size, "quality": quality, "views": ["front"], "render_mode": "rgb_array"}
    with doom(*size) as game:
        for number in range(ROUNDS):
            for task in tasks:
                city = gym.make("PokeGym-v0", task=task, disable_env_checker=True, **options)
                city.reset(seed=number)
                seconds[number] += *city_seconds(city, frames, rng), doom_seconds(game, frames, rng)
    rates = frames * len(tasks) / seconds
    print(f"{size[0]}x{size[1]}, quality {quality}: frames a second, median of {ROUNDS} rounds")
    for name, rate in zip(NAMES, rates.T, strict=True):
        ratios = rate / rates[:, -1]
        ratio = f"{np.median(ratios):.2f}x ViZDoom ({ratios.min():.2f} to {ratios.max():.2f})"
        print(f"  {name:28} {np.median(rate):6.0f}   {ratio if name.startswith('city') else ''}")


def main() -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for setting in SETTINGS:
        compare(*setting)


if __name__ == "__main__":
    main()
