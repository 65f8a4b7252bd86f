"""What the metered endpoint adds to a text call, against a scripted server on loopback that replies at once.

One agent makes the same call in three ways, in turn: with the `openai` SDK straight to the server, with
`context.model.ask`, and with the SDK through the endpoint. The last two are under a cap, and are recorded.

make benchmark
"""

import multiprocessing
import statistics
import tempfile
import time
from collections.abc import Callable
from typing import Any

import openai
import runner_workers

import pokegym_lab
from pokegym_agents import Context

CALLS = 500
PROMPT = "The quick brown fox jumps over the lazy dog. " * 130
"""About 1,500 tokens, as in a turn of the city's text view."""
DIRECT, ASK, ENDPOINT = (
    "the SDK, straight to the server",
    "context.model.ask",
    "the SDK, through the endpoint",
)


def ways_to_call(context: Context, url: str) -> dict[str, Callable[[str], object]]:
    def through(base_url: str, api_key: str) -> Callable[[str], object]:
        completions = openai.OpenAI(base_url=base_url, api_key=api_key).chat.completions
        return lambda text: completions.create(model="gpt-4o", messages=[{"role": "user", "content": text}])

    assert context.model
    return {DIRECT: through(url, "none"), ASK: context.model.ask, ENDPOINT: through(*context.endpoint)}


def measure(url: str) -> dict[str, list[float]]:
    milliseconds: dict[str, list[float]] = {}

    def act(observation: Any, info: Any, context: Context) -> int:
        # The preflight plays the first step too, after which its replies would be found among the records.
        ways = ways_to_call(context, url) if observation.any() else {}
        for number in range(CALLS):
            for name, call in ways.items():
                start = time.perf_counter()
                call(f"{PROMPT}{number}")
                milliseconds.setdefault(name, []).append(1000 * (time.perf_counter() - start))
        return 0

    with tempfile.TemporaryDirectory() as out:
        game = {"env": "FourInARow-v0", "env_options": {"max_episode_steps": 2}, "episodes": 0}
        pokegym_lab.run(agents=act, model="openai:gpt-4o", base_url=url, max_cost=1000, out=out, **game)
    return milliseconds


def spread(values: list[float]) -> str:
    low, *_, high = statistics.quantiles(values, n=20)
    return f"{statistics.median(values):.1f} ms ({low:.1f} to {high:.1f})"


def main() -> None:
    runner_workers.LATENCY = 0
    with runner_workers.Server(("127.0.0.1", 0), runner_workers.Handler) as server:
        # In a process of its own, so that it does not wait for this one's interpreter.
        process = multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True)
        process.start()
        times = measure(f"http://127.0.0.1:{server.server_port}")
        process.kill()
    for name, own in times.items():
        print(f"{name}: {spread(own)}")
    for peer in (DIRECT, ASK):
        added = [ours - theirs for ours, theirs in zip(times[ENDPOINT], times[peer], strict=True)]
        ratio = statistics.median(times[ENDPOINT]) / statistics.median(times[peer])
        print(f"Over {peer}, the endpoint adds {spread(added)}, and takes {ratio:.1f} times as long.")


if __name__ == "__main__":
    main()
