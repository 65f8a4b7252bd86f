"""The options that shape an environment."""

import re
from typing import Annotated, Any

import typer

_PANEL = "City"

Resolution = Annotated[
    str | None,
    typer.Option(metavar="WxH", help="Size of each view.", show_default="512x288", rich_help_panel=_PANEL),
]
Quality = Annotated[
    str | None,
    typer.Option(metavar="high|fast", help="Picture quality.", show_default="high", rich_help_panel=_PANEL),
]
Guidance = Annotated[
    str | None,
    typer.Option(
        metavar="LEVEL", help="visual, steps or goal.", show_default="visual", rich_help_panel=_PANEL
    ),
]
Views = Annotated[
    str | None,
    typer.Option(
        metavar="A,B", help="Any of previous,front,left,right.", show_default="all", rich_help_panel=_PANEL
    ),
]


def env_options(
    *, resolution: str | None, guidance: str | None, quality: str | None = None, views: str | None = None
) -> dict[str, Any]:
    """Return the given keywords, for `gym.make`. The environment checks them and has the defaults."""
    options = {
        "resolution": None if resolution is None else _parse_resolution(resolution),
        "quality": quality,
        "guidance": guidance,
        "views": None if views is None else tuple(view.strip() for view in views.split(",")),
    }
    return {key: value for key, value in options.items() if value is not None}


def _parse_resolution(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)x(\d+)", text, re.IGNORECASE)
    if not match:
        raise typer.BadParameter(
            f"write it as WIDTHxHEIGHT, such as 320x180, not {text!r}.", param_hint="--resolution"
        )
    return int(match[1]), int(match[2])
