"""The one episode loop."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from pokegym_agents.agent import Agent, Env, Phase
from pokegym_agents.configuration.vision import pipelines_in
from pokegym_agents.episode import Episode, Step
from pokegym_agents.facade import Facade, Recorder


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
    recorder = Recorder(env, seed, options)
    agent.context = replace(agent.context, phase=phase, instruction="").within(env)
    wrapped = agent.wrap(Facade(agent.context, recorder))
    observation, info = wrapped.reset()
    context = agent.context = replace(agent.context, instruction=info.get("instruction", "")).within(wrapped)
    agent.begin(context)
    preparation, refused_before, _ = context.notebook.collect()

    steps = []
    done = recorder.done
    while not done:
        action = agent.act(observation, info)
        seen = observation if keep_observations else None
        played = len(recorder.actions)
        observation, _, terminated, truncated, info = wrapped.step(action)
        done = recorder.done or terminated or truncated
        if len(recorder.actions) == played and not done:
            raise RuntimeError(
                f"The agent's wrappers played nothing for {action!r}; every action must cost time."
            )
        rewards = recorder.rewards[played:]
        steps.append(
            Step(seen, copy.deepcopy(action), sum(rewards), *context.notebook.collect(), len(rewards))
        )
        if on_step:
            on_step(steps[-1])

    episode = _conclude(steps, observation if keep_observations else None, recorder)
    episode = replace(episode, action_names=context.action_names, vision=pipelines_in(wrapped))
    if phase == "learn":
        agent.learn(episode)
    conclusion, refused_after, _ = context.notebook.collect()
    lesson = "\n".join(filter(None, [preparation, conclusion]))
    return replace(episode, lesson=lesson, invalid_replies=refused_before + refused_after)


def _conclude(steps: list[Step], final_observation: Any, recorder: Recorder) -> Episode:
    info = {
        key: value.item() if isinstance(value, np.generic) else value for key, value in recorder.info.items()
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
    )
