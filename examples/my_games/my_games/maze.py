"""A Gymnasium environment with tasks, and a family that adds a metric, a failure label and pictures."""

import gymnasium as gym
import numpy as np

from pokegym_lab.families import SUCCESS, Family, Metric, Task, Tracer

MAPS = {
    "room-1": ("S..", "...", "..G"),
    "room-2": ("G...", "....", "...S"),
    "bend-1": ("S#G", ".#.", "..."),
    "bend-2": ("S...", "###.", "G..."),
}
MOVES = {"Up": (-1, 0), "Down": (1, 0), "Left": (0, -1), "Right": (0, 1)}
BUDGET = 30
COLOURS = {"#": (70, 76, 90), ".": (235, 235, 228), "S": (235, 235, 228), "G": (40, 150, 90)}


class Maze(gym.Env):
    """Walk from S to G. The observation is the number of the player's cell."""

    action_names = tuple(MOVES)

    def __init__(self, task="room-1"):
        self.cells = np.array([list(row) for row in MAPS[task]])
        self.observation_space = gym.spaces.Discrete(self.cells.size)
        self.action_space = gym.spaces.Discrete(len(MOVES))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at, self.bumps = tuple(np.argwhere(self.cells == "S")[0]), 0
        return self._observe(), {"success": False, "bumps": 0}

    def step(self, action):
        row, column = np.add(self.at, MOVES[self.action_names[action]])
        if np.pad(self.cells, 1, constant_values="#")[row + 1, column + 1] == "#":
            self.bumps += 1
        else:
            self.at = row, column
        success = bool(self.cells[self.at] == "G")
        return self._observe(), float(success), success, False, {"success": success, "bumps": self.bumps}

    def _observe(self):
        return int(np.ravel_multi_index(self.at, self.cells.shape))


class PathTracer(Tracer):
    """Stores the cell that the player is in after each step."""

    def reset(self, **keywords):
        self.path = []
        return super().reset(**keywords)

    def step(self, action):
        transition = super().step(action)
        self.path.append(transition[0])
        return transition

    def traces(self, episode):
        return {"trace": self.path}


BUMPS = Metric(
    "bumps", "Bumps", "Steps into a wall.", bounds=(0, BUDGET), higher_is_better=False, format=".1f"
)


class MazeFamily(Family):
    tasks = [Task(name, category=name.partition("-")[0], budget=BUDGET) for name in MAPS]
    suites = {"smoke": ["room-1", "bend-1"]}
    categories = {"room": "Open rooms", "bend": "Bends"}
    metrics = SUCCESS, BUMPS
    failure_labels = {"stuck": "Three steps in a row ended in one cell."}
    losing_score = 0

    def tracer(self, env):
        return PathTracer(env)

    def find_labels(self, episode):
        path = episode.trace
        stuck = [step for step in range(2, len(path)) if len(set(path[step - 2 : step + 1])) == 1]
        return {"stuck": stuck}

    def draw(self, observation):
        picture = np.array([[COLOURS[cell] for cell in row] for row in MAPS[self.options["task"]]], np.uint8)
        picture.reshape(-1, 3)[observation] = 240, 138, 29
        return {"map": picture.repeat(64, axis=0).repeat(64, axis=1)}


gym.register("Maze-v0", entry_point=Maze, max_episode_steps=BUDGET)
