"""Tasks of one move, in which one of four doors wins, and agents that do and do not find out which."""

import json

import gymnasium as gym

from pokegym_agents import Agent
from pokegym_lab.families import SUCCESS, Family, Metric, Task

TASKS = "abcdefghijkl"


class Doors(gym.Env):
    """It shows the task's number. The variant is the door that wins, and a loss names it."""

    observation_space, action_space = gym.spaces.Discrete(len(TASKS)), gym.spaces.Discrete(4)

    def __init__(self, task="a"):
        self.number = TASKS.index(task)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.door = (options or {}).get("variant", 0)
        return self.number, {}

    def step(self, action):
        wins = bool(action == self.door)
        return self.number, float(wins), True, False, {"success": wins, "misses": 1 - wins, "door": self.door}


class DoorsFamily(Family):
    tasks = tuple(Task(name, "door", 1, variants=4) for name in TASKS)
    metrics = SUCCESS, Metric("misses", "Misses", "Wrong doors.", bounds=(0, 1), higher_is_better=False)

    def decoy(self, env):
        return env

    def reference_rates(self, task, episodes):
        return 0.25, 1 if episodes else 0.25


class Learner(Agent):
    """Remembers the right door of as many tasks as it has `room` for."""

    def __init__(self, context, room=100):
        self.known, self.room = {}, room

    def act(self, observation, info):
        return self.known.get(str(observation), int(self.context.rng.integers(4)))

    def learn(self, episode):
        self.known[str(episode.final_observation)] = episode.metrics["door"]
        self.known = dict(list(self.known.items())[-self.room :])

    def save(self, folder):
        (folder / "known.json").write_text(json.dumps(self.known))

    def load(self, folder):
        self.known = json.loads((folder / "known.json").read_text())


gym.register("Doors-v0", Doors, disable_env_checker=True)
DOORS = f"{__name__}:Doors-v0"
