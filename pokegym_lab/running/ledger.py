"""Keeping a run under its cap, through one ledger that every worker reads and writes under a lock."""

import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from pokegym_agents import ModelError
from pokegym_agents.models import Backend, Reply, Request, Usage
from pokegym_agents.models.loading import as_sent
from pokegym_agents.models.pricing import estimate_tokens, price
from pokegym_agents.models.spec import ModelSpec, key_in
from pokegym_lab.experiment.plan import Plan
from pokegym_lab.experiment.sweep import models_of
from pokegym_lab.running.stops import RunStopped
from pokegym_lab.storage.files import lock_for, write_whole
from pokegym_lab.storage.spending import Cap, CapChoice, Ledger, priced_part, read_ledger
from pokegym_lab.text import format_usage

_POLL_SECONDS = 0.2


def is_priced(spec: ModelSpec) -> bool:
    """Whether it is known to cost money."""
    return bool(price(spec, 1000, 1000))


def cap_for(plan: Plan, choice: CapChoice) -> Cap:
    models = models_of(plan.agents)
    return choice.in_force(is_priced=any(map(is_priced, models)), may_cost=any(map(_may_cost, models)))


def _may_cost(spec: ModelSpec) -> bool:
    """Whether its price is unknown, and it is sent a key by which it could be billed."""
    return price(spec, 0, 0) is None and bool(key_in(spec.key_variable))


def describe_spending(models: Sequence[ModelSpec], choice: CapChoice, cap: Cap) -> list[str]:
    """Say where each key goes, and how much the run may spend."""
    sentences = [sentence for spec in models for sentence in _describe_model(spec, cap)]
    if cap.cost_usd and models:
        kind = "The default cap" if choice.is_default else "This run folder's cap"
        sentences.append(
            f"{kind} is ${cap.cost_usd:,g}. --max-cost sets another, and --max-cost none lifts it."
        )
    if cap.tokens and models:
        sentences.append(f"The cap is {cap.tokens:,} tokens. --max-total-tokens sets another, or none.")
    return list(dict.fromkeys(filter(None, sentences)))


def _describe_model(spec: ModelSpec, cap: Cap) -> Iterator[str]:
    yield spec.key_route()
    if spec.moved_from:
        yield f"{spec.name} is taken to be the server that was at {urlsplit(spec.moved_from).netloc}."
    if price(spec, 0, 0) is None and not cap.tokens:
        yield f"{spec.name} has no known price, so it has no cap. Give it prices, or --max-total-tokens."


@dataclass(frozen=True)
class SharedLedger:
    """One command's access to spending.json."""

    path: Path
    command: str
    cap: Cap

    @classmethod
    def open(cls, path: Path, ledger: Ledger, cap: Cap, models: Sequence[ModelSpec]) -> Self:
        """Take the ledger over. Any workers of an earlier command stop, and their calls count as lost.

        The caller holds the lock of `path` from before it reads `ledger`.
        """
        shared_ledger = cls(path, uuid.uuid4().hex, cap)
        ledger.command, ledger.cap = shared_ledger.command, cap
        ledger.forfeit(*ledger.holds)
        for spec in models:
            ledger.put_price_on(spec)
        write_whole(path, ledger.model_dump_json())
        return shared_ledger

    def read(self) -> Ledger:
        with lock_for(self.path):
            return read_ledger(self.path)

    @contextmanager
    def edit(self) -> Iterator[Ledger]:
        with lock_for(self.path):
            ledger = read_ledger(self.path)
            before = ledger.model_dump_json()
            yield ledger
            if (after := ledger.model_dump_json()) != before:
                write_whole(self.path, after)

    def close(self, *, give_up: bool = False) -> None:
        """Stop every worker at its next call or episode. `give_up` counts the calls in flight as lost."""
        with self.edit() as ledger:
            ledger.command = ""
            ledger.forfeit(*ledger.holds if give_up else ())

    def check_open(self, ledger: Ledger | None = None) -> None:
        if (ledger or self.read()).command != self.command:
            raise RunStopped("The run was stopped.")

    def forfeit(self, trial: str) -> None:
        """Give up the calls that a dead worker had in flight for this trial."""
        with self.edit() as ledger:
            ledger.forfeit(*[name for name, held in ledger.holds.items() if held.trial == trial])


class Capped:
    """A back end that sets aside the most that a call could take before it makes the call."""

    def __init__(self, backend: Backend, spec: ModelSpec, shared_ledger: SharedLedger, trial: str) -> None:
        self._backend, self._spec, self._shared_ledger, self._trial = backend, spec, shared_ledger, trial
        self._is_capped = bool(shared_ledger.cap.tokens or (shared_ledger.cap.cost_usd and is_priced(spec)))

    def complete(self, request: Request) -> Reply:
        request = replace(request, must_be_limited=self._is_capped)
        sent = as_sent(request, self._spec)
        reservation, start = self._reserve(sent), time.monotonic()
        try:
            reply = self._backend.complete(request)
        except BaseException as error:
            if isinstance(error, ModelError) and error.usage:
                self._settle(reservation, sent, error.usage, start)
            else:
                with self._shared_ledger.edit() as ledger:
                    is_free = isinstance(error, ModelError) and not error.billed
                    (ledger.release if is_free else ledger.forfeit)(reservation)
            raise
        self._settle(reservation, sent, reply.usage, start)
        return reply

    def _settle(self, reservation: str, sent: Request, usage: Usage, start: float) -> None:
        seconds = time.monotonic() - start
        expected = estimate_tokens(*sent.billed_parts, model=self._spec.model)
        with self._shared_ledger.edit() as ledger:
            ledger.settle(reservation, usage, seconds, expected)

    def _reserve(self, request: Request) -> str:
        """Reserve room for a call. Those in flight mostly cost less than was reserved, so it may wait."""
        name, deadline = uuid.uuid4().hex, time.monotonic() + 2 * self._spec.timeout
        while True:
            with self._shared_ledger.edit() as ledger:
                self._shared_ledger.check_open(ledger)
                reservation = ledger.reservation_for(self._spec, request, self._trial)
                needed = priced_part([reservation.usage])
                if ledger.cap.allows(ledger.charged + ledger.held + needed):
                    ledger.holds[name] = reservation
                    return name
            if not ledger.cap.allows(ledger.charged + needed) or time.monotonic() > deadline:
                raise _cap_reached(ledger, reservation.usage)
            time.sleep(_POLL_SECONDS)


def _cap_reached(ledger: Ledger, usage: Usage) -> RunStopped:
    cap = ledger.cap
    in_dollars = not Cap(cost_usd=cap.cost_usd).allows(ledger.charged + ledger.held + priced_part([usage]))
    limit = f"${cap.cost_usd:,g}" if in_dollars else f"{cap.tokens:,} tokens"
    return RunStopped(
        f"The cap of {limit} is reached: the next call could take {format_usage(usage)}. "
        f"Raise {'--max-cost' if in_dollars else '--max-total-tokens'} to go on. "
        f"Each call needs room for a reply of {usage.output_tokens:,} tokens, as max_tokens sets it."
    )
