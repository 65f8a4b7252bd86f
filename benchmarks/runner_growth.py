"""Time and memory from 1,000 episodes to 10,000, however they are divided into trials.

make benchmark
"""

import os
import subprocess
import sys
import tempfile
import time

SIZES = (1_000, 10_000)
TRIAL_LENGTHS = {"1 episode a trial": 1, "100 episodes a trial": 100, "2 long trials": None}


def pokegym(line: str, folder: str) -> int:
    """Run a command, and return its peak memory in MiB."""
    command = [sys.executable, "-m", "pokegym_lab", *line.split(), folder]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"This failed: {command}")
    return usage.ru_maxrss // 1024


def measure(episodes: int, length: int) -> tuple[float, int]:
    """Play half the trials, resume for the other half, and report from the files."""
    line, trials = f"run --agent random --env Othello6-v0 --episodes {length - 1}", episodes // length
    steps = f"{line} --trials {trials // 2} --out", f"{line} --trials {trials} --out", "report"
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        peak = max([pokegym(step, folder) for step in steps])
        return time.perf_counter() - start, peak


def main() -> None:
    measure(4, 2)  # Compiles, if this is the first run.
    print(f"4 episodes: {'{:.0f} s, {} MiB'.format(*measure(4, 2))}")
    for name, length in TRIAL_LENGTHS.items():
        figures = (measure(size, length or size // 2) for size in SIZES)
        print(
            name,
            *(f"{size:,}: {s:.0f} s, {mib} MiB" for size, (s, mib) in zip(SIZES, figures, strict=True)),
            sep="; ",
            flush=True,
        )


if __name__ == "__main__":
    main()
