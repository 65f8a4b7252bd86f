"""Filling in the templates."""

import base64
import functools
import hashlib
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup

from pokegym_agents.report import MOST_PANELS, Chart, Link, Panel, SavedTrial
from pokegym_lab.data_urls import data_url, picture_url
from pokegym_lab.families.base import WEB as FAMILIES
from pokegym_lab.reporting.render.draw_charts import draw_chart
from pokegym_lab.reporting.render.styles import Styles
from pokegym_lab.reporting.render.write_tables import column_groups
from pokegym_lab.text import counted

_WEB = Path(__file__).with_name("web")
_STYLES = _WEB / "report.css", _WEB / "viewer.css", FAMILIES / "board.css"
_SCRIPTS = FAMILIES / "board.js", FAMILIES / "map.js", _WEB / "viewer.js", _WEB / "episodes.js"
_PANEL_BYTES = 2_500_000


def render(template: str, **values: Any) -> str:
    """Return a whole page. Its policy lets no script run but its own, and lets it fetch nothing."""
    style, script = ("\n".join(path.read_text("utf-8") for path in paths) for paths in (_STYLES, _SCRIPTS))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    page = _templates().get_template(template)
    return page.render(style=Markup(style), script=Markup(script), policy=policy, **values)


def _render_panels(panels: Sequence[Panel], env: str, share: int) -> list[Markup]:
    """Return the first few panels, as far as they fit into one of `share` equal parts of the room."""
    template, room = _templates().get_template("panel.html"), _PANEL_BYTES // share
    shown: list[Markup] = []
    for panel in panels[:MOST_PANELS]:
        markup = template.render(panel=panel, env=env, is_open=not shown)
        if (size := len(markup.encode(errors="replace"))) <= room:
            shown.append(Markup(markup))
            room -= size
    return shown


def _address(link: Link, env: str, trial: SavedTrial | None = None, **more: str) -> str:
    """Return the address that sets the filters of the list of episodes."""
    filters: dict[str, Any] = {"env": env, "agent": link.agent, "label": link.failure_label, **more}
    filters |= {"agent": trial.agent, "task": trial.task, "trial": trial.number} if trial else {}
    filters |= {"first": link.episodes[0], "last": link.episodes[1]} if link.episodes else {}
    return f"#episodes?{urlencode({key: value for key, value in filters.items() if value != ''})}&scored=1"


def _drawn(chart: Chart, env: str, styles: Styles) -> tuple[str, list[dict[str, str]]]:
    """Return a chart's picture, and a link to lay over each point that stands for some episodes."""
    (picture, places), form = draw_chart(chart, styles), ".0%" if chart.y_is_share else ".3g"
    points = [
        {
            "across": f"{across:.2%}",
            "up": f"{up:.2%}",
            "title": f"{styles[series.label].label}, {_format_span(span)}: {value:{form}}",
            "link": _address(Link(span, series.label), env, phase="" if span else "eval"),
        }
        for series, own in zip(chart.series, places, strict=True)
        for (across, up), value, span in zip(own, series.y, series.episodes, strict=False)
        if math.isfinite(value)
    ]
    return data_url(picture, "image/svg+xml"), points


def _format_span(span: tuple[int, int] | None) -> str:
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
    templates.globals |= {"drawn": _drawn, "address": _address, "render_panels": _render_panels}
    templates.globals |= {"counted": counted, "column_groups": column_groups, "picture_url": picture_url}
    return templates
