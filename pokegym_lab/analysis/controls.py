"""Which agents are the controls of which. That is read from their settings, whatever they are called."""

from collections.abc import Mapping
from typing import NamedTuple

from pokegym_lab.analysis.pooling import agent_part
from pokegym_lab.storage.migrations import changes
from pokegym_lab.storage.records import TrialRecord
from pokegym_lab.storage.settings import LEARN, PLACEBO, Setting, without_idle_switches

CONTROLS = {"learn=false": (LEARN, False), "placebo=true": (PLACEBO, True)}

Twins = Mapping[str, tuple[str, str]]
"""The learner and the kind of each agent that is a control."""


class Role(NamedTuple):
    """What an agent is in its experiment."""

    learns: bool | None = None
    """Whether it can learn from the real game, if that is known."""
    controls: Mapping[str, str] = {}
    """The labels of its controls, by their keys in `CONTROLS`."""
    control_of: str = ""

    @property
    def is_controlled(self) -> bool:
        return len(self.controls) == len(CONTROLS)


def roles_of(records: Mapping[str, TrialRecord], with_backbone: set[str]) -> dict[str, Role]:
    """Return each agent's role, from one of its trials in an environment.

    `with_backbone` has the agents that asked a model or played through the pilot.
    """
    roles, learners = {}, {}
    for agent, record in records.items():
        if any(record.settings.get(key) is value for key, value in CONTROLS.values()):
            roles[agent] = Role(learns=False)
        else:
            learners[agent] = record
    for agent, record in learners.items():
        found = {
            kind: twin
            for kind, switch in CONTROLS.items()
            for twin in reversed([*records])
            if _is_twin(record, records[twin], *switch, agent in with_backbone)
        }
        roles[agent] = Role(record.learns, found)
        roles |= {twin: Role(learns=False, control_of=agent) for twin in found.values()}
    return {agent: roles[agent] for agent in records}


def _is_twin(learner: TrialRecord, other: TrialRecord, key: Setting, value: bool, has_backbone: bool) -> bool:
    if other.settings.get(key) is not value:
        return False
    wanted, found = (
        each.model_copy(update={"settings": without_idle_switches(each.settings | {key: value})})
        for each in map(agent_part, (learner, other))
    )
    # A limit on replies may be raised during a run, as long as it has cut none off.
    changed = (each for each in changes(wanted, found) if each.name != "max_tokens")
    return not any(has_backbone or not each.is_about_backbone for each in changed)
