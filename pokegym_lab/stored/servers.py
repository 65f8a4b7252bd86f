"""Carrying a run on after a model's server has moved to another port."""

from dataclasses import replace
from urllib.parse import urlsplit

from pokegym_agents.models.spec import ModelSpec
from pokegym_lab.entrant import Entrant
from pokegym_lab.plan import Plan
from pokegym_lab.stored.files import size_of
from pokegym_lab.stored.records import TrialRecord
from pokegym_lab.stored.run_folder import RunFolder

_LOOPBACK = {"localhost", "127.0.0.1", "::1"}


def follow_servers(run: RunFolder, plan: Plan) -> Plan:
    """Return the plan with `moved_from` on each model whose server has only changed its port."""
    if not (run.exists() and any(spec.base_url for each in plan.entrants for spec in each.models.values())):
        return plan
    paid = {record.agent: record for folder, record in run.begun_trials() if size_of(folder.calls_path)}
    return replace(plan, entrants=[_followed(each, paid.get(each.label)) for each in plan.entrants])


def _followed(entrant: Entrant, record: TrialRecord | None) -> Entrant:
    def follow(role: str, spec: ModelSpec) -> ModelSpec:
        old = record.settings.get(f"{role} base_url") if record else None
        if old and spec.base_url not in (None, old) and _but_for_port(old) == _but_for_port(spec.base_url):
            return spec.model_copy(update={"moved_from": spec.moved_from or old})
        return spec

    return entrant.with_models({role: follow(role, spec) for role, spec in entrant.models.items()})


def _but_for_port(url: str | None) -> tuple[str | None, str]:
    parts = urlsplit(url or "")
    return "localhost" if parts.hostname in _LOOPBACK else parts.hostname, parts.path.rstrip("/")
