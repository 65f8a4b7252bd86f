"""The ablation in which a language model stands in for the predictor."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
import pydantic

from pokegym_agents.configuration.value import Configuration
from pokegym_agents.frames import Views
from pokegym_agents.g_evomac.history import Rollout
from pokegym_agents.g_evomac.language_evolver import as_json, recount
from pokegym_agents.g_evomac.selector import Forecast
from pokegym_agents.g_evomac.settings import Settings
from pokegym_agents.language.asking import Adviser, load_prompt

_JUDGE = load_prompt("pokegym_agents.g_evomac", "judge")


class _Verdict(pydantic.BaseModel):
    scores: list[Annotated[float, pydantic.Field(ge=0, le=1)]]


class Judge:
    def __init__(self, rules: str, adviser: Adviser, settings: Settings) -> None:
        self._system, self._adviser, self._settings = _JUDGE.substitute(rules=rules), adviser, settings

    def forecast(
        self, candidates: Sequence[Configuration], rollouts: Sequence[Rollout], key_frame: Views
    ) -> Forecast:
        """A judge has no σ. If it gives no verdict the candidates tie, and the first is played."""

        def check(verdict: _Verdict) -> None:
            if len(verdict.scores) != len(candidates):
                raise ValueError(f"Give exactly {len(candidates)} scores.")

        listed = [f"\nCandidate {number}: {as_json(each)}" for number, each in enumerate(candidates, 1)]
        parts = [recount(rollouts, self._settings), *listed]
        verdict = self._adviser.ask(parts, _Verdict, system=self._system, role="judge", check=check)
        zeros = np.zeros(len(candidates))
        return Forecast(np.array(verdict.scores) if verdict else zeros, zeros)
