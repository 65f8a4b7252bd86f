"""A tiny game with the city's interface."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces

VIEWS = ("previous", "front", "left", "right")


class Corridor(gym.Env):
    """Reach position 4 within 8 commands. `front` is red, and gets brighter with each step forward."""

    action_names = ("None", "MoveForward", "MoveBackward")
    rules = "Walk along the corridor."

    def __init__(self):
        self.observation_space = spaces.Dict(
            {view: spaces.Box(0, 255, (16, 24, 3), np.uint8) for view in VIEWS}
        )
        self.action_space = spaces.MultiDiscrete([3, 3, 3])
        self.closed = False

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position = self.used = self.moves = self.bumps = 0
        return self._observe(), self._info()

    def step(self, action):
        for command in [command for command in action if command] or [0]:
            target = self.position + (0, 1, -1)[command]
            self.used += 1
            self.moves += command > 0
            self.bumps += target < 0
            self.position = max(target, 0)
            if self.position == 4 or self.used == 8:
                break
        won = self.position == 4
        return self._observe(), float(won), won, not won and self.used == 8, self._info()

    def close(self):
        self.closed = True

    def _observe(self):
        observation = {view: np.zeros((16, 24, 3), np.uint8) for view in VIEWS}
        observation["front"][..., 0] = 200 + 10 * self.position
        return observation

    def _info(self):
        won = self.position == 4
        return {
            "task": "corridor",
            "instruction": "Reach the far end.",
            "commands_used": self.used,
            "budget": 8,
            "success": won,
            "moves": self.moves,
            "imr": self.bumps / max(self.moves, 1),
            "score": 0.75 * won,
        }


gym.register("Corridor-v0", Corridor)
