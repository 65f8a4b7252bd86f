"""Render the pictures in the docs: python tools/make_pictures.py"""

import itertools
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
from misled_play import misled_episode
from PIL import Image, ImageDraw

from pokegym_agents.report import Chart, Series
from pokegym_env.tasks import suite
from pokegym_lab.reporting.render.draw_figures import draw_figure
from pokegym_lab.reporting.render.styles import styles_for

FOLDER = Path(__file__).parents[1] / "docs" / "pictures"
ANIMATED = "interact-016"
SHEET_COLUMNS = 6
THUMBNAIL = (256, 144)
LATENT_EXAMPLES = {"fact-007": (1, 3), "chain-001": (1, 3), "rule-004": (1, 3), "map-001": (1, 6)}
"""The variant that the player believes in, and how many steps before arriving the first picture is."""


def animation() -> None:
    """The oracle plays one quest, a command to a frame, and pauses to read."""
    env = gym.make("pokegym_env:PokeGym-v0", task=ANIMATED, resolution=(1440, 810), views=["front"])
    observation, _ = env.reset(seed=0)
    frames, durations, done = [observation["front"]], [700], False
    while not done:
        command = env.unwrapped.oracle_action()[0]
        observation, _, done, _, _ = env.step([command, 0, 0])
        frames.append(observation["front"])
        durations.append({"PressA": 2200, "MoveForward": 130}.get(env.unwrapped.action_names[command], 260))
    first, *rest = (Image.fromarray(frame).reduce(2) for frame in frames)
    first.save(
        FOLDER / "quest.webp", save_all=True, append_images=rest, duration=durations, quality=62, method=6
    )


def contact_sheet() -> None:
    env = gym.make("pokegym_env:PokeGym-v0", views=["front"])
    thumbnails = []
    for task in suite("all"):
        thumbnail = Image.fromarray(env.reset(seed=0, options={"task": task})[0]["front"]).resize(THUMBNAIL)
        ImageDraw.Draw(thumbnail).text((4, 128), task, stroke_width=2, stroke_fill="black", font_size=12)
        thumbnails.append(np.asarray(thumbnail))
    rows = [
        np.hstack(thumbnails[start : start + SHEET_COLUMNS])
        for start in range(0, len(thumbnails), SHEET_COLUMNS)
    ]
    Image.fromarray(np.vstack(rows)).save(FOLDER / "starts.jpg", quality=78)


def views() -> None:
    observation, _ = gym.make("pokegym_env:PokeGym-v0", task="interact-016").reset(seed=0)
    strip = np.hstack([observation[view] for view in ("left", "front", "right")])
    Image.fromarray(strip).save(FOLDER / "views.jpg", quality=88)


def latent_kinds() -> None:
    """A moment on the way, and the last frame of a player who takes one variant for another."""
    for task, (taken_for, steps_left) in LATENT_EXAMPLES.items():
        moments = list(misled_episode(taken_for, 0, task=task, views=["front"]))
        on_the_way = [each for each in moments if each.is_guided][-1 - steps_left]
        pair = np.hstack([each.observation["front"] for each in (on_the_way, moments[-1])])
        Image.fromarray(pair).save(FOLDER / f"latent-{task.partition('-')[0]}.jpg", quality=88)


def boards() -> None:
    frames = []
    for env_id, settings, moves in (
        ("FourInARow-v0", {}, 8),
        ("Othello6-v0", {}, 8),
        ("CircleCat-v0", {"walls": 14, "opponent": "random"}, 5),
    ):
        env = gym.make(f"game_envs:{env_id}", render_mode="rgb_array", **settings)
        env.reset(seed=1)
        for _ in range(moves):
            env.step(env.unwrapped.oracle_action())
        frames.append(env.render())
    Image.fromarray(np.hstack(frames)).save(FOLDER / "boards.png", optimize=True)


def training() -> None:
    """From the files that the commands in docs/rl.md leave in runs/."""
    opponents = {f"trained against {each}": each for each in ("search", "random")}
    titles, charts = {"success": "wins", "gvd": "GVD", "gta": "GTA"}, []
    for env_id, (metric, title) in itertools.product(("FourInARow-v0", "Othello6-v0"), titles.items()):
        lines = []
        for group, opponent in opponents.items():
            tests = pd.read_csv(f"runs/ppo-{env_id}-{opponent}.csv").astype(float).groupby("steps")[metric]
            mean, margin = tests.mean(), 1.96 * tests.sem()
            lines.append(Series(group, mean.index, mean, (mean - margin, mean + margin)))
        axis = {} if metric == "gvd" else {"y_is_share": True, "y_range": (-0.04, 1.04)}
        charts.append(Chart(f"{env_id}: {title}", "Training steps", lines, **axis))
    heading = "MaskablePPO against the search opponent. Means of 50 games, with 95% intervals."
    sheet = draw_figure(heading, charts, styles_for(list(opponents), (), (), {}), "png")
    (FOLDER / "training.png").write_bytes(sheet)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    animation()
    contact_sheet()
    views()
    latent_kinds()
    boards()
    training()
