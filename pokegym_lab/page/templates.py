"""Filling in the templates."""

import base64
import functools
import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from pokegym_lab.boards.look import WEB as BOARDS
from pokegym_lab.page.evolution import Search, describe_search
from pokegym_lab.page.packing import data_url
from pokegym_lab.page.tables import Styles, episodes_link, spell_label
from pokegym_lab.reporting.charts import Chart, draw_panel
from pokegym_lab.reporting.labels import LABELS
from pokegym_lab.reporting.text import counted

_WEB = Path(__file__).with_name("web")
_STYLES = _WEB / "report.css", _WEB / "viewer.css", BOARDS / "board.css"
_SCRIPTS = BOARDS / "board.js", _WEB / "map.js", _WEB / "viewer.js", _WEB / "episodes.js"
_MOST_SEARCHES, _SEARCH_BYTES = 24, 2_500_000


def render(template: str, **values: Any) -> str:
    """The page's own script is the only one that its policy lets run, and it may fetch nothing."""
    style, script = ("\n".join(path.read_text("utf-8") for path in paths) for paths in (_STYLES, _SCRIPTS))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    labels = {label: {"name": spell_label(label), "meaning": text} for label, text in LABELS.items()}
    page = _templates().get_template(template)
    return page.render(style=Markup(style), script=Markup(script), policy=policy, labels=labels, **values)


def render_searches(searches: Sequence[Search], share: int) -> list[Markup]:
    """Return the first few, as far as they fit into one of `share` equal parts of the room."""
    template, room = _templates().get_template("search.html"), _SEARCH_BYTES // share
    shown: list[Markup] = []
    for search in searches[:_MOST_SEARCHES]:
        markup = template.render(describe_search(search), is_open=not shown)
        if (size := len(markup.encode())) <= room:
            shown.append(Markup(markup))
            room -= size
    return shown


def _panel(chart: Chart, env: str, styles: Styles) -> dict[str, Any]:
    picture, places = draw_panel(chart, styles)
    return {
        "picture": data_url(picture, "image/svg+xml"),
        "points": list(_points(chart, places, env, styles)),
    }


def _points(
    chart: Chart, places: Sequence[Sequence[tuple[float, float]]], env: str, styles: Styles
) -> Iterator[Mapping[str, Any]]:
    """A link to lay over each point that stands for some episodes."""
    for line, own in zip(chart.lines, places, strict=True):
        for (across, up), value, span in zip(own, np.asarray(line.y, float), line.episodes, strict=False):
            if math.isfinite(value):
                which = {"first": span[0], "last": span[1]} if span else {"phase": "eval"}
                figure = f"{value:.0%}" if chart.is_share else f"{value:.3g}"
                yield {
                    "across": f"{across:.2%}",
                    "up": f"{up:.2%}",
                    "title": f"{styles[line.group].label}, {_spell_span(span)}: {figure}",
                    "link": episodes_link(env=env, agent=line.group, **which),
                }


def _spell_span(span: tuple[int, int] | None) -> str:
    if span is None:
        return "evaluation"
    return f"round {span[0] + 1}" if span[0] == span[1] else f"rounds {span[0] + 1} to {span[1] + 1}"


@functools.cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_WEB),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"panel": _panel, "counted": counted, "render_searches": render_searches}
    return templates
