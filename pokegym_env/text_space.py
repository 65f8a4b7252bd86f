"""The space of the text view."""

import ctypes
from collections.abc import Sequence
from multiprocessing.sharedctypes import SynchronizedArray
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import read_from_shared_memory

from pokegym_env.city.text_view import ALPHABET, LONGEST


class TextSpace(spaces.Text):
    """Gymnasium's `Text`, made to work in an `AsyncVectorEnv`.

    That reads its shared memory once, and counts on getting a view of it. For a plain `Text` it gets strings,
    and so returns the same blank ones at every step.
    """

    def __init__(self) -> None:
        super().__init__(LONGEST, charset=ALPHABET)

    def __repr__(self) -> str:
        return "TextSpace()"  # Gymnasium's would list the whole alphabet, line break and all.


class _SharedTexts(Sequence[str]):
    """A view of each environment's latest text. A copy of it, which is what a step returns, is a tuple."""

    def __init__(self, space: TextSpace, codes: Any) -> None:
        self._characters, self._codes = np.array(space.character_list), codes

    def __len__(self) -> int:
        return len(self._codes)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self)[index]
        codes = self._codes[index]
        return "".join(self._characters[codes[codes < len(self._characters)]])

    def __deepcopy__(self, memo: object) -> tuple[str, ...]:
        return tuple(self)


@read_from_shared_memory.register(TextSpace)
def _read_texts(
    space: TextSpace, shared_memory: "SynchronizedArray[ctypes.c_int32]", n: int = 1
) -> _SharedTexts:
    return _SharedTexts(space, np.ctypeslib.as_array(shared_memory.get_obj()).reshape(n, space.max_length))
