"""The files that show learning, which a run and an analysis both leave."""

from pathlib import Path

from _pokegym import busy_files
from pokegym_lab.boards.figures import caption, curve_charts, stage_charts
from pokegym_lab.boards.learning import Learning
from pokegym_lab.boards.table import format_learning
from pokegym_lab.reporting.charts import draw_sheet, styles_for
from pokegym_lab.reporting.frames import to_csv
from pokegym_lab.stored.files import write_whole

FILES = ("learning.csv", "curves.csv", "curves.png", "stages.png")


def report_learning(learning: Learning, game: str, out: Path, player: str) -> str:
    """Write `FILES` into `out`, the stages only if there are any, and return the summary as text.

    `player` is what one of a group's players is called.
    """
    write_whole(out / "learning.csv", to_csv(learning.summary))
    write_whole(out / "curves.csv", to_csv(learning.curves()))
    styles = styles_for(learning.groups, learning.privileged, learning.people)
    for name, charts in (("curves.png", curve_charts(learning)), ("stages.png", stage_charts(learning))):
        if charts:
            write_whole(out / name, draw_sheet(f"{game}: {caption(learning)}", charts, styles, "png"))
        else:
            busy_files.remove(out / name)  # It would be that of other games.
    return f"{format_learning(learning, player)}\nLearning curves: {out / 'curves.png'}"
