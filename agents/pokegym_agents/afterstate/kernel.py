"""How this agent compiles its inner loops."""

from pathlib import Path

from _pokegym.numba_cache import Function, cached_njit


def kernel(function: Function) -> Function:
    return cached_njit(function, Path(__file__).parent)
