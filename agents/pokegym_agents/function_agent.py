"""A plain function as an agent."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ClassVar, TypeGuard

from pokegym_agents.agent import Agent, Context, Info
from pokegym_agents.errors import SetupError


class FunctionAgent(Agent):
    """Plays `function(observation, info, **settings)`, and passes `context` to one with that parameter."""

    function: ClassVar[Callable[..., Any]]

    def __init__(self, context: Context, **settings: Any) -> None:
        signature = inspect.signature(type(self).function)
        self._settings, self._takes_context = settings, "context" in signature.parameters
        try:
            signature.bind("observation", "info", **self._keywords())
        except TypeError as error:
            raise SetupError(
                f"It is called with (observation, info) and its settings, which do not fit {signature}: "
                f"{error}. Any further parameter must be `context`, a setting, or have a default."
            ) from error

    def act(self, observation: Any, info: Info) -> Any:
        return type(self).function(observation, info, **self._keywords())

    def _keywords(self) -> dict[str, Any]:
        return self._settings | ({"context": self.context} if self._takes_context else {})


def is_function(value: object) -> TypeGuard[Callable[..., Any]]:
    """Whether it is a function, perhaps decorated or partly applied. An object may hold state."""
    return callable(value) and inspect.isfunction(_innermost(value))


def agent_class_of(function: Callable[..., Any]) -> type[Agent]:
    """Return a class that plays a function. It has the function's name and module, as if defined there."""
    inner = _innermost(function)
    if inspect.iscoroutinefunction(inner):
        raise SetupError(f"{inner.__name__} is async. Call it from a plain function, with asyncio.run.")
    members = {name: getattr(inner, name) for name in ("__module__", "__qualname__")}
    return type(inner.__name__, (FunctionAgent,), members | {"function": staticmethod(function)})


def _innermost(function: Callable[..., Any]) -> Any:
    return inspect.unwrap(function.func if isinstance(function, functools.partial) else function)
