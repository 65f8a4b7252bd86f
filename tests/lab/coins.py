"""Games that are won or lost at the agent's choice, for tests of how results are counted."""

import gymnasium as gym


class Coin(gym.Env):
    """It shows a number from 0 to 99. Action 1 wins."""

    observation_space, action_space = gym.spaces.Discrete(100), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return int(self.np_random.integers(100)), {}

    def step(self, action):
        assert action in (0, 1), "No such action."
        return 0, float(action), True, False, {"success": bool(action)}


class Broken(Coin):
    def reset(self, *, seed=None, options=None):
        raise OSError("The simulator is down.")


class Ledge(gym.Env):
    """It shows how far the player has walked. Action 0 falls, and ten moves of action 1 win."""

    observation_space, action_space = gym.spaces.Discrete(11), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.walked = 0
        return 0, {}

    def step(self, action):
        self.walked += int(action)
        wins = self.walked == 10
        return self.walked, float(wins), wins or not action, False, {"success": wins}


gym.register("Ledge-v0", Ledge, disable_env_checker=True)
gym.register("Coin-v0", Coin, disable_env_checker=True)
gym.register("BrokenCoin-v0", Broken, disable_env_checker=True)
COIN, LEDGE = f"{__name__}:Coin-v0", f"{__name__}:Ledge-v0"
