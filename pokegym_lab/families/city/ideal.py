"""The agent `ideal`, which is the ceiling of the latent tasks."""

import json
from pathlib import Path
from typing import Any, cast

from pokegym_agents import Context, Episode, SetupError
from pokegym_agents.agent import Env, Info
from pokegym_env.city_game import finding_a_way
from pokegym_env.commands import COMMANDS_PER_ACTION, action_of
from pokegym_env.latent_env import LatentEnv
from pokegym_lab.families.reference_agents import PrivilegedAgent

_STATE = "state.json"


class Ideal(PrivilegedAgent):
    """Sees and walks perfectly, but must find a latent task's variant out by playing."""

    name = "ideal"
    refusal = "Only the latent tasks have an ideal learner. Use --env PokeGym-Latent-v0, or the agent oracle."

    def __init__(self, context: Context, env: Env) -> None:
        if not isinstance(env.unwrapped, LatentEnv):
            raise SetupError(self.refusal)
        self._source = env
        self._possible: dict[str, list[int]] = {}
        """The variants that its learning episodes have left, by task."""

    def begin(self, context: Context) -> None:
        self._env = cast(LatentEnv, self._source.unwrapped)
        self._task = self._env.task_id
        possible = self._possible.get(self._task, range(self._env.variant_count))
        self._observer = self._env.ideal_observer(possible, int(context.rng.integers(2**32)))

    def act(self, observation: Any, info: Info) -> Any:
        self._catch_up()
        with finding_a_way(self._task):
            return action_of(self._observer.commands(COMMANDS_PER_ACTION))

    def learn(self, episode: Episode) -> None:
        self._catch_up()
        self._possible[self._task] = left = sorted(self._observer.possible)
        del self._observer
        self.context.note(f"Variants that are still possible: {', '.join(map(str, left))}.")

    def save(self, folder: Path) -> None:
        state = {"format_version": 1, "possible": self._possible}
        (folder / _STATE).write_text(json.dumps(state) + "\n", encoding="utf-8")

    def load(self, folder: Path) -> None:
        self._possible = json.loads((folder / _STATE).read_bytes())["possible"]

    def _catch_up(self) -> None:
        """Show the observer the commands that were really played, which a wrapper may have changed."""
        self._observer.watch(entry.command for entry in self._env.trail()[1 + self._observer.commands_seen :])
