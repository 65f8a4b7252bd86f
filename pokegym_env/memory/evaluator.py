"""The evaluator, which tests success conditions against a game's memory after each command."""

from collections.abc import Iterable, Iterator
from itertools import islice, product

import numpy as np

from pokegym_env.kernel import Array, kernel
from pokegym_env.memory.conditions import Condition, Ranges, Read

MAX_OPTIONS = 32
"""How many ways to meet a condition an oracle is offered."""

_RANGE, _ALL, _ANY, _ORDER = range(4)
NODE = np.dtype(
    [
        ("kind", "i4"),
        ("value", "i4"),  # which one a range tests
        ("low", "f8"),
        ("high", "f8"),
        ("first", "i4"),  # any other node's parts are a run of later nodes
        ("end", "i4"),
        ("done", "i4"),  # how many parts of an order have come true in turn
        ("met", "?"),
        ("was_met", "?"),  # before the latest command
    ],
    align=True,
)
"""A condition or a part of one, with how far an episode has got with it."""
SUCCESS, FAILURE = 0, 1
"""The nodes of the two conditions themselves."""
X, Z = 0, 1
"""Where the position is among the values."""


class Evaluator:
    """The only source of outcomes and positions. `read` must know `x`, `z` and all that is tested."""

    def __init__(self, read: Read, success: Condition, failure: Condition | None = None) -> None:
        self._read, self._success = read, success
        self.names = ["x", "z"]
        self.nodes = _flatten(success, failure, self.names)
        self.values = np.empty(len(self.names))
        self.observe()

    @property
    def success(self) -> bool:
        return bool(self.nodes["met"][SUCCESS])

    @property
    def lost(self) -> bool:
        return bool(self.nodes["met"][FAILURE])

    def observe(self) -> None:
        """Read the game after a command."""
        self.values[:] = [self._read(name) for name in self.names]
        evaluate(self.nodes, self.values)

    def wanted(self) -> list[Ranges]:
        """Return the alternative value ranges that would advance the task. For oracles, never for agents."""
        return list(islice(self._wanted(self._success, SUCCESS), MAX_OPTIONS))

    def _wanted(self, condition: Condition, number: int) -> Iterator[Ranges]:
        node = self.nodes[number]
        parts = [(part, at) for at, part in enumerate(condition.parts(), node["first"])]
        if condition.order and not node["met"]:
            yield from self._wanted(*parts[node["done"]])
        elif condition.any:
            for part in sorted(parts, key=lambda part: not self.nodes[part[1]]["met"]):
                yield from self._wanted(*part)
        elif condition.all:
            yield from map(_overlap, product(*(islice(self._wanted(*part), MAX_OPTIONS) for part in parts)))
        else:
            yield condition.ranges()


def _flatten(success: Condition, failure: Condition | None, names: list[str]) -> Array:
    """Return the nodes of two conditions, breadth first, and add to `names` the values that they test."""
    queue: list[Condition | tuple[str, tuple[float, float]] | None] = [success, failure]
    nodes = []
    for each in queue:
        if each is None:  # Any of no parts, which never holds
            nodes.append((_ANY, 0, 0.0, 0.0, 0, 0, 0, False, False))
        elif isinstance(each, Condition):
            kind, first = _ORDER if each.order else _ANY if each.any else _ALL, len(queue)
            queue += each.parts() or each.ranges().items()
            nodes.append((kind, 0, 0.0, 0.0, first, len(queue), 0, False, False))
        else:
            name, (low, high) = each
            names += [] if name in names else [name]
            nodes.append((_RANGE, names.index(name), low, high, 0, 0, 0, False, False))
    return np.array(nodes, NODE)


@kernel
def evaluate(nodes: Array, values: Array) -> None:
    """Bring every node up to date with the game's values, parts first."""
    for number in range(len(nodes) - 1, -1, -1):
        node = nodes[number]
        parts, node.was_met = nodes[node.first : node.end], node.met
        if node.kind == _RANGE:
            node.met = node.low <= values[node.value] <= node.high
        elif node.kind == _ORDER:
            # A flag stays set, so one that was set too early must not count when its turn comes.
            while node.done < len(parts) and parts[node.done].met:
                if node.done and parts[node.done].was_met:
                    break
                node.done += 1
            node.met = node.done == len(parts)
        else:
            count = 0
            for part in parts:
                count += part.met
            node.met = count == len(parts) if node.kind == _ALL else count > 0


def _overlap(demands: Iterable[Ranges]) -> Ranges:
    ranges: Ranges = {}
    for demand in demands:
        for name, (low, high) in demand.items():
            other_low, other_high = ranges.get(name, (low, high))
            ranges[name] = max(low, other_low), min(high, other_high)
    return ranges
