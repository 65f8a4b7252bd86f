"""Register the city's ids with Gymnasium, each with its single env and its batch."""

from typing import Any

import gymnasium as gym


def register_city(env_id: str, single: str, batch: str, **keywords: Any) -> None:
    gym.register(env_id, f"pokegym_env.{single}", vector_entry_point=f"pokegym_env.{batch}")
    gym.registry[env_id].kwargs = _Keywords(keywords)


def needs_sync(what: str, otherwise: str = "") -> gym.error.Error:
    return gym.error.Error(
        f"The city's own batch cannot take {what}. "
        f'Pass vectorization_mode="sync" to gym.make_vec, for Gymnasium\'s slower one{otherwise}.'
    )


_ONLY_FOR_GYMNASIUM = {
    "wrappers": ", or wrap the batch with those in pokegym_env.wrappers.vector",
    "vector_kwargs": ", or give autoreset_mode= to gym.make_vec itself",
}


class _Keywords(dict[str, Any]):
    """An id's keywords, which also turn away the arguments that `gym.make_vec` cannot give to a batch.

    Gymnasium refuses those before it calls any code of ours, and names no remedy. But it first looks each one
    up in its own copy of this dict, the mode before the others, with the caller's value as the default.
    """

    _is_native = False

    def pop(self, key: str, *default: Any) -> Any:
        value = super().pop(key, *default)
        if key == "vectorization_mode":
            self._is_native = value in (None, "vector_entry_point", gym.VectorizeMode.VECTOR_ENTRY_POINT)
        elif key in _ONLY_FOR_GYMNASIUM and value and self._is_native:
            raise needs_sync(f"{key}=", _ONLY_FOR_GYMNASIUM[key])
        return value
