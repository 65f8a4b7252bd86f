"""The way from an agent to its model: a recorded reply if there is one, or else a paid call."""

from dataclasses import dataclass
from functools import partial

from pokegym_agents import ModelError, PromptError
from pokegym_agents.errors import RejectedError
from pokegym_agents.models import Backend, Reply, Request
from pokegym_agents.models.loading import load_backend
from pokegym_agents.models.retrying import Retrying
from pokegym_agents.models.spec import ModelSpec
from pokegym_lab.running.ledger import Capped, Ledger
from pokegym_lab.running.stops import Halt, RunStopped
from pokegym_lab.stored.calls import CallLog, request_key
from pokegym_lab.stored.run_log import RunLog


@dataclass(frozen=True)
class Line:
    """What every paid call of a run goes through."""

    ledger: Ledger
    log: RunLog
    max_retries: int | None = None

    def connect(self, spec: ModelSpec, caller: str) -> Backend:
        retries = spec.retries if self.max_retries is None else min(spec.retries, self.max_retries)
        capped = Capped(load_backend(spec), spec, self.ledger, caller)
        return Retrying(capped, retries, partial(self.warn, caller))

    def warn(self, caller: str, text: str) -> None:
        self.log.write(f"{caller}: {text}")


class Recorded:
    def __init__(self, backend: Backend, spec: ModelSpec, calls: CallLog) -> None:
        self._backend, self._spec, self._calls = backend, spec, calls

    def complete(self, request: Request) -> Reply:
        key = request_key(self._spec, request)
        if reply := self._calls.find(key):
            return reply
        reply = self._backend.complete(request)
        self._calls.add(key, self._spec, request, reply)
        return reply


class Guarded:
    """Stays stopped once it has stopped, so that no `except` in an agent turns an outage into a game."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._stop: Exception | None = None
        self.warnings: set[str] = set()

    def check(self) -> None:
        if self._stop:
            raise Halt(self._stop)

    def complete(self, request: Request) -> Reply:
        self.check()
        try:
            reply = self._backend.complete(request)
        except PromptError:
            raise
        except (ModelError, RunStopped, OSError) as error:
            is_outage = isinstance(error, ModelError) and not isinstance(error, RejectedError)
            self._stop = RunStopped(str(error)) if is_outage else error
            raise Halt(self._stop) from None
        self.warnings.update(reply.warnings)
        return reply
