"""Reading the files that users write, however their editor, spreadsheet or shell saved them."""

import hashlib
import logging
import math
import os
from pathlib import Path

import charset_normalizer

from _pokegym.text import printable

ZIP = b"PK\x03\x04"
"""How a zip archive begins, and so a .docx or .xlsx file."""

_DOCUMENTS = {
    b"{\\rtf": "an RTF document",
    b"%PDF-": "a PDF document",
    ZIP: "a Word or other office document, or a zip archive",
    b"\xd0\xcf\x11\xe0": "a Word or Excel file in the old format, or one with a password",
}
_WINDOWS = "cp1252"
_MAX_CHAOS = {"utf_8": math.inf, "utf_16": math.inf, _WINDOWS: 0.6}
"""The encodings, best first, and how unlike writing each one's text may look, on the library's scale.

Bytes hardly ever fit Unicode by chance, but nearly all fit Windows-1252, even those of another alphabet.
Western sentences rarely pass 0.5, and Russian, Greek or Chinese ones that are read that way pass 1.
"""

_log = logging.getLogger(__name__)


class FileError(ValueError):
    """A user's file cannot be read. `fault` gives the cause and the remedy, and the message adds the path."""

    def __init__(self, path: Path, fault: str) -> None:
        super().__init__(path, fault)
        self.path, self.fault = path, fault

    def __str__(self) -> str:
        return printable(f"Cannot read {self.path}. {self.fault}")


def read_text(path: Path, max_bytes: int) -> str:
    """Return the text of a UTF-8, UTF-16 or Windows-1252 file, with "\\n" between its lines."""
    return decode(read_bytes(path, max_bytes), path)


def read_bytes(path: Path, max_bytes: int, if_larger: str = "Is it the right file?") -> bytes:
    """Return a file's content, of which no more than the limit is ever read."""
    try:
        with path.expanduser().open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise FileError(path, f"{error.strerror}. Check the path.") from None
    if len(content) > max_bytes:
        limit = f"{max_bytes // 10**6} MB" if max_bytes >= 10**6 else f"{max_bytes // 1000} KB"
        raise FileError(path, f"It is over {limit}. {if_larger}")
    return content


def decode(content: bytes, path: Path) -> str:
    """Return what `read_text` would, from the content that was read at `path`."""
    for start, document in _DOCUMENTS.items():
        if content.startswith(start):
            raise FileError(path, f"It is {document}, not plain text. Save it again as plain text.")
    # Left to rank and reject by itself, the library takes some valid UTF-8 for Windows-1252.
    readings = charset_normalizer.from_bytes(
        content, cp_isolation=list(_MAX_CHAOS), threshold=math.inf, preemptive_behaviour=False
    )
    plausible = [each for each in readings if each.chaos < _MAX_CHAOS[each.encoding]]
    reading = min(plausible, key=lambda each: list(_MAX_CHAOS).index(each.encoding), default=None)
    if reading is None or "\0" in (text := str(reading)):
        raise FileError(
            path, "It is binary, or text in an unknown encoding. Save it again as plain text, in UTF-8."
        )
    if reading.encoding == _WINDOWS:
        _announce_windows(path)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _announce_windows(path: Path) -> None:
    """Once for each file. The mark is kept in the environment, so that worker processes inherit it."""
    mark = f"_POKEGYM_READ_{hashlib.sha256(bytes(path.expanduser().resolve())).hexdigest()[:16]}"
    if mark not in os.environ:
        os.environ[mark] = _WINDOWS
        _log.warning(
            "%s was read as Windows-1252. If any letter looks wrong, save it as UTF-8.", printable(str(path))
        )
