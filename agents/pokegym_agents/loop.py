"""The episode loop, through which every agent plays every environment."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pokegym_agents.agent import Agent, Env, LogEntry, Phase
from pokegym_agents.agent_env import AgentEnv, Recorder
from pokegym_agents.configuration.vision import pipelines_in
from pokegym_agents.episode import Episode, Step


def play_episode(
    agent: Agent,
    env: Env,
    *,
    seed: int | None = None,
    options: dict[str, Any] | None = None,
    phase: Phase = "learn",
    keep_observations: bool = True,
    on_step: Callable[[Step], None] | None = None,
) -> Episode:
    """Reset `env`, let `agent` play to the end and, in the "learn" phase, let it learn.

    Args:
        seed, options: Passed to `env.reset`. The agent sees neither.
        phase: "learn" calls `agent.learn` with the finished episode; "eval" does not.
        keep_observations: False leaves `Step.observation` empty. A full-length episode of the city
            at its default size otherwise holds about 640 MB of frames.
        on_step: Called with each step as soon as it has been played.
    """
    if phase not in ("learn", "eval"):
        raise ValueError(f"phase must be 'learn' or 'eval', not {phase!r}.")
    rollout = Rollout(agent, env, Recorder(env, seed, options))
    rollout.begin(phase)
    rollout.play(keep=(lambda observation: observation) if keep_observations else None, on_step=on_step)
    if phase == "learn":
        agent.learn(rollout.episode())
    return rollout.finish()


class Rollout:
    """One episode of an agent, which can still be read after the agent has raised an exception in it."""

    def __init__(self, agent: Agent, env: Env, recorder: Recorder) -> None:
        self._agent, self._env, self._recorder = agent, env, recorder
        self._context = agent.context
        self._steps: list[Step] = []
        self._last_seen: Any = None
        self.vision: tuple[Mapping[str, Any], ...] = ()
        self._preparation = LogEntry()

    def begin(self, phase: Phase) -> None:
        """Let the agent put on its wrappers and get ready."""
        agent = self._agent
        agent.context = replace(agent.context, phase=phase, instruction="").within(self._env)
        wrapped = self._wrapped = agent.wrap(AgentEnv(agent.context, self._recorder))
        _, info = self._start = wrapped.reset()
        agent.context = replace(agent.context, instruction=info.get("instruction", "")).within(wrapped)
        self._context, self.vision = agent.context, pipelines_in(wrapped)
        agent.begin(self._context)
        self._preparation = self._context.log.collect()

    def play(self, *, keep: Callable[[Any], Any] | None, on_step: Callable[[Step], None] | None) -> None:
        """Let the agent play to the end, without learning.

        `keep` turns an observation into what its step holds. With None, no observation is kept.
        """
        agent, recorder, wrapped = self._agent, self._recorder, self._wrapped
        (observation, info), done = self._start, recorder.done
        while not done:
            action = agent.act(observation, info)
            seen = keep(observation) if keep else None
            played = len(recorder.actions)
            observation, _, terminated, truncated, info = wrapped.step(action)
            done = recorder.done or terminated or truncated
            rewards = recorder.rewards[played:]
            if not (rewards or done):
                raise RuntimeError(
                    f"The agent's wrappers played nothing for {action!r}; every action must cost time."
                )
            entry = self._context.log.collect()
            self._steps.append(Step(seen, copy.deepcopy(action), sum(rewards), *entry, len(rewards)))
            if on_step:
                on_step(self._steps[-1])
        self._last_seen = observation if keep else None

    @property
    def decisions(self) -> int:
        return len(self._steps)

    def episode(self) -> Episode:
        """Return what has been played so far."""
        episode = conclude(self._steps, self._last_seen, self._recorder)
        return replace(episode, action_names=self._context.action_names, vision=self.vision)

    def finish(self) -> Episode:
        """Return the episode, with what the agent noted before it and since its last step."""
        before, after = self._preparation, self._context.log.collect()
        lesson = "\n".join(filter(None, [before.note, after.note]))
        refused = before.invalid_replies + after.invalid_replies
        return replace(self.episode(), lesson=lesson, invalid_replies=refused)


def conclude(steps: Sequence[Step], final_observation: Any, recorder: Recorder) -> Episode:
    """Build an episode from its steps, with the outcome that the recorder's latest `info` reports."""
    info = {
        key: value.item() if isinstance(value, np.generic) else value
        for key, value in recorder.outcome_info().items()
    }
    success = info.pop("success", None)
    score = info.pop("score", sum(recorder.rewards))
    return Episode(
        steps=tuple(steps),
        primitive_actions=tuple(recorder.actions),
        success=None if success is None else bool(success),
        score=float(score),
        metrics={key: value for key, value in info.items() if isinstance(value, int | float)},
        final_observation=final_observation,
        ending=ending if isinstance(ending := info.get("ending"), str) else "",
    )
