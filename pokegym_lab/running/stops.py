"""Telling a stop of the run, which scores nothing, from an agent's failure, which loses an episode."""

import errno
import traceback

from _pokegym.busy_files import FileBusyError
from _pokegym.text import encodable
from pokegym_agents import ModelError, PromptError
from pokegym_env.errors import GameError, TaskError
from pokegym_lab.running.watchdog import Overtime
from pokegym_lab.storage.records import Cause, Failure

RESUME = "Nothing finished is lost, and unfinished trials are not scored. The same command carries on."
_LONGEST_MESSAGE = 20_000


class RunStopped(RuntimeError):  # noqa: N818
    """An outage, the cap, a full disk or a lost game stopped the run. Running it again carries on."""


class CutOffStop(RunStopped):
    """Every reply to one question was cut off by a limit that the user can raise."""


class Unwinding(BaseException):
    """Leaves an agent's code for the runner's own reasons, and so is no failure of the agent."""


class Halt(Unwinding):
    """Carries a stop out through an agent's code, past any `except Exception` that would play on."""

    def __init__(self, cause: BaseException) -> None:
        self.cause = cause


def is_out_of_space(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def is_disk_trouble(error: BaseException) -> bool:
    return is_out_of_space(error) or isinstance(error, FileBusyError)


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
        message=encodable(trace[-_LONGEST_MESSAGE:]),
    )


def _members(error: BaseException) -> list[BaseException]:
    """Flatten an exception group, which is what an agent that uses a task group raises."""
    if isinstance(error, BaseExceptionGroup):
        return [each for inner in error.exceptions for each in _members(inner)]
    return [error]


def _cause_of(error: BaseException) -> Cause:
    if isinstance(error, PromptError):
        return "overflow" if error.too_long else "refusal"
    return "timeout" if isinstance(error, Overtime) else "error"
