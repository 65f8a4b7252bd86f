"""spending.json: what has been paid, what is set aside for calls in flight, and the cap."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pydantic

from pokegym_agents.models import Request, Usage
from pokegym_agents.models.pricing import most_usage, price
from pokegym_agents.models.spec import ModelSpec
from pokegym_lab.stored.cap import Cap
from pokegym_lab.stored.files import read_json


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
    """Likewise, among the calls that took more than was set aside for them."""
    estimated_input: int = 0
    counted_input: int = 0
    """The input tokens of the same calls, by our estimate and by the server's count."""


class Hold(pydantic.BaseModel):
    account: str
    trial: str
    usage: Usage
    """The most that the call can take. It must fit under the cap, and it is charged if no reply comes."""


class Books(pydantic.BaseModel):
    command: str = ""
    """A token for the one command whose workers may spend. It is empty once that has stopped them."""
    cap: Cap = Cap()
    accounts: dict[str, Account] = {}
    holds: dict[str, Hold] = {}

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

    def hold_for(self, spec: ModelSpec, request: Request, trial: str) -> Hold:
        """`request` is as it will be sent. A server that has billed more than it should is trusted less."""
        usage = _largest(most_usage(spec, request), self.account_of(spec).excess)
        return Hold(account=account_name(spec), trial=trial, usage=usage)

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


def read_books(path: Path) -> Books:
    remedy = "Repeat the command, which counts the spending again from the recorded replies."
    return read_json(path, Books, remedy) if path.exists() else Books()


def account_name(spec: ModelSpec) -> str:
    address = spec.moved_from or spec.base_url
    return f"{spec.name} at {address}" if address else spec.name


def priced_part(usages: Iterable[Usage]) -> Usage:
    """The sum, in which an unknown cost counts as nothing."""
    return sum((replace(usage, cost_usd=usage.cost_usd or 0) for usage in usages), Usage())


def _largest(new: Usage, old: Usage) -> Usage:
    return Usage(
        1,
        max(new.input_tokens, old.input_tokens),
        max(new.output_tokens, old.output_tokens),
        None if new.cost_usd is None else max(new.cost_usd, old.cost_usd or 0),
        estimated_calls=new.estimated_calls,
    )
