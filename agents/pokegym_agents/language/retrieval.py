"""Finding the texts that are nearest in meaning to a query."""

import functools
from collections.abc import Callable, Sequence
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from pokegym_agents.errors import SetupError, needs_extra

Item = TypeVar("Item")

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
_CACHED = 20_000
"""How many embeddings are cached. The default model's take 3 KB each."""


class Embedder:
    """Compares texts by meaning, with a sentence-transformers model. Get one from `load_embedder`."""

    def __init__(self, name: str) -> None:
        with needs_extra("learn", "Retrieval by meaning"):
            import sentence_transformers
            import transformers
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        try:
            self._model = sentence_transformers.SentenceTransformer(name)
        except (OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise SetupError(
                f"The embedder {name} could not be loaded. "
                f"Name a sentence-transformers model or its folder. {cause}"
            ) from error
        self._cached = functools.lru_cache(_CACHED)(self._embed)

    def __deepcopy__(self, memo: object) -> Self:
        """It never learns, so the copies of an agent can share it."""
        return self

    def similarity(self, first: str, second: str) -> float:
        """Return the cosine similarity of two texts, rounded so that equal texts tie."""
        return round(float(self._cached(first) @ self._cached(second)), 5)

    def nearest(
        self, query: str, items: Sequence[Item], text: Callable[[Item], str], count: int
    ) -> list[Item]:
        """Return up to `count` items, the nearest first. Of two that are as near, the later one wins."""
        return sorted(items, key=lambda item: self.similarity(query, text(item)))[::-1][:count]

    def _embed(self, text: str) -> NDArray[np.float64]:
        # One at a time, since padding in a batch would change the last digits, and a resumed run with them.
        return np.asarray(self._model.encode(text, normalize_embeddings=True, show_progress_bar=False), float)


@functools.lru_cache(maxsize=2)
def load_embedder(name: str) -> Embedder:
    """Return the embedder of this name. One copy serves every trial in a process."""
    return Embedder(name)
