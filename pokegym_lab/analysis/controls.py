"""Which agents are the controls of which. That is read from their settings, whatever they are called."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pokegym_lab.analysis.pooling import agent_part
from pokegym_lab.storage import settings
from pokegym_lab.storage.migrations import changes
from pokegym_lab.storage.records import TrialRecord
from pokegym_lab.storage.settings import Scope, Setting, without_idle_switches

NO_LEARNING, PLACEBO = "learn=false", "placebo=true"
CONTROLS = {NO_LEARNING: (settings.LEARN, False), PLACEBO: (settings.PLACEBO, True)}

_FIXED = ("random", "zero-shot", "sb3", "oracle", "greedy")
"""The built-in agents that are known to keep nothing from one episode to the next."""
Twins = Mapping[str, tuple[str, str]]
"""The learner and the kind of each agent that is a control."""


class Role(NamedTuple):
    """What an agent is in its experiment."""

    learns: bool | None = None
    """Whether it can learn, if that is known."""
    controls: Mapping[str, str] = {}
    """The labels of its controls, by their keys in `CONTROLS`."""
    is_control: bool = False
    control_of: str = ""
    env_options: Mapping[str, Any] = {}
    """The keywords that its environment was made with, which may include its own."""
    is_external: bool = False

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
            roles[agent] = Role(is_control=True)
        else:
            learners[agent] = record
    for agent, record in learners.items():
        found = {
            kind: twin
            for kind, switch in CONTROLS.items()
            for twin in reversed([*records])
            if _is_twin(record, records[twin], *switch, agent in with_backbone)
        }
        roles[agent] = Role(
            False if record.settings.get(Setting(Scope.AGENT)) in _FIXED else record.learns, found
        )
        roles |= {twin: Role(is_control=True, control_of=agent) for twin in found.values()}
    return {
        agent: roles[agent]._replace(env_options=each.env_options, is_external=each.external)
        for agent, each in records.items()
    }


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
