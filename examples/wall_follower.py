"""An agent in one file. Run it with:

pokegym run --agent examples/wall_follower.py:WallFollower --suite smoke --episodes 4 --out runs/mine
"""

import json

import numpy as np

from pokegym_agents import Agent


class WallFollower(Agent):
    """Walks until the picture barely changes, then turns. It learns which way of turning scores better."""

    def __init__(self, context):
        self.scores = {"RotateLeft": [], "RotateRight": []}

    def begin(self, context):
        untried = [turn for turn, scores in self.scores.items() if not scores]
        self.turn = untried[0] if untried else max(self.scores, key=lambda turn: np.mean(self.scores[turn]))

    def act(self, observation, info):
        change = np.abs(observation["front"].astype(int) - observation["previous"]).mean()
        blocked = info["commands_used"] > 0 and change < 8
        commands = ["PressA", self.turn, self.turn] if blocked else ["MoveForward", "None", "None"]
        return [self.context.action_names.index(command) for command in commands]

    def learn(self, episode):
        self.scores[self.turn].append(episode.score)
        self.context.note(f"{self.turn} scored {episode.score:.2f}")

    def save(self, folder):
        (folder / "scores.json").write_text(json.dumps(self.scores))

    def load(self, folder):
        self.scores = json.loads((folder / "scores.json").read_text())
