"""The process that a window belongs to."""

import functools
import sys
from typing import Any


def owner_of(window: Any) -> int | None:
    """The id of the process behind a window of PyWinCtl's, or None if the system cannot tell.

    On X11 a program states its id in `_NET_WM_PID`, which some toolkits leave out, such as Avalonia 11.0.
    The server's answer comes second, since its numbers are not ours when we are in a container.
    """
    pid: int | None = window.getPID()
    if pid is None and sys.platform == "linux":
        return _ask_x_server(window.getHandle())
    return pid


def _ask_x_server(window_id: int) -> int | None:
    """The X-Resource extension knows the process at the other end of each local connection."""
    from Xlib.ext import res

    display = _connection()
    if not display.has_extension(res.extname):
        return None
    reply = display.res_query_client_ids([{"client": window_id, "mask": res.LocalClientPIDMask}])
    return next((int(pid) for client in reply.ids for pid in client.value), None)


@functools.cache
def _connection() -> Any:
    """Kept open, as PyWinCtl's own is, because the focus is checked fifty times a second."""
    import Xlib.display

    return Xlib.display.Display()
