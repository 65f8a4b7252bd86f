"""Agents whose every move depends on all that they have learned and drawn, so that any loss shows."""

import json
import random
import time

from pokegym_agents import Agent


class Forgetful(Agent):
    """Has no `save` or `load`. `pause` gives a kill time to land in each of its methods."""

    def __init__(self, context, pause=0):
        self.lessons, self.pause, self.first_space = [], pause, context.action_space

    def act(self, observation, info):
        dice = self.context.rng.random(), random.random(), self.first_space.sample()
        reply = self.context.model.ask([f"{self.lessons} {dice}", observation["front"]])
        self.context.note(reply.text)
        return [1 + sum(reply.text.encode()) % 2, 0, 0]

    def learn(self, episode):
        notes = " ".join(step.note for step in episode.steps)
        time.sleep(self.pause)
        self.lessons.append(self.context.model.ask(notes, role="evolver").text[15:25])
        time.sleep(self.pause)


class Careful(Forgetful):
    """Saves in two files, so that half a checkpoint is possible."""

    def save(self, folder):
        (folder / "older.json").write_text(json.dumps(self.lessons[:-1]))
        time.sleep(self.pause)
        (folder / "latest.json").write_text(json.dumps(self.lessons[-1:]))

    def load(self, folder):
        time.sleep(self.pause)
        older, latest = (json.loads((folder / f"{name}.json").read_text()) for name in ("older", "latest"))
        self.lessons = older + latest
        self.context.rng.random()  # As building a network to load weights into does.
