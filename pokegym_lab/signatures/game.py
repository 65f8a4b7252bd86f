"""Opening a profile's game at a save, and finding the player in it."""

import math
from contextlib import closing
from pathlib import Path

from pokegym_agents import SetupError
from pokegym_env.commands import Command
from pokegym_env.desktop.discovery import Start
from pokegym_env.desktop.game import Desktop
from pokegym_env.desktop.profile import BUILT_IN, load_profile
from pokegym_env.memory.conditions import Read
from pokegym_env.tasks.catalogue import benchmark_task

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
        return benchmark_task("nav-001")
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
