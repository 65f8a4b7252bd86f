"""Reading CSV, JSON Lines and Excel files of recorded games into rows of text."""

import csv
import io
import json
import math
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from _pokegym.documents import parse_json
from _pokegym.text import encodable
from _pokegym.user_files import ZIP, FileError, decode, read_bytes
from pokegym_agents import SetupError

_MAX_XML = 50_000_000
"""Bytes."""
_MAX_CONTENT = 20_000_000
"""Cells and characters together. A little XML can stand for a great many of each."""
_NARROWEST = 10
"""The cells that a row counts for at least, since even an empty one takes time."""
_MAX_FILE = 50_000_000
_MAX_CELL = 100_000
_HEADER_WITHIN = 50
_DELIMITERS = ",;\t|"
_JSON_SUFFIXES = ".jsonl", ".ndjson", ".json"


@dataclass(frozen=True)
class Worksheet:
    name: str
    is_hidden: bool
    rows: list[tuple[int, tuple[object, ...]]]
    """Those that are not empty, each after its number. An empty cell is None."""


def read_workbook(content: bytes, path: Path) -> list[Worksheet]:
    """Return the sheets of the .xlsx file that was read at `path`, or raise `FileError`."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_XML:
                raise FileError(path, f"It unpacks to over {_MAX_XML // 10**6} MB. Save the games as CSV.")
        # The library warns of styles and extensions that it cannot keep, which matters only to a writer.
        with warnings.catch_warnings(action="ignore"):
            return list(_worksheets(content, path))
    except FileError:
        raise
    except Exception as error:  # The library passes on whatever its zip and XML readers raise.
        raise FileError(
            path,
            "It is a damaged workbook, or another kind of document such as Word's. "
            "Save the games as .xlsx or CSV.",
        ) from error


def _worksheets(content: bytes, path: Path) -> Iterator[Worksheet]:
    """Row by row, since pandas would fill in the whole rectangle up to the furthest cell."""
    import openpyxl  # type: ignore[import-untyped]

    size = 0
    with closing(openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)) as workbook:
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()  # Some programs state too small a range, and rows would be lost.
            rows = []
            for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
                characters = sum(len(str(cell)) for cell in cells if cell is not None)
                if (size := size + max(len(cells), _NARROWEST) + characters) > _MAX_CONTENT:
                    raise FileError(
                        path,
                        f"It has over {_MAX_CONTENT:,} cells and characters. "
                        "Copy the games alone into a new workbook, or save them as CSV.",
                    )
                if characters:
                    rows.append((number, cells))
            yield Worksheet(sheet.title, sheet.sheet_state != "visible", rows)


@dataclass(frozen=True)
class Row:
    place: str
    """The file, and the line or the sheet and row."""
    cells: dict[str, str]
    """By the column's name in lower case, with underscores between its words."""
    verbatim: frozenset[str]
    """The columns that were stored as text. In any other, digits may have been taken for a number."""


@dataclass
class RowReader:
    """Reads the columns that it is asked for, and remembers what it leaves out."""

    required: Sequence[str]
    optional: Sequence[str]
    ignored_columns: set[str] = field(default_factory=set)
    ignored_sheets: list[str] = field(default_factory=list)

    def read(self, path: Path) -> list[Row]:
        """Every row has each required column, and each optional one that any row of the file has."""
        try:
            rows = list(self._rows(path))
        except FileError as error:
            raise SetupError(str(error)) from None
        if not rows:
            raise SetupError(f"{path} has no games. Give one on each line, with: {', '.join(self.required)}.")
        blanks = {name: "" for name in self.optional if any(name in row.cells for row in rows)}
        return [replace(row, cells=blanks | row.cells) for row in rows]

    def _rows(self, path: Path) -> Iterable[Row]:
        content = read_bytes(path, _MAX_FILE, if_larger="Split it, and name all the parts.")
        if content.startswith(ZIP):
            return self._workbook_rows(path, read_workbook(content, path))
        text = decode(content, path)
        if path.suffix.lower() in _JSON_SUFFIXES or text.lstrip().startswith("{"):
            return self._json_rows(path, text)
        return self._csv_rows(path, text)

    def _json_rows(self, path: Path, text: str) -> Iterator[Row]:
        for place, record in _json_lines(path, text):
            yield _row(place, self._find_columns(place, list(record)), list(record.values()))

    def _csv_rows(self, path: Path, text: str) -> list[Row]:
        splits = [
            (index, delimiter, self._missing(line.split(delimiter)))
            for index, line in enumerate(islice(io.StringIO(text), _HEADER_WITHIN))
            for delimiter in _DELIMITERS
        ]
        start, delimiter, missing = min(splits, key=lambda each: len(each[2]), default=(0, "", self.required))
        if missing:
            raise self._no_header(path, missing)
        remedy = f"Put all of a game's moves in one cell, and in double quotes if they contain {delimiter!r}."
        rows = list(self._table_rows(_csv_lines(path, text, start, delimiter), remedy))
        # CSV has no types, but a column that still has a leading zero was never read as numbers.
        padded = {name for row in rows for name, cell in row.cells.items() if re.fullmatch(r"0\d+", cell)}
        return [replace(row, verbatim=frozenset(padded)) for row in rows]

    def _workbook_rows(self, path: Path, sheets: Sequence[Worksheet]) -> Iterator[Row]:
        nearest = self.required
        for sheet in sheets:
            lacks = [self._missing(cells) for _, cells in sheet.rows[:_HEADER_WITHIN] if not sheet.is_hidden]
            nearest = min([nearest, *lacks], key=len)
            if [] in lacks:
                body = sheet.rows[lacks.index([]) :]
                lines = ((f"{path}, sheet {sheet.name!r}, row {number}", cells) for number, cells in body)
                yield from self._table_rows(lines, "Put all of a game's moves in one cell.")
            elif sheet.rows:
                self.ignored_sheets.append(sheet.name)
        if nearest:
            raise self._no_header(path, nearest)

    def _table_rows(self, lines: Iterable[tuple[str, Sequence[object]]], remedy: str) -> Iterator[Row]:
        """`lines` begin with a header. `remedy` is for one that is too long."""
        columns: dict[str, int] = {}
        width = 0
        for place, values in lines:
            cells = _trimmed(values)
            if not self._missing(cells):  # Files that were joined have several headers.
                columns, width = self._find_columns(place, cells), len(cells)
            elif len(cells) > width:
                raise SetupError(f"{place} has more cells than the header. {remedy}")
            elif cells:
                yield _row(place, columns, cells)

    def _find_columns(self, place: str, headings: Sequence[object]) -> dict[str, int]:
        """Return the position of each column that is asked for."""
        names, wanted = list(map(_name, headings)), (*self.required, *self.optional)
        if repeated := [name for name in wanted if names.count(name) > 1]:
            raise SetupError(f"{place} has {repeated[0]!r} twice. Rename or remove one.")
        if missing := self._missing(headings):
            raise SetupError(f"{place} has no {missing[0]!r}. Each game needs: {', '.join(self.required)}.")
        self.ignored_columns |= set(names) - {*wanted, ""}
        return {name: names.index(name) for name in wanted if name in names}

    def _missing(self, headings: Iterable[object]) -> Sequence[str]:
        names = set(map(_name, filter(None, headings)))
        return [name for name in self.required if name not in names]

    def _no_header(self, path: Path, missing: Sequence[str]) -> SetupError:
        return SetupError(
            f"{path} has no column {' or '.join(map(repr, missing))}. "
            f"One of its first {_HEADER_WITHIN} lines must name the columns: {', '.join(self.required)}."
        )


def _json_lines(path: Path, text: str) -> Iterator[tuple[str, dict[str, object]]]:
    for number, line in enumerate(io.StringIO(text), 1):
        if not line.strip():
            continue
        place, remedy = f"{path}, line {number}", "Put one whole game on each line, with no list round them."
        try:
            record = parse_json(line.rstrip())
        except ValueError as error:
            raise SetupError(f"{place} is not a JSON object: {error} {remedy}") from None
        if not isinstance(record, dict):
            raise SetupError(f"{place} is not a JSON object. {remedy}")
        yield place, record


def _csv_lines(path: Path, text: str, start: int, delimiter: str) -> Iterator[tuple[str, list[str]]]:
    body = islice(io.StringIO(text), start, None)
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield f"{path}, line {start + reader.line_num}", cells
    except csv.Error as error:
        raise SetupError(
            f"{path}, line {start + reader.line_num} is not valid CSV: {error}. Check its quotes."
        ) from None


def _row(place: str, columns: Mapping[str, int], values: Sequence[object]) -> Row:
    given = {name: values[index] if index < len(values) else None for name, index in columns.items()}
    cells = {name: _as_text(value) for name, value in given.items()}
    if long := [name for name, cell in cells.items() if len(cell) > _MAX_CELL]:
        raise SetupError(f"{place}: {long[0]!r} is over {_MAX_CELL:,} characters long. Give one game a line.")
    verbatim = frozenset(name for name, value in given.items() if isinstance(value, str))
    return Row(place, {name: _tidy(cell) for name, cell in cells.items()}, verbatim)


def _trimmed(values: Sequence[object]) -> list[object]:
    cells = list(values)
    while cells and not _as_text(cells[-1]).strip():
        cells.pop()
    return cells


def _as_text(value: object) -> str:
    if isinstance(value, bool | list | dict):
        return json.dumps(value)
    if isinstance(value, float):  # To a spreadsheet's precision. NaN is how pandas writes an empty cell.
        return f"{value:.15g}" if math.isfinite(value) else ""
    return "" if value is None else str(value)


def _name(heading: object) -> str:
    return "_".join(re.findall(r"[^\W_]+", _as_text(heading).casefold()))


def _tidy(cell: str) -> str:
    writable = encodable(cell)
    return " ".join(unicodedata.normalize("NFC", writable).split())
