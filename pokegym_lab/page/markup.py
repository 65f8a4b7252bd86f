"""Tables as data, and as Markdown and LaTeX. In each, a cell's text stays text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from _pokegym.text import printable

_LATEX = str.maketrans(
    {each: f"\\{each}" for each in "&%$#_{}"}
    # Braces keep a bracket or a star from being read as an option, and stop ligatures.
    | {each: f"{{{each}}}" for each in "[]*`'-"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "μ": r"$\mu$",
        "σ": r"$\sigma$",
    }
)


class Cell(NamedTuple):
    text: str
    details: Sequence[str] = ()
    """Lines of small print, to go below it."""
    is_strong: bool = False
    heat: float = 0
    """From 0 to 1, for the page's shading."""
    link: str = ""


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[tuple[str, str]]
    """The heading over each column's group, if any, and its own."""
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    names: int = 1
    """How many columns, from the left, name a row."""

    @property
    def groups(self) -> list[tuple[str, int]]:
        """Each group's heading and its width in columns. Empty if no column is in one."""
        groups = [(name, len(list(own))) for name, own in groupby(group for group, _ in self.columns)]
        return groups if any(name for name, _ in groups) else []


def to_markdown(table: Table, about: str) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    def spell(cell: Cell) -> str:
        text = f"**{_markdown(cell.text)}**" if cell.is_strong else _markdown(cell.text)
        return f"{text} {_markdown(', '.join(cell.details))}".rstrip()

    lines = [
        f"### {_markdown(table.title)}",
        "",
        line([_markdown(" ".join(filter(None, column))) for column in table.columns]),
        line([":--" if number < table.names else "--:" for number in range(len(table.columns))]),
        *(line(list(map(spell, row))) for row in table.rows),
        "",
        _markdown(f"{table.note} {about}".strip()),
    ]
    return "\n".join(lines) + "\n"


def to_latex(table: Table, about: str) -> str:
    """It needs the packages booktabs and adjustbox."""

    def line(cells: Sequence[str]) -> str:
        return f"{' & '.join(cells)} \\\\"

    def spell(cell: Cell) -> str:
        text = rf"\textbf{{{_latex(cell.text)}}}" if cell.is_strong else _latex(cell.text)
        below = "".join(rf"\\{{\scriptsize {_latex(small)}}}" for small in cell.details)
        return rf"\shortstack[r]{{{text}{below}}}" if below else text

    groups = [rf"\multicolumn{{{width}}}{{c}}{{{_latex(name)}}}" for name, width in table.groups]
    lines = [
        r"\begin{table}[htbp]",
        r"\centering",
        rf"\caption{{{_latex(f'{table.title}. {table.note} {about}'.strip())}}}",
        r"\begin{adjustbox}{max width=\linewidth}",
        rf"\begin{{tabular}}{{{'l' * table.names}{'r' * (len(table.columns) - table.names)}}}",
        r"\toprule",
        *([line(groups)] if groups else []),
        line([_latex(title) for _, title in table.columns]),
        r"\midrule",
        # After a rule, booktabs would take a row's opening parenthesis for an option.
        *("{}" + line(list(map(spell, row))) for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{adjustbox}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _markdown(text: str) -> str:
    # A bracket alone makes no link, and every interval has two.
    return re.sub(r"[\\`*_<>|&~$#]|\](?=[(\[:])|\[(?=\^)|:(?=//)", r"\\\g<0>", printable(text))


def _latex(text: str) -> str:
    escaped = printable(text).translate(_LATEX)
    is_figure = re.fullmatch(r"[-+\d.,±%\[\] ]{2,}", text)
    return escaped.replace("{-}", "$-$") if is_figure else escaped
