"""Reading files of recorded games into rows of text."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path

from pokegym_agents import SetupError

LARGEST_FILE = 50_000_000
_HEADER_WITHIN = 50
_DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Row:
    place: str
    """The file and line."""
    cells: dict[str, str]
    """By the column's name in lower case, with underscores between its words."""


def read_rows(path: Path, required: Sequence[str], optional: Sequence[str]) -> list[Row]:
    """Read CSV or JSON Lines. Every row has each of `required`, and each of `optional` that any row has."""
    text = _read_text(path)
    is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json") or text.lstrip().startswith("{")
    rows = []
    for line, pairs in _json_lines(path, text) if is_json else _csv_lines(path, text, required):
        place, names = f"{path}, line {line}", [_name(name) for name, _ in pairs]
        for name in (*required, *optional):
            if names.count(name) > 1:
                raise SetupError(f"{place} has {name!r} twice. Rename or remove one.")
        if missing := [name for name in required if name not in names]:
            raise SetupError(f"{place} has no {missing[0]!r}. Each game needs: {', '.join(required)}.")
        rows.append(Row(place, {name: _tidy(cell) for name, (_, cell) in zip(names, pairs, strict=True)}))
    if not rows:
        raise SetupError(f"{path} has no games. Give one on each line, with: {', '.join(required)}.")
    blanks = {name: "" for name in optional if any(name in row.cells for row in rows)}
    return [Row(row.place, blanks | row.cells) for row in rows]


_Lines = Iterator[tuple[int, list[tuple[str, str]]]]


def _read_text(path: Path) -> str:
    if not path.is_file():
        raise SetupError(f"{path} is not a file. Name CSV or JSON Lines files of recorded games.")
    if path.stat().st_size > LARGEST_FILE:
        raise SetupError(f"{path} is over {LARGEST_FILE // 10**6} MB. Split it, and name all the parts.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SetupError(f'{path} is not UTF-8 text. In a spreadsheet, save it as "CSV UTF-8".') from None


def _json_lines(path: Path, text: str) -> _Lines:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise SetupError(f"{path}, line {number} is not a JSON object. Put one whole game on each line.")
        yield number, [(key, _as_text(value)) for key, value in record.items()]


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _csv_lines(path: Path, text: str, required: Sequence[str]) -> _Lines:
    header_line, delimiter = _find_header(path, text, required)
    body = islice(io.StringIO(text), header_line, None)
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    header: list[str] = []
    try:
        for cells in reader:
            line = header_line + reader.line_num
            while cells and not cells[-1].strip():
                cells.pop()
            if set(required) <= set(map(_name, cells)):  # Files that were joined have several headers.
                header = cells
            elif len(cells) > len(header):
                raise SetupError(
                    f"{path}, line {line} has more cells than the header. Put all of a game's moves "
                    f"in one cell, and in double quotes if they contain {delimiter!r}."
                )
            elif cells:
                yield line, list(zip_longest(header, cells, fillvalue=""))
    except csv.Error as error:
        raise SetupError(
            f"{path}, line {header_line + reader.line_num} is not valid CSV: {error}. Check its quotes."
        ) from None


def _find_header(path: Path, text: str, required: Sequence[str]) -> tuple[int, str]:
    """Return the index of the line that names the columns, and what separates them."""
    fewest_missing = list(required)
    for index, line in enumerate(islice(io.StringIO(text), _HEADER_WITHIN)):
        for delimiter in _DELIMITERS:
            names = set(map(_name, line.split(delimiter)))
            missing = [name for name in required if name not in names]
            if not missing:
                return index, delimiter
            fewest_missing = min(fewest_missing, missing, key=len)
    raise SetupError(
        f"{path} has no column {' or '.join(map(repr, fewest_missing))}. "
        f"One of its first {_HEADER_WITHIN} lines must name the columns: {', '.join(required)}."
    )


def _name(heading: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", heading.casefold()))


def _tidy(cell: str) -> str:
    writable = cell.encode(errors="replace").decode()  # JSON can spell half of a character.
    return " ".join(unicodedata.normalize("NFC", writable).split())
