"""One set of books, which every worker on every machine reads and writes under a lock."""

import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pokegym_agents import ModelError
from pokegym_agents.models import Backend, Reply, Request, Usage
from pokegym_agents.models.loading import as_sent
from pokegym_agents.models.spec import ModelSpec
from pokegym_lab.reporting.text import spell_usage
from pokegym_lab.running.stops import RunStopped
from pokegym_lab.stored.books import Books, Cap, read_books
from pokegym_lab.stored.files import lock_for, write_whole

_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Ledger:
    path: Path
    command: str

    @classmethod
    def open(cls, path: Path, cap: Cap, models: Sequence[ModelSpec]) -> Self:
        """Take the books over. Any workers of an earlier command stop, and their calls count as lost."""
        ledger = cls(path, uuid.uuid4().hex)
        with ledger.edit() as books:
            books.command, books.cap = ledger.command, cap
            books.forfeit(*books.holds)
            for spec in models:
                books.put_price_on(spec)
        return ledger

    def read(self) -> Books:
        with lock_for(self.path):
            return read_books(self.path)

    @contextmanager
    def edit(self) -> Iterator[Books]:
        with lock_for(self.path):
            books = read_books(self.path)
            before = books.model_dump_json()
            yield books
            if (after := books.model_dump_json()) != before:
                write_whole(self.path, after)

    def close(self, *, give_up: bool = False) -> None:
        """Stop every worker at its next call or episode. `give_up` counts the calls in flight as lost."""
        with self.edit() as books:
            books.command = ""
            books.forfeit(*books.holds if give_up else ())

    def check_open(self, books: Books | None = None) -> None:
        if (books or self.read()).command != self.command:
            raise RunStopped("The run was stopped.")

    def forfeit(self, trial: str) -> None:
        """Give up the calls that a dead worker had in flight for this trial."""
        with self.edit() as books:
            books.forfeit(*[name for name, hold in books.holds.items() if hold.trial == trial])


class Capped:
    """A back end that sets aside the most that a call could take before it makes the call."""

    def __init__(self, backend: Backend, spec: ModelSpec, ledger: Ledger, trial: str) -> None:
        self._backend, self._spec, self._ledger, self._trial = backend, spec, ledger, trial

    def complete(self, request: Request) -> Reply:
        hold, start = self._reserve(request), time.monotonic()
        try:
            reply = self._backend.complete(request)
        except BaseException as error:
            is_refusal = isinstance(error, ModelError) and not getattr(error, "billed", False)
            with self._ledger.edit() as books:
                (books.release if is_refusal else books.forfeit)(hold)
            raise
        seconds = time.monotonic() - start
        with self._ledger.edit() as books:
            books.settle(hold, reply.usage, seconds)
        return reply

    def _reserve(self, request: Request) -> str:
        """Calls in flight mostly cost less than is held for them, so there may be room after a wait."""
        name, deadline = uuid.uuid4().hex, time.monotonic() + 2 * self._spec.timeout
        request = as_sent(request, self._spec)
        while True:
            with self._ledger.edit() as books:
                self._ledger.check_open(books)
                hold = books.hold_for(self._spec, request, self._trial)
                if books.cap.allows(books.charged + books.held + hold.usage):
                    books.holds[name] = hold
                    return name
            if not books.cap.allows(books.charged + hold.usage) or time.monotonic() > deadline:
                raise _cap_reached(books, hold.usage)
            time.sleep(_POLL_SECONDS)


def _cap_reached(books: Books, usage: Usage) -> RunStopped:
    cap = books.cap
    in_dollars = not Cap(cost_usd=cap.cost_usd).allows(books.charged + books.held + usage)
    limit = f"${cap.cost_usd:,g}" if in_dollars else f"{cap.tokens:,} tokens"
    return RunStopped(
        f"The cap of {limit} is reached: the next call could take {spell_usage(usage)}. "
        f"Raise {'--max-cost' if in_dollars else '--max-total-tokens'} to go on."
    )
