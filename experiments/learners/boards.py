"""The board games' table and figure: python experiments/learners/boards.py runs/boards

It plays whatever that folder lacks of boards.toml, prints the table, and writes afterstate.png there.
"""

import sys
from pathlib import Path

import pandas as pd
from means import mean_of, of_agent, series, written

import pokegym_lab
from pokegym_agents.report import Chart, Series
from pokegym_lab.reporting.render.draw_figures import draw_figure
from pokegym_lab.reporting.render.styles import Style

LEARNER = "afterstate"
GAMES = {"FourInARow-v0": "Four in a Row", "Othello6-v0": "Othello6", "CircleCat-v0": "CircleCat"}
STYLES = {
    "random": Style("random (the floor)", "#8c8c8c", "", "-"),
    f"{LEARNER},learn=false": Style("learn=false, evaluated", "#d55e00", "x", "none"),
    f"{LEARNER},placebo=true": Style("placebo=true, evaluated", "#009e73", "+", "none"),
    LEARNER: Style(LEARNER, "#0072b2"),
    "oracle": Style("oracle (the ceiling)", "#000000", "", "--"),
}
MEASURES = {"success": "win rate", "regret": "regret"}
STAGES = [(1, 1), (2, 5), *((first, first + 9) for first in range(6, 75, 10))]


def stage(episodes: pd.DataFrame, first: int, last: int) -> pd.DataFrame:
    learning = of_agent(episodes, LEARNER, "learn")
    return learning[(learning["learned_from"] + 1).between(first, last)]


def column(episodes: pd.DataFrame, verdict: pd.Series) -> dict[str, str]:
    """Return one game's column of the table."""
    stages = {f"games {first} to {last}": stage(episodes, first, last) for first, last in [(1, 5), (66, 75)]}
    parts = (
        {agent: of_agent(episodes, agent) for agent in STYLES} | {"game 1": stage(episodes, 1, 1)} | stages
    )
    cells = {}
    for measure, form, scale in [("success", ".1f", 100), ("regret", ".3f", 1)]:
        for name, part in parts.items():
            found = mean_of(part, measure)
            cells[f"{MEASURES[measure]}, {name}"] = written(found.mean, found.interval, form, scale)
    gain = written(verdict["gain"], (verdict["low"], verdict["high"]), "+.1f")
    return cells | {"gain": gain, "verdict": verdict["verdict"]}


def chart(episodes: pd.DataFrame, game: str, measure: str) -> Chart:
    """The learner's curve between the floor and the ceiling, with its controls' evaluations at the right."""
    floor, no_learning, placebo, _, ceiling = STYLES
    final = {agent: mean_of(of_agent(episodes, agent), measure) for agent in STYLES}
    curve = [mean_of(stage(episodes, *each), measure) for each in STAGES]
    lines = [
        *(Series(agent, [1, 80], [final[agent].mean] * 2) for agent in (floor, ceiling)),
        series(LEARNER, [sum(each) / 2 for each in STAGES], curve),
        series(no_learning, [76], [final[no_learning]], is_line=False),
        series(placebo, [79], [final[placebo]], is_line=False),
    ]
    is_share = measure == "success"
    return Chart(f"{game}: {MEASURES[measure]}", "Game", lines, is_share, (-0.03, 1.03) if is_share else None)


def present(folder: Path) -> None:
    results = pokegym_lab.Results.load(folder)
    verdicts = results.verdicts().set_index(["env", "agent"])
    played = dict(iter(results.episodes.groupby("env")))
    table = {game: column(played[env], verdicts.loc[env, LEARNER]) for env, game in GAMES.items()}
    print(pd.DataFrame(table).to_string())
    charts = [chart(played[env], game, measure) for measure in MEASURES for env, game in GAMES.items()]
    title = "afterstate against the default opponents, with 95% intervals"
    (folder / "afterstate.png").write_bytes(draw_figure(title, charts, STYLES, "png"))


if __name__ == "__main__":
    (out,) = map(Path, sys.argv[1:])
    pokegym_lab.run(Path(__file__).with_suffix(".toml"), out=out)
    present(out)
