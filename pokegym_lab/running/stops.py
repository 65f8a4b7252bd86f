"""The ways in which a run stops with nothing lost."""

import errno

from _pokegym.busy_files import FileBusyError

RESUME = "Nothing finished is lost, and unfinished trials are not scored. The same command carries on."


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
