"""Digests of files. That of source code does not depend on its comments or its layout."""

import ast
import functools
import warnings
from pathlib import Path

from pokegym_lab.storage.files import digest


def file_digest(path: Path) -> str:
    """Digest a file, whatever its line endings or Python comments. A missing file has the empty digest."""
    if not path.is_file():
        return ""
    content = path.read_bytes()
    return source_digest(content) if path.suffix == ".py" else digest(content.replace(b"\r\n", b"\n"))


@functools.lru_cache(maxsize=4096)
def source_digest(source: bytes) -> str:
    tree = parse(source)
    return digest(ast.unparse(tree).encode(errors="backslashreplace") if tree else source)


def parse(source: bytes) -> ast.Module | None:
    """Parse a module, or return None if it is not valid Python. Whoever imports it will say why."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError):
        return None
