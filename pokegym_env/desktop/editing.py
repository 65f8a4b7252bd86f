"""Writing what was found into a user's profile, with their comments and layout kept."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from _pokegym import busy_files
from _pokegym.documents import MAX_BYTES
from _pokegym.user_files import read_text
from pokegym_env.memory.values import Value


def write_values(path: Path, values: Mapping[str, Value], ineffective_below: float | None = None) -> None:
    """Store `values`, which share one signature, in a profile. Any of the same names are replaced."""
    document: Any = tomlkit.parse(read_text(path, MAX_BYTES))
    old = document.pop("signatures").unwrap() if "signatures" in document else []
    blocks = [
        (block["pattern"], {name: place for name, place in block["values"].items() if name not in values})
        for block in old
    ]
    (signature,) = {value.signature for value in values.values()}
    blocks.append((str(signature), {name: _place(value) for name, value in values.items()}))
    document["signatures"] = tomlkit.aot()
    for pattern, places in blocks:
        if places:
            document["signatures"].append(_table(pattern, places))
    if ineffective_below is not None:
        document["ineffective_below"] = float(f"{ineffective_below:.3g}")
    _replace(path.resolve(), tomlkit.dumps(document))


def _replace(path: Path, text: str) -> None:
    """Overwrite a file atomically, and keep its permissions."""
    draft = path.with_name(f".{path.name}.new")
    draft.write_text(text, encoding="utf-8")
    shutil.copymode(path, draft)
    busy_files.replace(draft, path)


def _place(value: Value) -> dict[str, Any]:
    return {"offset": value.offset, "type": value.type} | ({} if value.bit is None else {"bit": value.bit})


def _table(pattern: str, places: Mapping[str, Mapping[str, Any]]) -> Any:
    table = tomlkit.table()
    table["pattern"] = pattern
    for name, place in places.items():
        inline = tomlkit.inline_table()
        inline.update(place)
        table.append(tomlkit.key(["values", name]), inline)
    return table
