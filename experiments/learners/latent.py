"""The latent tasks' table and figure: python experiments/learners/latent.py runs/latent

It plays whatever that folder lacks of latent.toml, prints the tables, and writes learners.png there.
"""

import sys
from pathlib import Path

import pandas as pd
from means import by_trial, mean_of, of_agent, series, written

import pokegym_lab
from pokegym_agents.report import Chart, Series
from pokegym_lab.analysis.statistics import estimate
from pokegym_lab.reporting.render.draw_figures import draw_figure
from pokegym_lab.reporting.render.styles import Style

KINDS = ("fact", "chain", "rule", "map")
LEARNERS = {"episodic": "#0072b2", "g-evomac": "#d55e00"}
CONTROLS = {"learn=false": "x", "placebo=true": "+"}
RIVALS = ("zero-shot", "fixed vary", "best-of-n", "g-evomac,selector=random")
STYLES = {
    **{learner: Style(learner, colour) for learner, colour in LEARNERS.items()},
    **{
        f"{learner},{control}": Style(f"{learner},{control}", colour, marker, "none")
        for learner, colour in LEARNERS.items()
        for control, marker in CONTROLS.items()
    },
    "floor": Style("floor (no experience)", "#8c8c8c", "", ":"),
    "ceiling": Style("ceiling (an ideal learner)", "#000000", "", "--"),
}


def by_kind(episodes: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {"all": episodes} | {kind: episodes[episodes["category"] == kind] for kind in KINDS}


def success_rates(episodes: pd.DataFrame) -> dict[str, str]:
    rates = {agent: mean_of(of_agent(episodes, agent)) for agent in episodes["agent"].unique()}
    floor, ceiling = of_agent(episodes, "episodic")[["floor", "ceiling"]].mean()
    cells = {agent: written(found.mean, found.interval) for agent, found in rates.items()}
    return {"floor": written(floor, None), **cells, "ceiling": written(ceiling, None)}


def leads(episodes: pd.DataFrame) -> dict[str, str]:
    """G-EvoMAC's lead over each rival, paired by trial."""
    own = by_trial(of_agent(episodes, "g-evomac"))
    found = {rival: estimate(own - by_trial(of_agent(episodes, rival)), (-1, 1)) for rival in RIVALS}
    return {rival: written(each.mean, each.interval, "+.1f") for rival, each in found.items()}


def chart(kind: str, episodes: pd.DataFrame) -> Chart:
    """Each learner's episodes and then its evaluation, with its controls' evaluations at the right."""
    lines = []
    for number, learner in enumerate(LEARNERS):
        own = pd.concat([of_agent(episodes, learner, phase) for phase in ("learn", "eval")])
        stages = dict(iter(own.groupby("learned_from")))
        lines.append(series(learner, list(stages), list(map(mean_of, stages.values()))))
        for place, twin in enumerate(f"{learner},{control}" for control in CONTROLS):
            beyond = max(stages) + 0.4 * (1 + 2 * number + place)
            lines.append(series(twin, [beyond], [mean_of(of_agent(episodes, twin))], is_line=False))
    limits = own.groupby("learned_from")[["floor", "ceiling"]].mean()
    lines += [Series(name, list(limits.index), list(limits[name])) for name in limits]
    ticks = {count: str(count) for count in limits.index[::2]}
    return Chart(kind.capitalize(), "Episodes learned from", lines, True, (-0.03, 1.03), ticks)


def present(folder: Path) -> None:
    results = pokegym_lab.Results.load(folder)
    parts = by_kind(results.episodes)
    for title, column in (("Success rate", success_rates), ("G-EvoMAC's lead", leads)):
        table = pd.DataFrame({kind: column(part) for kind, part in parts.items()})
        print(f"{title}, in percent\n{table.to_string()}\n")
    print(results)
    charts = [chart(kind, part) for kind, part in parts.items()]
    title = "Success on the latent tasks, with 95% intervals"
    (folder / "learners.png").write_bytes(draw_figure(title, charts, STYLES, "png"))


if __name__ == "__main__":
    (out,) = map(Path, sys.argv[1:])
    pokegym_lab.run(Path(__file__).with_suffix(".toml"), out=out)
    present(out)
