"""Sending a picture once, where a prompt has it several times."""

from collections.abc import Mapping, Sequence

import numpy as np

from pokegym_agents.language.adapter import view_label
from pokegym_agents.models import Part

_LONGEST_LABEL = 60
_ORDINALS = "first", "second", "third", "fourth"


def without_repeats(parts: Sequence[Part]) -> list[Part]:
    """Put words in place of each labelled picture that has every pixel of another. They name that other.

    The copy that stays is the first, but a `previous` view gives way to any other.
    """
    labels = {index: label for index in range(1, len(parts)) if (label := _label(parts, index))}
    names = {index: name for index in labels if (name := _name(index, labels))}
    kept: list[int] = []
    result = list(parts)
    for index in sorted(names, key=lambda index: labels[index] == view_label("previous")):
        original = next((each for each in kept if np.array_equal(parts[each], parts[index])), None)
        if original is None:
            kept.append(index)
        else:
            result[index] = f" identical to {names[original]}.\n"
    return result


def _label(parts: Sequence[Part], index: int) -> str:
    """Return the short line, ending in a colon, that introduces a picture. Anything else has none."""
    before = parts[index - 1]
    if isinstance(parts[index], str) or not isinstance(before, str):
        return ""
    line = before.rpartition("\n")[2]
    return line if line.endswith(":") and len(line) <= _LONGEST_LABEL else ""


def _name(index: int, labels: Mapping[int, str]) -> str:
    """Return words that can mean only this picture, or nothing if too many share its label."""
    name = labels[index].removesuffix(":")
    namesakes = [each for each, label in labels.items() if label == labels[index]]
    if len(namesakes) == 1:
        return name
    return f"the {_ORDINALS[namesakes.index(index)]} {name}" if len(namesakes) <= len(_ORDINALS) else ""
