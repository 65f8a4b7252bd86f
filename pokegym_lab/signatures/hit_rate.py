"""Measure how often a task's signatures are found over several launches."""

from collections.abc import Iterator

from pokegym_env.desktop.game import Desktop
from pokegym_env.memory.conditions import Evaluator
from pokegym_env.memory.values import SignatureError
from pokegym_env.tasks import load_task
from pokegym_env.tasks.task import AnyTask
from pokegym_lab.signatures.game import open_game, tracks_player


def misses(profile: str, task_name: str, launches: int) -> Iterator[str]:
    """Yield, for each launch, the reason why it missed, or "" for a hit.

    A hit takes one scan, after which the task is unsolved and the position tracks_player the player.
    """
    with open_game(profile) as game:
        task = load_task(task_name)
        game.check(task)
        for seed in range(launches):
            game.launch(task, seed)
            try:
                yield _fault(game, task)
            except SignatureError as error:
                yield str(error)


def _fault(game: Desktop, task: AnyTask) -> str:
    read = game.find(task.success.names(), seconds=0)
    if Evaluator(read, task.success).success:
        return "The task is already solved at its start."
    return "" if tracks_player(game, read) else "The position did not follow the player."
