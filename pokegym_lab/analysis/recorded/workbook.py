"""Reading the cells of an Excel workbook, within limits on what it may unpack to."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from _pokegym.user_files import FileError

_MAX_XML = 50_000_000
"""Bytes."""
_MAX_CONTENT = 20_000_000
"""Cells and characters together. A little XML can stand for a great many of each."""
_NARROWEST = 10
"""The cells that a row counts for at least, since even an empty one takes time."""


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
