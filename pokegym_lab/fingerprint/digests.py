"""Digests of content, and of source code whatever its comments and layout."""

import ast
import functools
import hashlib
import warnings
from pathlib import Path


def digest(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()[:16]}"


def file_digest(path: Path) -> str:
    """Empty if the file is gone. Neither a comment in Python nor the kind of line ending changes it."""
    if not path.is_file():
        return ""
    content = path.read_bytes()
    return source_digest(content) if path.suffix == ".py" else digest(content.replace(b"\r\n", b"\n"))


@functools.lru_cache(maxsize=4096)
def source_digest(source: bytes) -> str:
    tree = parse(source)
    return digest(ast.unparse(tree).encode(errors="backslashreplace") if tree else source)


def parse(source: bytes) -> ast.Module | None:
    """None if it is not valid Python. Whoever imports it will say why."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError):
        return None
