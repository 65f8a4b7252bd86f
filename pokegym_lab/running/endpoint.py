"""`context.endpoint`: an agent's own client, sent through the same models as `context.model`."""

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import numpy as np

from pokegym_agents import Endpoint, Model
from pokegym_agents.errors import needs_extra
from pokegym_agents.models import Reply, Request
from pokegym_agents.models.spec import ModelSpec
from pokegym_lab.running.stops import Halt, RunStopped
from pokegym_lab.running.watchdog import Watchdog
from pokegym_lab.storage.logs import request_key

_IDLE = "The agent is not being run just now. Ask only from within its methods, such as `act` and `learn`."


class Route:
    """Where requests go during one call of an agent's code: the model that answers, and the role that pays.

    A request's seed comes from `seeds`, its content and how many like it came before, and not from its place
    in a sequence. So a resumed trial finds its recorded replies, in whatever order the agent's threads ask.
    """

    def __init__(self, model: Model, spec: ModelSpec, role: str, seeds: Sequence[int]) -> None:
        self._model, self._spec, self._role, self._seeds = model, spec, role, seeds
        self._counts, self._latest = Counter[str](), dict[str, Future[Reply]]()
        self._lock = threading.Lock()

    def answer(self, request: Request, is_retry: bool) -> Reply:
        request = replace(request, role=self._role)
        content, reply = request_key(self._spec, request), Future[Reply]()
        with self._lock:
            # A client that has lost patience must not pay for a second reply while the first is on its way.
            if not (earlier := self._latest.get(content) if is_retry else None):
                self._latest[content] = reply
                self._counts[content] += 1
            entropy = [*self._seeds, int(content, 16), self._counts[content]]
        if earlier:
            return earlier.result()
        try:
            seed = int(np.random.default_rng(entropy).integers(2**32))
            reply.set_result(self._model.complete(replace(request, seed=seed)))
        except BaseException as error:
            reply.set_exception(error)
        return reply.result()


class MeteredEndpoint:
    """One trial's endpoint. The copies of an agent keep its client, so it serves whichever is being run."""

    def __init__(self, model: str, watchdog: Watchdog) -> None:
        self._model, self._watchdog = model, watchdog
        self._route: Route | None = None
        self._address: Endpoint | None = None
        self._starting, self._servers = threading.Lock(), ExitStack()

    def address(self) -> Endpoint:
        """Return the address and the key, and start the server if this is the first time."""
        with self._starting:
            if self._address is None:
                with needs_extra("llm", "context.endpoint"):
                    from pokegym_lab.running.endpoint_server import EndpointServer
                server = EndpointServer(self._answer, self._model)
                self._servers.callback(server.close)
                self._address = server.address
            return self._address

    @contextmanager
    def serving(self, route: Route | None) -> Iterator[None]:
        self._route = route
        try:
            yield
        finally:
            self._route = None

    def close(self) -> None:
        self._servers.close()

    def _answer(self, request: Request, is_retry: bool) -> Reply:
        if not (route := self._route):
            raise ValueError(_IDLE)
        try:
            return route.answer(request, is_retry)
        except Exception:
            raise
        except BaseException as stop:
            # From this thread it cannot unwind the agent, which may well catch its client's error and go on.
            self._watchdog.interrupt_soon()
            raise RunStopped(str(stop.cause if isinstance(stop, Halt) else stop)) from None
