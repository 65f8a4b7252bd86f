"""Opening a profile's game at a save, and checking its keys, its views and its signatures."""

import math
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import cast

import PIL.Image
import PIL.ImageDraw

from pokegym_agents import SetupError
from pokegym_env.commands import ACTION_NAMES, Command
from pokegym_env.desktop.discovery import Start
from pokegym_env.desktop.game import Desktop
from pokegym_env.desktop.profile import BUILT_IN, load_profile
from pokegym_env.memory.conditions import Read
from pokegym_env.memory.evaluator import Evaluator
from pokegym_env.memory.values import SignatureError
from pokegym_env.tasks import LatentTask, load_task
from pokegym_env.tasks.catalog import benchmark_task
from pokegym_env.tasks.task import CityTask, PlayableTask

PICTURE = 512, 288


def open_game(name: str, to_edit: bool = False) -> closing[Desktop]:
    if to_edit and name in BUILT_IN:
        raise SetupError(
            f"A built-in profile cannot be changed. Copy it: pokegym signature new my.toml --like {name}"
        )
    return closing(Desktop(load_profile(name), PICTURE))


def start_of(game: Desktop, save: Path | None) -> Start:
    if game.profile.plays_the_city and save:
        raise SetupError("The city has no folders of saves. Leave out --save.")
    if game.profile.plays_the_city:
        return cast(CityTask, benchmark_task("nav-001"))
    return save and checked_save(save)


def checked_save(save: Path) -> Path:
    if not save.expanduser().is_dir():
        raise SetupError(f"--save names a task's folder of saves, and {save} is no folder.")
    return save.expanduser().resolve()


def position_of(read: Read) -> tuple[float, float]:
    return read("x"), read("z")


def tracks_player(game: Desktop, read: Read) -> bool:
    for command in (Command.MOVE_FORWARD, Command.MOVE_BACKWARD):
        before = position_of(read)
        game.press(command)
        if math.dist(before, position_of(read)) >= game.ineffective_below:
            return True
    return False


def restore_saves(profile: str) -> bool:
    with open_game(profile) as game:
        from pokegym_env.desktop.saves import Saves

        return game.profile.own_saves is not None and Saves(game.profile.own_saves).recover()


def contact_sheet(profile: str, save: Path | None) -> PIL.Image.Image:
    with open_game(profile) as game:
        game.session.launch(start_of(game, save))
        front = game.look("front")
        frames = {"left": game.look("left"), "front": front, "right": game.look("right")}
        game.pause()
        frames["paused"] = game.grab()
        for command in list(Command)[1:]:
            game.press(command)
            frames[f"after {ACTION_NAMES[command]}"] = game.look("front")
    (width, height), columns = PICTURE, 3
    sheet = PIL.Image.new("RGB", (columns * width, math.ceil(len(frames) / columns) * height))
    for number, (label, frame) in enumerate(frames.items()):
        picture = PIL.Image.fromarray(frame)
        PIL.ImageDraw.Draw(picture).text((8, 6), label, font_size=20, stroke_width=2, stroke_fill="black")
        sheet.paste(picture, (number % columns * width, number // columns * height))
    return sheet


def misses(profile: str, task_name: str, launches: int) -> Iterator[str]:
    """Yield, for each launch, the reason why it missed, or "" for a hit.

    A hit takes one scan, after which the task is unsolved and the position follows the player.
    """
    with open_game(profile) as game:
        task = load_task(task_name)
        if isinstance(task, LatentTask):
            raise SetupError(
                f"{task.id} is a latent task, and those play only in the built-in city. Name another."
            )
        game.check(task)
        for seed in range(launches):
            game.launch(task, seed)
            try:
                yield _fault(game, task)
            except SignatureError as error:
                yield str(error)


def _fault(game: Desktop, task: PlayableTask) -> str:
    read = game.find(task.success.names(), seconds=0)
    if Evaluator(read, task.success).success:
        return "The task is already solved at its start."
    return "" if tracks_player(game, read) else "The position did not follow the player."
