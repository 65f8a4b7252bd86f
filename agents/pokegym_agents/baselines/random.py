"""The random agent, whose score is the floor for every comparison."""

from typing import Any

import numpy as np
from gymnasium import spaces

from pokegym_agents.agent import Agent, Info


class RandomAgent(Agent):
    """Plays uniformly random actions, among the legal ones if there is a mask."""

    def act(self, observation: Any, info: Info) -> Any:
        space = self.context.action_space
        if "action_mask" in info and isinstance(space, spaces.Discrete):
            return space.sample(mask=np.asarray(info["action_mask"], dtype=np.int8))
        return space.sample()
