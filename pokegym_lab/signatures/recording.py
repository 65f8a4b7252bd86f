"""Recording the position's signature, and tasks, from play."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import pydantic

from _pokegym import busy_files
from pokegym_agents import SetupError
from pokegym_agents.errors import explain
from pokegym_env.desktop import discovery
from pokegym_env.desktop.discovery import Notify, Position, Start
from pokegym_env.desktop.game import Desktop
from pokegym_env.memory.conditions import Condition
from pokegym_env.memory.values import SignatureError
from pokegym_env.tasks.task import DesktopTask, Instructions
from pokegym_lab.signatures.game import checked_save, open_game, position_of, start_of, tracks_player

_FAILED_SHARE = 0.25
"""The share of a step under which a move counts as ineffective."""
_FLAG_LAUNCHES = 2


def record_position(
    profile: str, saves: Sequence[Path], launches: int, rest: float, tell: Notify
) -> Position:
    with open_game(profile, to_edit=True) as game:
        from pokegym_env.desktop.editing import write_values

        starts = [start_of(game, save) for save in saves] or [start_of(game, None)]
        found = discovery.find_position(
            game, list(islice(cycle(starts), max(launches, len(starts)))), rest, tell
        )
        write_values(game.profile.path, {"x": found.x, "z": found.z}, _FAILED_SHARE * found.stride)
    return found


def record_task(
    profile: str,
    file: Path,
    goal: str,
    flag: str | None,
    save: Path | None,
    budget: int,
    radius: float,
    ask: Notify,
) -> None:
    """Record a task from the user's play, and write it to `file`. Bad arguments fail before any play."""
    with open_game(profile, to_edit=True) as game:
        draft = _draft(file, goal, flag, budget)
        game.check(draft)
        if flag in game.profile.values:
            raise SetupError(
                f"{profile} has a value called {flag} already. Choose another name, or delete it."
            )
        folder = file.with_name(f"{file.stem}-save")
        if save is None and folder.exists():
            raise SetupError(f"{folder} exists. To start from it, add --save {folder}. Otherwise delete it.")
        start = checked_save(save) if save else _record_save(game, folder, ask)
        _try_position(game, start)
        success = _record_flag(game, start, flag, ask) if flag else _record_place(game, start, radius, ask)
    is_near = start and start.is_relative_to(file.parent.resolve())
    start = start.relative_to(file.parent.resolve()) if start and is_near else start
    file.write_text(draft.model_copy(update={"success": success, "save": start}).to_json(), encoding="utf-8")


def _try_position(game: Desktop, start: Path | None) -> None:
    """Raise unless the position's signature finds the live player in this save. No episode could tell."""
    game.session.launch(start)
    with suppress(SignatureError):
        if tracks_player(game, game.find(set(), game.profile.window.timeout)):
            return
    save = f" --save {start}" if start else ""
    raise SetupError(
        "The position's signature does not hold in this save. Find it again with "
        f"`pokegym signature position {game.profile.path}{save}`, and a --save for each earlier task too. "
        f"Then repeat this command{save and ' with'}{save}."
    )


def _draft(file: Path, goal: str, flag: str | None, budget: int) -> DesktopTask:
    if file.suffix.lower() != ".json" or file.exists():
        raise SetupError(f"Name a new file that ends in .json. {file} is not one.")
    if flag is not None and not re.fullmatch(r"\w{1,60}", flag):
        raise SetupError("A flag's name is one word, such as met_the_mayor.")
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        return DesktopTask(
            backend="desktop",
            id=re.sub(r"[^A-Za-z0-9_.-]+", "-", file.stem).strip("-_.")[:80] or "task",
            category="interact" if flag else "nav",
            budget=budget,
            instructions=Instructions(visual=goal, steps=goal, goal=goal),
            success=Condition(flag="x"),
        )
    except pydantic.ValidationError as error:
        raise SetupError(f"--goal cannot be used. {explain(error)}") from None


def _record_save(game: Desktop, folder: Path, ask: Notify) -> Path | None:
    """Have the user save the game, and return the copy in `folder`, or None if nothing was saved."""
    game.session.launch(None)
    ask("Play to where the task starts, and save the game there.")
    game.session.stop()
    if not any(game.session.saves_folder.iterdir()):
        return None
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        busy_files.replace(shutil.copytree(game.session.saves_folder, Path(scratch) / "save"), folder)
    return folder.resolve()


def _record_place(game: Desktop, start: Path | None, radius: float, ask: Notify) -> Condition:
    game.session.launch(start)
    read = game.find(set(), game.profile.window.timeout)
    origin, reach = position_of(read), radius * game.ineffective_below / _FAILED_SHARE
    ask("Walk to the goal.")
    while max(abs(here - there) for here, there in zip(position_of(read), origin, strict=True)) <= reach:
        ask(f"That is within {radius:g} steps of the start, which would solve it at once. Walk further.")
    return Condition(
        within={name: (round(read(name) - reach, 3), round(read(name) + reach, 3)) for name in "xz"}
    )


def _record_flag(game: Desktop, start: Start, name: str, ask: Notify) -> Condition:
    from pokegym_env.desktop.editing import write_values

    value, done = discovery.find_flag(game, start, _FLAG_LAUNCHES, ask)
    write_values(game.profile.path, {name: value})
    return Condition(equals={name: done}) if value.bit is None else Condition(flag=name)
