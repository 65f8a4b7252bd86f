"""The spending cap, and the ledger in spending.json of what has been paid and reserved."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

import pydantic

from pokegym_agents.models import Request, Usage
from pokegym_agents.models.pricing import max_usage, price
from pokegym_agents.models.spec import ModelSpec
from pokegym_lab.storage.files import read_json

DEFAULT_DOLLARS, DEFAULT_TOKENS = 20, 2_000_000
_ROUNDING = 1e-9

Limit = float | Literal["none"]


class Cap(pydantic.BaseModel):
    """The limits in force."""

    cost_usd: float | None = None
    tokens: int | None = None

    def share(self, usage: Usage) -> float:
        """Return the share that `usage` takes of whichever limit is nearer, or 0 with no limit."""
        return max(
            (usage.cost_usd or 0) / self.cost_usd if self.cost_usd else 0,
            usage.tokens / self.tokens if self.tokens else 0,
        )

    def allows(self, usage: Usage) -> bool:
        return self.share(usage) <= 1 + _ROUNDING


class CapChoice(pydantic.BaseModel):
    """The limits that the user has set, as `max_cost` and `max_total_tokens`."""

    chosen: dict[str, Limit] = {}
    in_file: dict[str, Limit] = {}
    """What the experiment file last said, by which an edit of it is told from a command repeated."""

    @classmethod
    def of(cls, cap: Cap) -> Self:
        limits = {"max_cost": cap.cost_usd, "max_total_tokens": cap.tokens}
        return cls(chosen={key: limit for key, limit in limits.items() if limit})

    def revised(self, options: Mapping[str, Limit], file: Mapping[str, Limit]) -> Self:
        """Return the choice after another command. A file raises a limit only by being edited."""
        adopted = {key: limit for key, limit in file.items() if self._yields_to(key, limit)}
        return type(self)(chosen={**self.chosen, **adopted, **options}, in_file={**self.in_file, **file})

    def _yields_to(self, key: str, limit: Limit) -> bool:
        if key in self.in_file:
            return limit != self.in_file[key]
        return _amount(limit) <= _amount(self.chosen.get(key, "none"))

    @property
    def is_default(self) -> bool:
        """Whether nothing has been said about dollars."""
        return "max_cost" not in self.chosen

    def in_force(self, *, is_priced: bool = False, may_cost: bool = False) -> Cap:
        """Return the cap, given whether any model costs money and whether one of unknown price may."""
        dollars = self.chosen.get("max_cost", DEFAULT_DOLLARS if is_priced else "none")
        tokens = self.chosen.get(
            "max_total_tokens", DEFAULT_TOKENS if may_cost and self.is_default else "none"
        )
        return Cap(
            cost_usd=None if dollars == "none" else dollars, tokens=None if tokens == "none" else int(tokens)
        )


def _amount(limit: Limit) -> float:
    return math.inf if limit == "none" else limit


class Account(pydantic.BaseModel):
    """One model's calls."""

    answered: Usage = Usage()
    seconds: float = 0
    """The time that the answered calls took."""
    lost: Usage = Usage()
    """Calls that may have been billed though no reply was had, each at what was set aside for it."""
    largest: Usage = Usage()
    """The most that any one answered call has taken of each thing."""
    excess: Usage = Usage()
    """The same, among the calls that took more than was set aside for them."""
    estimated_input: int = 0
    counted_input: int = 0
    """The input tokens of the same calls, by our estimate and by the server's count."""


class Reservation(pydantic.BaseModel):
    """What is set aside for one call while it is in flight."""

    account: str
    trial: str
    usage: Usage
    """The most that the call can take. It must fit under the cap, and it is charged if no reply comes."""


class Ledger(pydantic.BaseModel):
    """The content of spending.json: each model's account, and the reservations of calls in flight."""

    command: str = ""
    """A token for the one command whose workers may spend. It is empty once that has stopped them."""
    cap: Cap = Cap()
    accounts: dict[str, Account] = {}
    holds: dict[str, Reservation] = {}

    @property
    def spent(self) -> Usage:
        return sum((each.answered + each.lost for each in self.accounts.values()), Usage())

    @property
    def charged(self) -> Usage:
        """As `spent`, except that a model with no price does not make the others' dollars unknown."""
        return priced_part(usage for each in self.accounts.values() for usage in (each.answered, each.lost))

    @property
    def held(self) -> Usage:
        return priced_part(hold.usage for hold in self.holds.values())

    def account_of(self, spec: ModelSpec) -> Account:
        return self.accounts.get(account_name(spec), Account())

    def reservation_for(self, spec: ModelSpec, request: Request, trial: str) -> Reservation:
        """Reserve the most that the call can take, or more if this server has gone beyond that before."""
        usage = _largest(max_usage(spec, request), self.account_of(spec).excess)
        return Reservation(account=account_name(spec), trial=trial, usage=usage)

    def settle(self, hold: str, usage: Usage, seconds: float, estimated_input: int) -> None:
        if held := self.holds.pop(hold, None):  # Otherwise it was given up for lost, and has been charged.
            account = self.accounts.setdefault(held.account, Account())
            account.answered += usage
            account.seconds += seconds
            account.largest = _largest(usage, account.largest)
            if _largest(held.usage, usage) != held.usage:
                account.excess = _largest(usage, account.excess)
            if not usage.estimated_calls:
                account.estimated_input += estimated_input
                account.counted_input += usage.input_tokens

    def release(self, hold: str) -> None:
        self.holds.pop(hold, None)

    def forfeit(self, *holds: str) -> None:
        for held in filter(None, (self.holds.pop(hold, None) for hold in holds)):
            self.accounts.setdefault(held.account, Account()).lost += held.usage

    def put_price_on(self, spec: ModelSpec) -> None:
        """Charge for the calls that were made before the model was given a price."""
        account = self.account_of(spec)
        for name in ("answered", "lost", "largest", "excess"):
            usage = getattr(account, name)
            if usage.cost_usd is None:
                cost = price(spec, usage.input_tokens, usage.output_tokens)
                setattr(account, name, replace(usage, cost_usd=cost))


def read_ledger(path: Path) -> Ledger:
    remedy = "Repeat the command, which counts the spending again from the recorded replies."
    return read_json(path, Ledger, remedy) if path.exists() else Ledger()


def account_name(spec: ModelSpec) -> str:
    address = spec.moved_from or spec.base_url
    return f"{spec.name} at {address}" if address else spec.name


def priced_part(usages: Iterable[Usage]) -> Usage:
    """Return the sum, in which an unknown cost counts as nothing."""
    return sum((replace(usage, cost_usd=usage.cost_usd or 0) for usage in usages), Usage())


def _largest(new: Usage, old: Usage) -> Usage:
    return Usage(
        1,
        max(new.input_tokens, old.input_tokens),
        max(new.output_tokens, old.output_tokens),
        None if new.cost_usd is None else max(new.cost_usd, old.cost_usd or 0),
        estimated_calls=new.estimated_calls,
    )
