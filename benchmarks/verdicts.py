"""How often the verdicts are wrong, and how often they find a real gain, in simulated experiments.

    python benchmarks/verdicts.py [EXPERIMENTS]

The outcomes are drawn here, and judged by the code that judges a run. Tasks differ in their difficulty and in
how much is learned on them. A trial's episodes are correlated, up to being all won or all lost. Agents are
drawn independently within a task, so pairing them by seed gains nothing.
"""

import sys
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import binomtest

from pokegym_env.tasks.catalog import LATENT
from pokegym_lab.analysis.controls import CONTROLS, Role
from pokegym_lab.analysis.evidence import Evidence
from pokegym_lab.analysis.verdicts import Verdict, judge
from pokegym_lab.families import Family
from pokegym_lab.families.city.latent import Latent

Chances = NDArray[np.float64]
_TASK_CORRELATION = 0.15


class Design(NamedTuple):
    """The size of an experiment, and the success rate of an agent with no experience."""

    name: str
    tasks: int
    trials: int
    eval_episodes: int
    base: float


class Scenario(NamedTuple):
    """What the agents of an experiment really do.

    Attributes:
        gain: What the learner gains from its real experience.
        timer: What the learner and its placebo both gain from any experience.
        correlation: That of two episodes in one trial.
        learners: How many such agents share the run.
    """

    name: str
    gain: float = 0
    timer: float = 0
    correlation: float = 0.5
    learners: int = 1


_DEFAULTS = Latent.verdict_sizes.trials, Latent.verdict_sizes.eval_episodes
LATENT_ALL = Design("latent all", len(LATENT.suite("all")), *_DEFAULTS, base=0.18)
DESIGNS = [
    LATENT_ALL,
    Design("latent smoke", len(LATENT.suite("smoke")), *_DEFAULTS, base=0.18),
    Design("board, 20 trials", 1, 20, 20, base=0.05),
    Design("board, 4 trials", 1, 4, 20, base=0.05),
]
SCENARIOS = [
    Scenario("no learning"),
    Scenario("no learning, all-or-nothing trials", correlation=1),
    Scenario("timer", timer=0.35),
    Scenario("timer, all-or-nothing trials", timer=0.35, correlation=1),
    Scenario("five timers in one run", timer=0.35, learners=5),
    Scenario("gain of 5", gain=0.05),
    Scenario("gain of 20", gain=0.2),
    Scenario("gain of 20, all-or-nothing trials", gain=0.2, correlation=1),
]


def around(means: Chances, correlation: float, rng: np.random.Generator) -> Chances:
    """Draw chances with these means, under which two outcomes have this correlation."""
    if correlation == 1:
        return (rng.random(means.shape) < means).astype(float)
    means, weight = means.clip(1e-9, 1 - 1e-9), 1 / correlation - 1
    return rng.beta(means * weight, (1 - means) * weight)


def task_chances(design: Design, scenario: Scenario, rng: np.random.Generator) -> list[Chances]:
    """Return each task's chance for the learner, and for each of its `CONTROLS`."""

    def by_task(mean: float) -> Chances:
        return around(np.full(design.tasks, mean), _TASK_CORRELATION, rng)

    fresh = by_task(design.base) if design.tasks > 1 else np.array([design.base])
    shares = [each / (1 - design.base) for each in (scenario.timer, scenario.gain)]
    timer, gain = (by_task(share) if design.tasks > 1 and share else share for share in shares)
    placebo = fresh + timer * (1 - fresh)
    return [placebo + gain * (1 - placebo), fresh, placebo]


def final_evaluation(
    agent: str, chances: Chances, design: Design, scenario: Scenario, seed: int
) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    by_trial = around(np.repeat(chances, design.trials), scenario.correlation, rng)
    task, trial, _ = np.indices((design.tasks, design.trials, design.eval_episodes)).reshape(3, -1)
    wins = rng.random(len(task)) < np.repeat(by_trial, design.eval_episodes)
    names = task.astype(str)
    columns = {"agent": agent, "task": names, "played": names, "trial": trial, "success": wins.astype(int)}
    unused = dict.fromkeys(["cost_usd", "input_tokens", "output_tokens", "steps"], 0)
    return pd.DataFrame(columns | unused).assign(
        phase="eval", learned_from=10, failure="", learning_failure=""
    )


def experiment(design: Design, scenario: Scenario, seed: int) -> Iterator[tuple[Verdict, float]]:
    """Yield each learner's verdict, and its true gain over the stronger control on these tasks."""
    rng, roles, tables, truths = np.random.default_rng(seed), {}, [], {}
    for learner in map(str, range(scenario.learners)):
        twins = {kind: f"{learner},{kind}" for kind in CONTROLS}
        roles |= {learner: Role(True, twins)} | {
            each: Role(is_control=True, control_of=learner) for each in twins.values()
        }
        own, *others = chances = task_chances(design, scenario, rng)
        truths[learner] = float(min(np.mean(own - other) for other in others))
        for agent, each in zip([learner, *twins.values()], chances, strict=True):
            tables.append(final_evaluation(agent, each, design, scenario, int(rng.integers(2**63))))
    verdicts = judge([Evidence(Family("", {}, {}), pd.concat(tables, ignore_index=True), roles)])
    return ((each, truths[each.agent]) for each in verdicts if each.agent in truths)


def rates(design: Design, scenario: Scenario, experiments: int) -> dict[str, float]:
    """Return the share of experiments with any `learned`, any `no_gain`, and every interval right."""
    rows = [
        {
            "learned": any(verdict.verdict == "learned" for verdict, _ in found),
            "no_gain": any(verdict.verdict == "no_gain" for verdict, _ in found),
            "covered": all(verdict.low <= truth <= verdict.high for verdict, truth in found),
        }
        for found in (list(experiment(design, scenario, seed)) for seed in range(experiments))
    ]
    return {str(name): float(share) for name, share in pd.DataFrame(rows).mean().items()}


def main(experiments: int = 500) -> None:
    print(f"Percent of {experiments} experiments, with 95% intervals.")
    for design in DESIGNS:
        print(f"\n{design.name:36}{'learned':>20}{'no_gain':>20}{'covered':>20}")
        for scenario in SCENARIOS:
            cells = []
            for share in rates(design, scenario, experiments).values():
                low, high = binomtest(round(share * experiments), experiments).proportion_ci()
                cells.append(f"{100 * share:.1f} [{100 * low:.1f}, {100 * high:.1f}]".rjust(20))
            print(f"  {scenario.name:34}{''.join(cells)}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
