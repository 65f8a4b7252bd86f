"""Other people's environments, with only the words that a language agent needs."""

import gymnasium as gym

from pokegym_agents import Described


def lake():
    return Described(
        gym.make("FrozenLake-v1"),
        action_names=["Left", "Down", "Right", "Up"],
        rules="Cross a 4x4 lake from square 0 to square 15. Squares 5, 7, 11 and 12 are holes.",
        describe=lambda square: f"You are on square {square}.",
    )


def grid():
    from minigrid.wrappers import ImgObsWrapper, RGBImgPartialObsWrapper

    env = ImgObsWrapper(RGBImgPartialObsWrapper(gym.make("minigrid:MiniGrid-Empty-5x5-v0")))
    names = [action.name for action in env.unwrapped.actions]
    return Described(env, action_names=names, rules="Walk to the green square.")


gym.register("Lake-v0", lake)
gym.register("Grid-v0", grid)
