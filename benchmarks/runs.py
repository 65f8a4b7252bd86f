"""The time of a one-episode run with its report, against a release, and the memory of a learner's worker.

make benchmark
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from timing import Ratio

from pokegym_agents import Agent, Episode

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "4ad37b8"
ROUNDS = 7
ONE_EPISODE = "--agent", "random", "--task", "nav-001", "--episodes", "1"
LONGEST, STEPS = "interact-045", 360


class Seconds(NamedTuple):
    """How long a command took, by the clock and in processor time."""

    clock: float
    processor: float


class Ignorer(Agent):
    """Turns once a step, so that its episode has a step for each command of the budget. It reads no frame."""

    def act(self, observation: Any, info: Any) -> Any:
        return np.array([self.context.action_names.index("RotateLeft"), 0, 0])

    def learn(self, episode: Episode) -> None:
        assert len(episode.steps) == STEPS

    def save(self, folder: Path) -> None:
        # getrusage would count the process that this one was started from.
        status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
        (folder / "peak.txt").write_text(status["VmHWM"].split()[0])


class Reader(Ignorer):
    """Looks at every view of every step, one step at a time."""

    def learn(self, episode: Episode) -> None:
        super().learn(episode)
        assert all(view.max() for step in episode.steps for view in step.observation.values())


def run(source: Path, out: Path, *options: str) -> Seconds:
    """Time `pokegym run` from a copy of the source."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [source, source / "agents"]))}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    command = [sys.executable, "-m", "pokegym_lab", "run", *options, "--out", str(out)]
    clock, processor = time.perf_counter(), processor_seconds()
    done = subprocess.run(command, cwd=source, env=environment, capture_output=True, text=True)
    if done.returncode or not (out / "report.html").is_file():
        sys.exit(f"The run from {source} failed.\n{done.stderr}")
    return Seconds(time.perf_counter() - clock, processor_seconds() - processor)


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def one_episode_seconds(rounds: int = ROUNDS) -> list[tuple[Seconds, Seconds]]:
    """Return each round's time for this source and for the release, which take turns after a warm-up."""
    with tempfile.TemporaryDirectory() as folder:
        release = Path(folder, "release")
        release.mkdir()
        archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, check=True, stdout=subprocess.PIPE)
        subprocess.run(["tar", "-x"], cwd=release, input=archive.stdout, check=True)
        times = [
            (
                run(ROOT, Path(folder, f"ours-{number}"), *ONE_EPISODE),
                run(release, Path(folder, f"release-{number}"), *ONE_EPISODE),
            )
            for number in range(rounds + 1)
        ]
    return times[1:]


def one_episode_against_release() -> Ratio:
    times = one_episode_seconds()
    ours, theirs = np.array(times).transpose(1, 2, 0)
    print(f"One episode: {np.median(ours[0]):.2f} s, and {np.median(theirs[0]):.2f} s at {RELEASE}")
    return Ratio.of(ours[0] / theirs[0], f"by processor time {np.median(ours[1] / theirs[1]):.2f}")


def learner_megabytes(*, reads_frames: bool, workers: int = 2) -> float:
    """Return the peak resident memory, in MB, of the process that plays a learner's full-length episodes.

    With one worker, that is the command's own process.
    """
    agent = f"{Path(__file__).resolve()}:{'Reader' if reads_frames else 'Ignorer'}"
    with tempfile.TemporaryDirectory() as folder:
        run(ROOT, Path(folder, "warm-up"), *ONE_EPISODE)  # Compiling takes more memory than playing.
        out = Path(folder, "out")
        run(ROOT, out, "--agent", agent, "--task", LONGEST, "--episodes", "2", "--workers", str(workers))
        return max(int(path.read_text()) for path in out.rglob("peak.txt")) * 1024 / 1e6
