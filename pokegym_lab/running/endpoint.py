"""`context.endpoint`: an agent's own client, sent through the same models as `context.model`."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from pokegym_agents import Endpoint
from pokegym_agents.errors import needs_extra
from pokegym_agents.models import Request
from pokegym_lab.running.endpoint_route import Call, Route

_IDLE = "The agent is not being run just now. Ask only from within its methods, such as `act` and `learn`."


class MeteredEndpoint:
    """One trial's endpoint. The copies of an agent keep its client, so it serves whichever is being run."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._route: Route | None = None
        self._address: Endpoint | None = None
        self._starting, self._servers = threading.Lock(), ExitStack()

    def address(self) -> Endpoint:
        """Return the address and the key, and start the server if this is the first time."""
        with self._starting:
            if self._address is None:
                with needs_extra("llm", "context.endpoint"):
                    from pokegym_lab.running.endpoint_server import EndpointServer
                server = EndpointServer(self._submit, self._model)
                self._servers.callback(server.close)
                self._address = server.address
            return self._address

    @contextmanager
    def serving(self, route: Route) -> Iterator[None]:
        """Surround the agent's code. If that dies of a refused prompt, it is as if `ask` had raised."""
        self._route = route
        try:
            yield
        except Exception as error:
            if refusal := route.settle():
                raise refusal from error
            raise
        else:
            route.settle()
        finally:
            self._route = None

    def note_outage(self) -> None:
        """Hear that the runner is having to retry a request."""
        if route := self._route:
            route.note_outage()

    def close(self) -> None:
        self._servers.close()

    def _submit(self, request: Request, is_retry: bool) -> Call:
        if not (route := self._route):
            raise ValueError(_IDLE)
        return route.submit(request, is_retry)
