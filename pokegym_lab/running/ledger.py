"""One set of books, which every worker on every machine reads and writes under a lock."""

import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from pokegym_agents import ModelError
from pokegym_agents.models import Backend, Reply, Request, Usage
from pokegym_agents.models.loading import as_sent
from pokegym_agents.models.spec import ModelSpec
from pokegym_agents.models.tokens import estimate_tokens
from pokegym_lab.reporting.text import spell_usage
from pokegym_lab.running.spending import is_priced
from pokegym_lab.running.stops import RunStopped
from pokegym_lab.stored.books import Books, priced_part, read_books
from pokegym_lab.stored.cap import Cap
from pokegym_lab.stored.files import lock_for, write_whole

_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Ledger:
    path: Path
    command: str
    cap: Cap

    @classmethod
    def open(cls, path: Path, books: Books, cap: Cap, models: Sequence[ModelSpec]) -> Self:
        """Take the books over. Any workers of an earlier command stop, and their calls count as lost.

        The caller holds the lock of `path` from before it reads `books`.
        """
        ledger = cls(path, uuid.uuid4().hex, cap)
        books.command, books.cap = ledger.command, cap
        books.forfeit(*books.holds)
        for spec in models:
            books.put_price_on(spec)
        write_whole(path, books.model_dump_json())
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
        self._is_capped = bool(ledger.cap.tokens or (ledger.cap.cost_usd and is_priced(spec)))

    def complete(self, request: Request) -> Reply:
        request = replace(request, must_be_limited=self._is_capped)
        sent = as_sent(request, self._spec)
        hold, start = self._reserve(sent), time.monotonic()
        try:
            reply = self._backend.complete(request)
        except BaseException as error:
            if isinstance(error, ModelError) and error.usage:
                self._settle(hold, sent, error.usage, start)
            else:
                with self._ledger.edit() as books:
                    is_free = isinstance(error, ModelError) and not error.billed
                    (books.release if is_free else books.forfeit)(hold)
            raise
        self._settle(hold, sent, reply.usage, start)
        return reply

    def _settle(self, hold: str, sent: Request, usage: Usage, start: float) -> None:
        seconds = time.monotonic() - start
        expected = estimate_tokens(sent.system, *sent.parts, model=self._spec.model)
        with self._ledger.edit() as books:
            books.settle(hold, usage, seconds, expected)

    def _reserve(self, request: Request) -> str:
        """Calls in flight mostly cost less than is held for them, so there may be room after a wait."""
        name, deadline = uuid.uuid4().hex, time.monotonic() + 2 * self._spec.timeout
        while True:
            with self._ledger.edit() as books:
                self._ledger.check_open(books)
                hold = books.hold_for(self._spec, request, self._trial)
                needed = priced_part([hold.usage])
                if books.cap.allows(books.charged + books.held + needed):
                    books.holds[name] = hold
                    return name
            if not books.cap.allows(books.charged + needed) or time.monotonic() > deadline:
                raise _cap_reached(books, hold.usage)
            time.sleep(_POLL_SECONDS)


def _cap_reached(books: Books, usage: Usage) -> RunStopped:
    cap = books.cap
    in_dollars = not Cap(cost_usd=cap.cost_usd).allows(books.charged + books.held + priced_part([usage]))
    limit = f"${cap.cost_usd:,g}" if in_dollars else f"{cap.tokens:,} tokens"
    return RunStopped(
        f"The cap of {limit} is reached: the next call could take {spell_usage(usage)}. "
        f"Raise {'--max-cost' if in_dollars else '--max-total-tokens'} to go on. "
        f"Each call needs room for a reply of {usage.output_tokens:,} tokens, as max_tokens sets it."
    )
