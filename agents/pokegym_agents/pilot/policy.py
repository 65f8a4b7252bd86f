"""The pilot as an `InspectablePolicy`, which joins its networks, its memory and the strategy's rules."""

from typing import Any

import numpy as np
import torch
from scipy.special import softmax

from pokegym_agents.agent import Context, Info
from pokegym_agents.pilot import rules
from pokegym_agents.pilot.features import CHOICES, policy_input
from pokegym_agents.pilot.memory import NEXT_STEP, EpisodeMemory
from pokegym_agents.pilot.network import Pilot
from pokegym_agents.pilot.percepts import Array, preprocess

_NEXT = CHOICES.index(NEXT_STEP)
_STEP_CHANGES = {rules.BACK: -1, rules.SKIP: 1}
_LOGIT_BIAS = 2.5
"""What a rule adds to, or takes from, the logit of moving on."""
_COOLDOWN = 4
"""For how many decisions no rule overrides the network after one has, so that none does so for good."""


class PilotPolicy:
    """Plays one episode. It sees the frames, the instruction and its own commands.

    Args:
        temperature: 0 takes the likeliest choice, and 1 samples the network's distribution.
    """

    _memory: EpisodeMemory

    def __init__(self, context: Context, network: Pilot, temperature: float = 0) -> None:
        self._context, self._temperature = context, temperature
        self._rules = rules.read_rules(context.strategy, context.action_names)
        self._network = network
        self._played: list[str] | None = None
        self._since_override = _COOLDOWN
        self.features: Array = np.zeros(0, np.float32)
        self.statuses: list[rules.Status] = []

    def act(self, observation: Any, info: Info) -> Any:
        (action,) = self.propose(observation, info, 1)
        self.commit(action)
        return action

    def propose(self, observation: Any, info: Info, count: int) -> list[Any]:
        self._observe(observation, info)
        forced = self._override()
        probabilities = self._choice_probabilities()
        self.statuses.append(status := rules.Status.of(self._memory))
        self._context.note(", ".join(status.phrases) + (f": {forced}" if forced else ""))
        if forced and forced.action:
            return [self._action([forced.action])] * count
        choices = self._context.rng.choice(len(probabilities), count, p=probabilities)
        strides = 1 if rules.CAREFUL in self._responses() else None
        return [self._action(self._memory.commands_for(CHOICES[choice])[:strides]) for choice in choices]

    def commit(self, action: Any) -> None:
        self._played = [self._context.action_names[index] for index in action if index]

    def _observe(self, observation: Any, info: Info) -> None:
        if self._played is None:
            self._memory = EpisodeMemory(info.get("instruction", ""))
        views = preprocess(observation)
        (percept,) = self._network.perceive(views[None])
        self._memory.observe(info.get("played", self._played or []), views, percept)

    def _triggered(self) -> list[rules.Rule]:
        met = rules.Status.of(self._memory).phrases
        return [rule for rule in self._rules if rule.condition in met]

    def _responses(self) -> set[str]:
        return {rule.response for rule in self._triggered()}

    def _override(self) -> rules.Rule | None:
        """Obey the first rule that overrides the network, if one applies."""
        self._since_override += 1
        overriding = (rule for rule in self._triggered() if rule.action or rule.response in _STEP_CHANGES)
        rule = next(overriding, None) if self._since_override > _COOLDOWN else None
        if rule:
            self._since_override = 0
            index = self._memory.step_index + _STEP_CHANGES.get(rule.response, 0)
            if index != self._memory.step_index and 0 <= index < len(self._memory.steps):
                self._memory.go_to_step(index)
        return rule

    def _choice_probabilities(self) -> Array:
        """Move on through the steps that seem done, then return the probability of each command."""
        while True:
            with torch.inference_mode():
                hidden = self._network.policy.features(torch.from_numpy(policy_input(self._memory)))
                self.features, logits = hidden.numpy(), self._network.policy.head(hidden).double().numpy()
            responses = self._responses()
            logits[_NEXT] += _LOGIT_BIAS * ((rules.SOONER in responses) - (rules.LATER in responses))
            if self._memory.is_last_step or logits.argmax() != _NEXT:
                temperature = max(self._temperature, rules.VARY in responses, 1e-6)
                return np.asarray(softmax(logits[:_NEXT] / temperature))
            self._memory.go_to_step(self._memory.step_index + 1)

    def _action(self, commands: list[str]) -> Array:
        action = np.zeros(self._context.action_space.shape or (), np.int64)
        action[: len(commands)] = [self._context.action_names.index(command) for command in commands]
        return action
