"""An environment as prompts and replies, for code that trains or samples a language model itself."""

import copy
import functools
import json
import string
from typing import Any, Literal, SupportsFloat, get_args

import gymnasium as gym
import numpy as np

from pokegym_agents.agent import Context, Env
from pokegym_agents.errors import SetupError
from pokegym_agents.language.adapter import Adapter, show
from pokegym_agents.language.parsing import parse
from pokegym_agents.language.prompter import RETRY, SYSTEM, Decision, Prompter
from pokegym_agents.models import Part, Reply, Usage

IMAGE = "<image>"
"""Stands in a prompt for each of `info["images"]`, in order."""

Rules = Literal["every", "first", "info"]


class AnyText(gym.Space[str]):
    """Every string. Gymnasium's `Text` holds only those of a fixed alphabet and length."""

    def sample(self, mask: None = None, probability: None = None) -> str:
        return "".join(self.np_random.choice(list(string.ascii_lowercase), 8))

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AnyText)

    def __repr__(self) -> str:
        return "AnyText()"


class TextEnv(gym.Wrapper[str, str, Any, Any], gym.utils.RecordConstructorArgs):
    """Gives the zero-shot agent's prompts as observations, and plays a model's replies by that agent's rules.

    A reply that cannot be played leaves the game as it is, and the prompt comes again with the reason.
    After the last attempt at a turn, the fallback is played.

    Args:
        rules_in: Which observations begin with the system prompt: "every" one, the "first" of an episode,
            or none, so that it is only in "info".
        invalid_reward: Added to the reward for each reply that cannot be played.
        prompt, strategy, history, attempts: As for `Actor`.

    `info` gains `system`, `images`, `invalid_reply` with any reason, and `fallback`.
    """

    def __init__(
        self,
        env: Env,
        *,
        rules_in: Rules = "every",
        invalid_reward: float = 0.0,
        prompt: str = SYSTEM,
        strategy: str = "",
        history: int = 5,
        attempts: int = 2,
    ) -> None:
        if rules_in not in get_args(Rules):
            raise SetupError(f"rules_in must be one of {get_args(Rules)}, not {rules_in!r:.40}.")
        if attempts < 1 or history < 0:
            raise SetupError(
                f"attempts must be 1 or more and history 0 or more, not {attempts} and {history}."
            )
        self._wording: dict[str, Any] = {"prompt": prompt, "strategy": strategy, "history": history}
        gym.utils.RecordConstructorArgs.__init__(
            self, rules_in=rules_in, invalid_reward=invalid_reward, attempts=attempts, **self._wording
        )
        gym.Wrapper.__init__(self, env)
        self._rules_in, self._invalid_reward, self._attempts = rules_in, invalid_reward, attempts
        self.observation_space, self.action_space = AnyText(), AnyText()
        self._begin(seed=None)  # So that a game which cannot be put into words is refused now.
        self._is_playing, self._refused = False, 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        self._observation, self._info = self.env.reset(seed=seed, options=options)
        self._begin(self._context.rng if seed is None else seed)
        self._is_playing, self._refused = True, 0
        return self._ask(is_first=True)

    def step(self, action: str) -> tuple[str, SupportsFloat, bool, bool, dict[str, Any]]:
        self._check_playing()
        if not isinstance(action, str):
            raise TypeError(f"An action is the model's reply as a string, not a {type(action).__name__}.")
        decision, reason = self._read(action)
        self._refused += bool(reason)
        penalty = self._invalid_reward if reason else 0.0
        if reason and self._refused < self._attempts:
            prompt, info = self._ask(RETRY.substitute(reason=reason))
            return prompt, penalty, False, False, info | {"invalid_reply": reason}
        played, self._refused = self._prompter.play(decision, self._info), 0
        self._observation, reward, terminated, truncated, self._info = self.env.step(played)
        self._is_playing = not (terminated or truncated)
        prompt, info = (
            self._ask() if self._is_playing else self._as_text(show(self._observation, self._context))
        )
        info |= {"invalid_reply": reason, "fallback": bool(reason)}
        return prompt, float(reward) + penalty, terminated, truncated, info

    def sample_random_action(self) -> str:
        """Return a reply that plays one legal command at random."""
        self._check_playing()
        legal = Adapter(self._context).legal_names(self._info)
        return json.dumps({"actions": [legal[self._context.rng.integers(len(legal))]]})

    def _check_playing(self) -> None:
        if not self._is_playing:
            raise gym.error.ResetNeeded("No episode is under way. Call reset.")

    def _begin(self, seed: int | np.random.Generator | None) -> None:
        self._context = Context.for_env(self.env, seed=seed)
        self._prompter = Prompter(self._context, **self._wording)

    def _read(self, reply: str) -> tuple[Decision | None, str]:
        """Return the decision in a reply, or else the reason that there is none."""
        check = functools.partial(self._prompter.check, info=self._info)
        try:
            return parse(Reply(reply, Usage()), Decision, check), ""
        except ValueError as error:
            return None, str(error)

    def _ask(self, postscript: str = "", *, is_first: bool = False) -> tuple[str, dict[str, Any]]:
        prompt, info = self._as_text([*self._prompter.turn_prompt(self._observation, self._info), postscript])
        has_rules = self._rules_in == "every" or (self._rules_in == "first" and is_first)
        return f"{info['system']}\n\n{prompt}" if has_rules else prompt, info

    def _as_text(self, parts: list[Part]) -> tuple[str, dict[str, Any]]:
        # A model's own words come back in its history, and must not promise an image that is not there.
        text = "".join(part.replace(IMAGE, "image") if isinstance(part, str) else IMAGE for part in parts)
        added = {
            "system": self._prompter.system_prompt(self._info),
            "images": tuple(part.copy() for part in parts if not isinstance(part, str)),
        }
        return text, copy.deepcopy(self._info) | added | {"invalid_reply": "", "fallback": False}
