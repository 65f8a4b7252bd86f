"""Start-up time, reset time and memory of one env at the default settings, and the command's start-up.

make benchmark
"""

import json
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

RUNS = 5
LARGEST = "interact-045"


def first_frame() -> None:
    import gymnasium as gym

    gym.make("pokegym_env:PokeGym-v0", task=LARGEST).reset(seed=0)
    print(time.time())


def every_task() -> None:
    """One env plays all the tasks, so that every cache fills."""
    import gymnasium as gym

    from pokegym_env.tasks import suite

    env = gym.make("pokegym_env:PokeGym-v0")
    times: dict[str, list[float]] = {"new town": [], "loaded town": []}
    for task in suite("all"):
        for seed, kind in enumerate(times):
            start = time.perf_counter()
            env.reset(seed=seed, options={"task": task})
            times[kind].append(1000 * (time.perf_counter() - start))
        for _ in range(3):
            env.step(env.unwrapped.oracle_action())  # type: ignore[attr-defined]
    print(json.dumps([times, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]))


def in_new_process(job: str) -> tuple[float, str]:
    """When the job was started, and what it printed."""
    start = time.time()
    output = subprocess.run(
        [sys.executable, __file__, job], check=True, stdout=subprocess.PIPE, text=True
    ).stdout
    return start, output


def help_seconds() -> float:
    start = time.perf_counter()
    subprocess.run([Path(sys.executable).with_name("pokegym"), "--help"], check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    in_new_process("every_task")  # compiles, if this is the first run
    seconds = statistics.median(
        float(end) - start for start, end in map(in_new_process, ["first_frame"] * RUNS)
    )
    times, megabytes = json.loads(in_new_process("every_task")[1])
    print(f"python start to first observation, largest town: {seconds:.2f} s (median of {RUNS})")
    print(f"pokegym --help: {statistics.median(help_seconds() for _ in range(RUNS)):.2f} s")
    for kind, values in times.items():
        print(f"reset, {kind}: median {statistics.median(values):.0f} ms, slowest {max(values):.0f} ms")
    print(f"peak memory over all 114 tasks: {megabytes:.0f} MiB")


if __name__ == "__main__":
    {"first_frame": first_frame, "every_task": every_task}[sys.argv[1]]() if sys.argv[1:] else main()
