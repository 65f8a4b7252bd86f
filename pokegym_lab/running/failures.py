"""Telling an agent's failure, which loses an episode, from a stop, which scores nothing."""

import traceback

from pokegym_agents import ModelError, PromptError
from pokegym_env.errors import GameError, TaskError
from pokegym_lab.running.stops import RunStopped, Unwinding, is_disk_trouble
from pokegym_lab.running.watchdog import Overtime
from pokegym_lab.stored.records import Cause, Failure

_LONGEST_MESSAGE = 20_000


def failure_of(error: BaseException) -> Failure:
    """Describe what came out of an agent's code, or raise it again if it is not the agent's doing."""
    for each in _members(error):
        if isinstance(each, KeyboardInterrupt | Unwinding | TaskError | RunStopped) or is_disk_trouble(each):
            raise each
        if isinstance(each, GameError | ModelError) and not isinstance(each, PromptError):
            raise RunStopped(str(each)) from each
    trace = "".join(traceback.format_exception(error))
    return Failure(
        cause=_cause_of(_members(error)[0]),
        message=trace[-_LONGEST_MESSAGE:].encode(errors="replace").decode(),
    )


def _members(error: BaseException) -> list[BaseException]:
    """An agent that uses a task group raises its exceptions inside a group."""
    if isinstance(error, BaseExceptionGroup):
        return [each for inner in error.exceptions for each in _members(inner)]
    return [error]


def _cause_of(error: BaseException) -> Cause:
    if isinstance(error, PromptError):
        return "overflow" if error.too_long else "refusal"
    return "timeout" if isinstance(error, Overtime) else "error"
