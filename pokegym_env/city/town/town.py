"""A built town, and the cache of what is worked out from one."""

from collections.abc import Callable, Hashable, Iterable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from pokegym_env.city.town.place import PLACE, Place
from pokegym_env.city.town.plan import Plan

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Town(list[Place]):
    """The streets, then the room of each open shop."""

    def __init__(self, plan: Plan, places: Iterable[Place]) -> None:
        super().__init__(places)
        self.plan = plan
        self.records = np.array([place.record for place in self], PLACE)
        self.cache: dict[Hashable, Any] = {}


def per_town(
    function: Callable[Concatenate[Town, Arguments], Result],
) -> Callable[Concatenate[Town, Arguments], Result]:
    """Cache a function's results for as long as the town that it is given lives.

    A cache of a fixed size would be too small for a large batch, whose envs each have a town of their own.
    """

    @wraps(function)
    def cached(town: Town, /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        key = function, *arguments, *keywords.items()
        if key not in town.cache:
            town.cache[key] = function(town, *arguments, **keywords)
        result: Result = town.cache[key]
        return result

    return cached
