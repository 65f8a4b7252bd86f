"""Which cap a run is under, and what its user is told before any money is spent."""

from collections.abc import Iterator, Sequence
from urllib.parse import urlsplit

from pokegym_agents.models.pricing import price
from pokegym_agents.models.spec import ModelSpec, key_in
from pokegym_lab.lineup import models_of
from pokegym_lab.plan import Plan
from pokegym_lab.stored.cap import Cap, CapChoice


def is_priced(spec: ModelSpec) -> bool:
    """Whether it is known to cost money."""
    return bool(price(spec, 1000, 1000))


def cap_for(plan: Plan, choice: CapChoice) -> Cap:
    models = models_of(plan.entrants)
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
