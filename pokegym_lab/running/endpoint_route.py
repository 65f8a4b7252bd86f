"""The calls that an agent's own client makes during one of the agent's methods."""

import threading
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future, wait
from dataclasses import replace

import numpy as np

from pokegym_agents import Model, PromptError
from pokegym_agents.models import Reply, Request
from pokegym_agents.models.spec import ModelSpec
from pokegym_lab.running.stops import Halt, RunStopped
from pokegym_lab.running.watchdog import Watchdog
from pokegym_lab.storage.logs import request_key

_GAVE_UP = (
    "The agent's own client gave up on a reply while the model's server was failing. Raise that client's "
    "timeout, so that it outlasts the runner's retries."
)


class Call(Future[Reply]):
    """A request on its way to the model, which goes on whether or not its client is still there."""

    def __init__(self, content: str) -> None:
        super().__init__()
        self.content = content
        self.is_abandoned = self.met_an_outage = False
        self.set_running_or_notify_cancel()


class Route:
    """Where requests go during one call of an agent's code: the model that answers, and the role that pays.

    A request's seed comes from `seeds`, its content and how many like it came before, and not from its place
    in a sequence. So a resumed trial finds its recorded replies, in whatever order the agent's threads ask.
    """

    def __init__(
        self, model: Model, spec: ModelSpec, role: str, seeds: Sequence[int], watchdog: Watchdog
    ) -> None:
        self._model, self._spec, self._role, self._seeds, self._watchdog = model, spec, role, seeds, watchdog
        self._calls: list[Call] = []
        self._counts, self._lock = Counter[str](), threading.Lock()

    def submit(self, request: Request, is_retry: bool) -> Call:
        """Start a call. A client's retry takes up one that it abandoned, and so is not paid for again."""
        request = replace(request, role=self._role)
        content = request_key(self._spec, request)
        with self._lock:
            abandoned = (each for each in self._calls if each.is_abandoned and each.content == content)
            if is_retry and (call := next(abandoned, None)):
                call.is_abandoned = False
                return call
            self._calls.append(call := Call(content))
            self._counts[content] += 1
            entropy = [*self._seeds, int(content, 16), self._counts[content]]
        request = replace(request, seed=int(np.random.default_rng(entropy).integers(2**32)))
        threading.Thread(target=self._complete, args=(request, call), daemon=True).start()
        return call

    def note_outage(self) -> None:
        for call in self._calls:
            call.met_an_outage |= not call.done()

    def settle(self) -> PromptError | None:
        """Wait for the calls in flight, and return the refusal of the last, if it had one.

        Raise `Halt` if an outage has cost the agent a reply, since what it did then must not be scored.
        """
        wait(self._calls)
        if any(each.is_abandoned and each.met_an_outage and not each.exception() for each in self._calls):
            raise Halt(RunStopped(_GAVE_UP))
        last = self._calls[-1].exception() if self._calls else None
        return last if isinstance(last, PromptError) else None

    def _complete(self, request: Request, call: Call) -> None:
        try:
            call.set_result(self._model.complete(request))
        except Exception as error:
            call.set_exception(error)
        except BaseException as stop:
            # From this thread it cannot unwind the agent, which may well catch its client's error and go on.
            self._watchdog.interrupt_soon()
            call.set_exception(RunStopped(str(stop.cause if isinstance(stop, Halt) else stop)))
