"""The input tokens of a decision of `zero-shot` in the city, and what one episode of each task costs.

The replies are scripted, so this measures requests and never a score. Tokens are the rule of thumb's, and
dollars are list prices with nothing read from a cache, except in one row. Every reply is taken to be as long
as the dry run takes it to be.

make benchmark
"""

import json
import os.path
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd

import pokegym_lab
from pokegym_agents import Context, Model, find_agent, play_episode
from pokegym_agents.models import Part, Reply, Request
from pokegym_agents.models.loading import as_sent
from pokegym_agents.models.pricing import estimate_tokens, price
from pokegym_agents.models.spec import ModelSpec
from pokegym_env.tasks import suite
from pokegym_lab.running.dry_run import ASSUMED_TOKENS, RandomModel

COUNTED = ModelSpec(name="openai:gpt-4o")
"""The model whose tokens are shown."""
CACHING = ModelSpec(name="anthropic:claude-opus-5")
"""A model that caches as few as 512 tokens, and so the system prompt."""
OTHERS = "openai:gpt-5.4", "google:gemini-3.5-flash", "anthropic:claude-sonnet-4-6"
MODELS = [COUNTED, *(ModelSpec(name=name) for name in OTHERS), CACHING]
VIEWS: list[tuple[dict[str, Any], dict[str, bool]]] = [
    ({}, {"default": False, "tiled": True}),
    ({"views": ["text"]}, {"text": False}),
]
"""The environment's options, and the views that they serve, each with its `tile`."""
SHORTEST_CACHED = 1024
"""The fewest tokens that OpenAI caches."""


class Player:
    """The dry run's random model, which plays the oracle's commands instead if it is to win."""

    def __init__(self, env: Any, wins: bool) -> None:
        self.requests: list[Request] = []
        self._random = RandomModel(COUNTED, ASSUMED_TOKENS, 1, lambda _, sent: self.requests.append(sent))
        self._game, self._wins = env.unwrapped, wins

    def complete(self, request: Request) -> Reply:
        reply = self._random.complete(request)
        if not self._wins:
            return reply
        actions = [self._game.action_names[each] for each in self._game.oracle_action() if each] or ["None"]
        return replace(reply, text=json.dumps(json.loads(reply.text) | {"actions": actions}))


def common_prefix(last: Sequence[Part], parts: Sequence[Part]) -> Iterator[Part]:
    for old, new in zip(last, parts, strict=False):
        if isinstance(old, str) and isinstance(new, str) and old != new:
            yield os.path.commonprefix([old, new])  # noqa: RUF071 (These are texts, not paths.)
        if not np.array_equal(old, new):
            return
        yield new


def sizes(requests: Sequence[Request], tile: bool) -> Iterator[dict[str, int]]:
    """Count each request of an episode. Its prefix is what it shares with the one before."""
    spec, last = COUNTED.model_copy(update={"tile": tile}), tuple[Part, ...]()
    for request in requests:
        parts = as_sent(request, spec).billed_parts
        yield {each.model: estimate_tokens(*parts, model=each.model) for each in MODELS} | {
            "text": estimate_tokens(*(part for part in parts if isinstance(part, str))),
            "prefix": estimate_tokens(*common_prefix(last, parts), model=COUNTED.model),
            "written": 0 if last else estimate_tokens(request.system),
            "read": estimate_tokens(request.system) if last else 0,
        }
        last = parts


def play_suite(options: dict[str, Any], views: dict[str, bool], wins: bool) -> dict[str, pd.DataFrame]:
    """Return a row for each decision, by view."""
    rows: dict[str, list[dict[str, int]]] = {view: [] for view in views}
    env = gym.make("PokeGym-v0", **options)
    for number, task in enumerate(suite("all")):
        player = Player(env, wins)
        agent = find_agent("zero-shot")(Context.for_env(env, seed=0, model=Model(player, seed=number)))
        play_episode(agent, env, seed=0, options={"task": task})
        for view, tile in views.items():
            rows[view] += sizes(player.requests, tile)
    return {view: pd.DataFrame(each) for view, each in rows.items()}


def cost(spec: ModelSpec, decisions: pd.DataFrame, **cache: int) -> float:
    """Price the mean call, since one call with all the tokens would have a long prompt's higher price."""
    each = price(spec, round(decisions[spec.model].mean()), ASSUMED_TOKENS, **cache)
    return len(decisions) * (np.nan if each is None else each)


def summary(decisions: pd.DataFrame) -> dict[str, str]:
    mean, count = decisions.mean(), len(decisions)
    cache = {"cache_write_tokens": round(mean["written"]), "cache_read_tokens": round(mean["read"])}
    dollars = {each.model: cost(each, decisions) for each in MODELS}
    dollars[f"{CACHING.model}, system cached"] = cost(CACHING, decisions, **cache)
    return {
        "decisions": f"{count:,}",
        "text tokens a decision": f"{mean['text']:,.0f}",
        "picture tokens a decision": f"{mean[COUNTED.model] - mean['text']:,.0f}",
        "unchanged prefix": f"{mean['prefix'] / mean[COUNTED.model]:.0%}",
        f"prefixes of {SHORTEST_CACHED:,} tokens": f"{(decisions['prefix'] >= SHORTEST_CACHED).mean():.1%}",
        "million tokens in": f"{decisions[COUNTED.model].sum() / 1e6:.1f}",
        "million tokens out": f"{count * ASSUMED_TOKENS / 1e6:.1f}",
    } | {model: f"${each:.2f}" for model, each in dollars.items()}


def dry_run(options: dict[str, Any], tile: bool) -> str:
    model = {"name": COUNTED.name, "tile": tile}
    row = pokegym_lab.dry_run(agents="zero-shot", model=model, env_options=options, episodes=0).iloc[0]
    return f"{row.calls:,} calls, {row.input_tokens / 1e6:.1f} million tokens in, ${row.cost_usd:.2f}"


def main() -> None:
    print(f"One episode of each of {len(suite('all'))} tasks, with replies of {ASSUMED_TOKENS} tokens.")
    print(f"Pictures are counted by the rule for {COUNTED.model}, but priced by each model's own.")
    for title, wins in {"The oracle's commands": True, "Random commands": False}.items():
        played = (each for options, views in VIEWS for each in play_suite(options, views, wins).items())
        print(f"\n{title}\n{pd.DataFrame({view: summary(rows) for view, rows in played})}", flush=True)
    print(f"\nThe dry run, for {COUNTED.model}")
    for options, views in VIEWS:
        for view, tile in views.items():
            print(f"{view}: {dry_run(options, tile)}", flush=True)


if __name__ == "__main__":
    main()
