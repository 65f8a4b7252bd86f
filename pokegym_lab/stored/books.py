"""spending.json: what has been paid, what is set aside for calls in flight, and the cap."""

import math
from dataclasses import replace
from pathlib import Path

import pydantic

from pokegym_agents.models import Request, Usage
from pokegym_agents.models.pricing import estimate_tokens, price
from pokegym_agents.models.spec import ModelSpec
from pokegym_lab.stored.files import read_json

_MARGIN = 2
"""Tokenisers differ, and the next reply may be longer than any so far."""
_STEP = 64
"""Prompts are rounded up to this, so that their prices come from a cache while the books are locked."""
_SHORTEST_ALLOWANCE = 1024
_LONGEST_REPLY = 32_768
"""Tokens. What a reply with no limit is feared to take, until it has come."""
_ROUNDING = 1e-9


class Cap(pydantic.BaseModel):
    cost_usd: float | None = None
    tokens: int | None = None

    def share(self, usage: Usage) -> float:
        """Of whichever limit is nearer; 0 with no limit."""
        return max(
            (usage.cost_usd or 0) / self.cost_usd if self.cost_usd else 0,
            usage.tokens / self.tokens if self.tokens else 0,
        )

    def allows(self, usage: Usage) -> bool:
        return self.share(usage) <= 1 + _ROUNDING


class Account(pydantic.BaseModel):
    """One model's calls."""

    answered: Usage = Usage()
    seconds: float = 0
    """The time that the answered calls took."""
    lost: Usage = Usage()
    """Calls that may have been billed though no reply was had, each at what was set aside for it."""
    largest: Usage = Usage()
    """The most that any one answered call has taken of each thing."""


class Hold(pydantic.BaseModel):
    account: str
    trial: str
    usage: Usage
    """What must fit under the cap for the call to be made, and what it counts as if no reply comes."""
    ceiling: Usage
    """What other calls must leave room for. It is the same if the reply has a limit."""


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
        known = (
            usage.cost_usd or 0 for each in self.accounts.values() for usage in (each.answered, each.lost)
        )
        return replace(self.spent, cost_usd=sum(known))

    @property
    def held(self) -> Usage:
        return sum((hold.ceiling for hold in self.holds.values()), Usage())

    def account_of(self, spec: ModelSpec) -> Account:
        return self.accounts.get(account_name(spec), Account())

    def hold_for(self, spec: ModelSpec, request: Request, trial: str) -> Hold:
        """`request` is as it will be sent."""
        largest, estimate = self.account_of(spec).largest, estimate_tokens(request.system, *request.parts)
        prompt = max(_MARGIN * _STEP * math.ceil(estimate / _STEP), largest.input_tokens)

        def with_reply_of(fewest: int) -> Usage:
            reply = request.max_tokens or max(_MARGIN * largest.output_tokens, fewest)
            return _largest(Usage(1, prompt, reply, price(spec, prompt, reply), estimated_calls=1), largest)

        usage, ceiling = with_reply_of(_SHORTEST_ALLOWANCE), with_reply_of(_LONGEST_REPLY)
        return Hold(account=account_name(spec), trial=trial, usage=usage, ceiling=ceiling)

    def settle(self, hold: str, usage: Usage, seconds: float) -> None:
        if held := self.holds.pop(hold, None):  # Otherwise it was given up for lost, and has been charged.
            account = self.accounts.setdefault(held.account, Account())
            account.answered += usage
            account.seconds += seconds
            account.largest = _largest(usage, account.largest)

    def release(self, hold: str) -> None:
        self.holds.pop(hold, None)

    def forfeit(self, *holds: str) -> None:
        for held in filter(None, (self.holds.pop(hold, None) for hold in holds)):
            self.accounts.setdefault(held.account, Account()).lost += held.usage

    def put_price_on(self, spec: ModelSpec) -> None:
        """Charge for the calls that were made before the model was given a price."""
        account = self.account_of(spec)
        for name in ("answered", "lost", "largest"):
            usage = getattr(account, name)
            if usage.cost_usd is None:
                cost = price(spec, usage.input_tokens, usage.output_tokens)
                setattr(account, name, replace(usage, cost_usd=cost))


def read_books(path: Path) -> Books:
    remedy = "Deleting it lets the run go on, with its spending counted from zero: lower the cap to match."
    return read_json(path, Books, remedy) if path.exists() else Books()


def account_name(spec: ModelSpec) -> str:
    return f"{spec.name} at {spec.base_url}" if spec.base_url else spec.name


def _largest(new: Usage, old: Usage) -> Usage:
    return Usage(
        1,
        max(new.input_tokens, old.input_tokens),
        max(new.output_tokens, old.output_tokens),
        None if new.cost_usd is None else max(new.cost_usd, old.cost_usd or 0),
        estimated_calls=new.estimated_calls,
    )
