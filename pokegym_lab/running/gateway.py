"""The way from an agent to its model: a recorded reply if there is one, or else a paid call."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from pokegym_agents import ModelError, PromptError
from pokegym_agents.models import Backend, Message, Reply, Request
from pokegym_agents.models.errors import RejectedError, Retrying
from pokegym_agents.models.loading import load_backend
from pokegym_agents.models.spec import ModelSpec
from pokegym_lab.running.ledger import Capped, SharedLedger
from pokegym_lab.running.request_recorder import RequestRecorder
from pokegym_lab.running.stops import Halt, RunStopped
from pokegym_lab.running.watchdog import Watchdog
from pokegym_lab.storage.files import DamageError
from pokegym_lab.storage.logs import CallLog, request_key
from pokegym_lab.storage.run_folder import RunLog

GREETING = "Reply with the one word: ready."
_PREFLIGHT_RETRIES = 2


@dataclass(frozen=True)
class ModelGateway:
    """Connects agents to their models, under the run's cap and with its retries."""

    ledger: SharedLedger
    log: RunLog
    is_preflight: bool = False
    """A first request is given up sooner, and an unexplained refusal of it is a fault in the set-up."""

    def connect(self, spec: ModelSpec, caller: str, on_retry: Callable[[], None] = lambda: None) -> Backend:
        def retrying(text: str) -> None:
            on_retry()
            self.warn(caller, text)

        retries = min(spec.retries, _PREFLIGHT_RETRIES) if self.is_preflight else spec.retries
        capped = Capped(load_backend(spec), spec, self.ledger, caller)
        backend = Retrying(capped, retries, retrying)
        return backend if self.is_preflight else Probing(backend)

    def warn(self, caller: str, text: str) -> None:
        self.log.write(f"{caller}: {text}")


class Recorded:
    """Gives a reply that the trial has recorded, or else asks the model and records its reply."""

    def __init__(self, backend: Backend, spec: ModelSpec, calls: CallLog, requests: RequestRecorder) -> None:
        self._backend, self._spec, self._calls, self._requests = backend, spec, calls, requests

    def complete(self, request: Request) -> Reply:
        key = request_key(self._spec, request)
        if not (reply := self._calls.find(key)):
            try:
                reply = self._backend.complete(request)
            except ModelError as error:
                self._requests.record(key, self._spec, request, str(error))
                raise
            self._calls.add(key, self._spec, request, reply)
        self._requests.record(key, self._spec, request)
        return reply


class Probing:
    """Finds out whether an unexplained refusal is of one prompt, or of everything that the server is sent."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def complete(self, request: Request) -> Reply:
        with suppress(RejectedError):
            return self._backend.complete(request)
        greeting = replace(request, system="", messages=(Message.user(GREETING),), schema=None)
        self._backend.complete(replace(greeting, tools=(), response_format=None, settings={}))
        try:
            return self._backend.complete(request)
        except RejectedError as error:
            raise PromptError(f"{error} It takes other prompts.") from None


class Guarded:
    """Stays stopped once it has stopped, so that no `except` in an agent turns an outage into a game."""

    def __init__(self, backend: Backend, watchdog: Watchdog) -> None:
        self._backend, self._watchdog = backend, watchdog
        self._stop: BaseException | None = None
        self.warnings: set[str] = set()

    def check(self) -> None:
        if self._stop:
            raise Halt(self._stop)

    def complete(self, request: Request) -> Reply:
        self.check()
        self._watchdog.wait()
        try:
            reply = self._backend.complete(request)
        except PromptError:
            raise
        except (ModelError, RunStopped, DamageError, OSError) as error:
            self._stop = RunStopped(str(error)) if isinstance(error, ModelError) else error
            raise Halt(self._stop) from None
        except BaseException as error:
            if not isinstance(error, Exception):  # Such as Ctrl-C, which an agent must not swallow either.
                self._stop = error
            raise
        finally:
            self._watchdog.answered()
        self.warnings.update(reply.warnings)
        return reply
