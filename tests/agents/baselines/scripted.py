"""A game whose outcome the test dictates, and a model that is scripted for each kind of request."""

import itertools
import json
from collections.abc import Iterator
from typing import NamedTuple

import gymnasium as gym

from pokegym_agents import Context, Model, find_agent, play_episode
from pokegym_agents.models import Reply, Request, Usage

TASK = "Reach the far end."


class Track(gym.Env):
    """Lasts for `steps` commands, and then has the `score` that it was reset with. 1 is a success."""

    action_names = ("Wait", "Forward", "Back")
    rules = "Forward adds one to your square."
    observation_space = gym.spaces.Discrete(1000, start=-500)
    action_space = gym.spaces.Discrete(3)

    def describe(self, square):
        return f"You are on square {square}."

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.options = {"steps": 1, "score": 0, "task": TASK, "banned": None} | (options or {})
        self.square = self.used = 0
        return 0, self._info()

    def step(self, action):
        self.square += (0, 1, -1)[action]
        self.used += 1
        if self.used < self.options["steps"]:
            return self.square, 0, False, False, self._info()
        score = self.options["score"]
        return self.square, score, True, False, self._info() | {"score": score, "success": score == 1}

    def _info(self):
        mask = [name != self.options["banned"] for name in self.action_names]
        return {"instruction": self.options["task"], "action_mask": mask}


class Asked(NamedTuple):
    kind: str
    """The name of the reply's shape, or "Act" for the actor."""
    request: Request

    @property
    def text(self):
        return "\n".join(
            [self.request.system, *(part for part in self.request.parts if isinstance(part, str))]
        )

    @property
    def images(self):
        return [part for part in self.request.parts if not isinstance(part, str)]


class Script:
    """An answer is JSON, raw text, an iterator of answers, or a function from the request to an answer."""

    def __init__(self, answers):
        self.answers, self.asked = {"Act": act("Forward"), **answers}, []

    def complete(self, request):
        self.asked.append(asked := Asked(request.schema.get("title", "Act"), request))
        answer = self.answers[asked.kind]
        answer = next(answer) if isinstance(answer, Iterator) else answer
        answer = answer(asked) if callable(answer) else answer
        return Reply(answer if isinstance(answer, str) else json.dumps(answer), Usage(1, 100, 10, 0))


class Trial:
    """One agent, with its game and its script. Capitalised keywords are answers, and the rest settings."""

    def __init__(self, name, env=None, seed=0, **keywords):
        self.script = Script({key: value for key, value in keywords.items() if key[0].isupper()})
        self.answers, self.env = self.script.answers, env or Track()
        context = Context.for_env(self.env, seed=seed, model=Model(self.script, seed=seed))
        self.agent = find_agent(name)(context, **{k: v for k, v in keywords.items() if k[0].islower()})

    @property
    def state(self):
        return self.agent.state

    def play(self, score=0, *, phase="learn", **options):
        """Afterwards `asked` has the requests of this episode alone."""
        self.script.asked.clear()
        return play_episode(self.agent, self.env, phase=phase, options={"score": score, **options})

    def play_all(self, scores, **options):
        return [self.play(score, **options) for score in scores]

    def asked(self, kind=None):
        return [each for each in self.script.asked if kind in (None, each.kind)]

    def prompt(self, kind="Act"):
        """Of the episode's first request of that kind."""
        return self.asked(kind)[0].text

    @property
    def warnings(self):
        return " ".join(self.agent.context.log.warnings)


def act(*commands, **more):
    return {"reasoning": "On we go.", "actions": list(commands), **more}


def numbered(key, pattern, **more):
    """Answers that differ in a number, from 1."""
    return ({key: pattern.format(number), **more} for number in itertools.count(1))


def then(*answers):
    """The last one is repeated."""
    return itertools.chain(answers, itertools.repeat(answers[-1]))


def played(episode):
    return [Track.action_names[action] for action in episode.primitive_actions]


def refusals(episode):
    during = [reply for step in episode.steps for reply in step.invalid_replies]
    return [reply.reason for reply in [*during, *episode.invalid_replies]]
