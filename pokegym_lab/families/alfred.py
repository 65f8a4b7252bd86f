"""ALFRED's household tasks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from pokegym_agents.agent import Env
from pokegym_env.alfred.env import AlfredEnv
from pokegym_env.alfred.house import POOLED
from pokegym_lab.families.base import Family, Task
from pokegym_lab.families.metric import SCORE, SUCCESS, Metric

GCS = Metric(
    "gcs",
    "GCS",
    "The share of goal conditions met.",
    bounds=(0, 1),
    format=".1%",
    title="Goal conditions met",
)
PW_GCS = Metric(
    "pw_gcs",
    "PW-GCS",
    "GCS, less for a longer path than the expert's.",
    bounds=(0, 1),
    format=".1%",
    hidden_from=["curves"],
)


def _pooled(name: str, label: str, meaning: str) -> Metric:
    return replace(PW_GCS, name=name, label=label, meaning=meaning, has_gain=False, pools=POOLED[name])


class Alfred(Family):
    """The family of `Alfred-v0`, whose tasks come from the user's copy of the data set."""

    categories = {name: name.title() for name in ("state", "inspection", "spatial", "simple")}
    metrics = (
        SUCCESS,
        replace(SCORE, hidden_from=["table", "curves"]),
        GCS,
        PW_GCS,
        _pooled("pooled_gcs", "pooled GCS", "ALFRED's own figure, in which a task weighs by its conditions."),
        _pooled(
            "pooled_pw_gcs", "pooled PW", "ALFRED's own PW-GCS, in which it weighs by the expert's steps."
        ),
    )
    headline = GCS.name
    losing_score = 0

    @property
    def caveat(self) -> str:
        return "an experimental adapter with its own commands"

    def select_tasks(self, env: Env, names: Sequence[str], suite: str) -> Sequence[Task]:
        split = cast(AlfredEnv, env.unwrapped).tasks
        tasks = map(split.load, names or split.suite(suite))
        return [
            Task(each.id, each.category, each.budget, keyword=each, definition=each.to_json())
            for each in tasks
        ]
