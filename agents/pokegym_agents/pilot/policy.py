"""The pilot in play."""

from typing import Any

import numpy as np
import torch
from scipy.special import softmax

from pokegym_agents.agent import Context, Info
from pokegym_agents.pilot import rules
from pokegym_agents.pilot.logbook import NEXT_STEP, Logbook
from pokegym_agents.pilot.network import Pilot
from pokegym_agents.pilot.sightings import Array
from pokegym_agents.pilot.situation import CHOICES, situation
from pokegym_agents.pilot.views import shrink

_NEXT = CHOICES.index(NEXT_STEP)
_NUDGE = 2.5
"""What a rule adds to, or takes from, the logit of moving on."""
_REST = 4
"""Decisions for which rules stay silent after one takes the controls, so that none holds them for good."""


class PilotPolicy:
    """Plays one episode. It sees the frames, the instruction and its own commands.

    Args:
        temperature: 0 takes the likeliest choice, and 1 samples the network's distribution.
    """

    _log: Logbook

    def __init__(self, context: Context, network: Pilot, temperature: float = 0) -> None:
        self._context, self._temperature = context, temperature
        self._rules = rules.read_rules(context.strategy, context.action_names)
        self._network = network
        self._played: list[str] | None = None
        self._since_takeover = _REST
        self.features: Array = np.zeros(0, np.float32)
        """The network's last hidden layer, for the latest observation."""

    def act(self, observation: Any, info: Info) -> Any:
        (action,) = self.propose(observation, info, 1)
        self.commit(action)
        return action

    def propose(self, observation: Any, info: Info, count: int) -> list[Any]:
        self._look(observation, info)
        forced = self._take_over()
        odds = self._think()
        self._context.note(", ".join(rules.conditions_met(self._log)) + (f": {forced}" if forced else ""))
        if forced and forced.action:
            return [self._action([forced.action])] * count
        choices = self._context.rng.choice(len(odds), count, p=odds)
        strides = 1 if rules.CAREFUL in self._responses() else None
        return [self._action(self._log.commands_for(CHOICES[choice])[:strides]) for choice in choices]

    def commit(self, action: Any) -> None:
        self._played = [self._context.action_names[index] for index in action if index]

    def _look(self, observation: Any, info: Info) -> None:
        if self._played is None:
            self._log = Logbook(info.get("instruction", ""))
        views = shrink(observation)
        self._log.observe(info.get("played", self._played or []), views, self._network.look(views[None])[0])

    def _triggered(self) -> list[rules.Rule]:
        met = rules.conditions_met(self._log)
        return [rule for rule in self._rules if rule.condition in met]

    def _responses(self) -> set[str]:
        return {rule.response for rule in self._triggered()}

    def _take_over(self) -> rules.Rule | None:
        """Obey the first rule that overrides the network, if one applies."""
        self._since_takeover += 1
        overriding = (
            rule for rule in self._triggered() if rule.action or rule.response in (rules.BACK, rules.SKIP)
        )
        rule = next(overriding, None) if self._since_takeover > _REST else None
        if rule:
            self._since_takeover = 0
            number = self._log.number + {rules.BACK: -1, rules.SKIP: 1}.get(rule.response, 0)
            if number != self._log.number and 0 <= number < len(self._log.steps):
                self._log.go_to_step(number)
        return rule

    def _think(self) -> Array:
        """Move on through the steps that seem done, then return the probability of each command."""
        while True:
            with torch.inference_mode():
                thought = self._network.mind.think(torch.from_numpy(situation(self._log)))
                self.features, logits = thought.numpy(), self._network.mind.head(thought).double().numpy()
            responses = self._responses()
            logits[_NEXT] += _NUDGE * ((rules.SOONER in responses) - (rules.LATER in responses))
            if self._log.is_last_step or logits.argmax() != _NEXT:
                temperature = max(self._temperature, rules.VARY in responses, 1e-6)
                return np.asarray(softmax(logits[:_NEXT] / temperature))
            self._log.go_to_step(self._log.number + 1)

    def _action(self, commands: list[str]) -> Array:
        action = np.zeros(self._context.action_space.shape or (), np.int64)
        action[: len(commands)] = [self._context.action_names.index(command) for command in commands]
        return action
