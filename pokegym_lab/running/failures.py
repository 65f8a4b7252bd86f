"""Telling an agent's failure, which loses an episode, from a stop, which scores nothing."""

import asyncio
import traceback

from pokegym_agents import ModelError, PromptError
from pokegym_env.errors import GameError, TaskError
from pokegym_lab.running.stops import RunStopped, is_disk_trouble
from pokegym_lab.running.watchdog import Overtime
from pokegym_lab.stored.records import Cause, Failure

RAISED_BY_AGENTS = (Exception, SystemExit, asyncio.CancelledError, Overtime)
_LONGEST_MESSAGE = 20_000


def failure_of(error: BaseException) -> Failure:
    """Describe what came out of an agent's code, or raise it again if it is not the agent's doing."""
    if isinstance(error, TaskError | RunStopped) or is_disk_trouble(error):
        raise error
    if isinstance(error, GameError | ModelError) and not isinstance(error, PromptError):
        raise RunStopped(str(error)) from error
    trace = "".join(traceback.format_exception(error))
    return Failure(
        cause=_cause_of(error), message=trace[-_LONGEST_MESSAGE:].encode(errors="replace").decode()
    )


def _cause_of(error: BaseException) -> Cause:
    if isinstance(error, PromptError):
        return "overflow" if error.too_long else "refusal"
    return "timeout" if isinstance(error, Overtime) else "error"
