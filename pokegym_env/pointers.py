"""Records that point at arrays, through which one call of a kernel reaches many worlds of different sizes.

Python builds a `Struct`, which keeps the arrays alive. A kernel takes its `record`, and follows each pointer
with `items_at` or `grid_at`. NUMBA_BOUNDSCHECK covers the arrays that they return.
"""

from collections.abc import Callable
from typing import Any, NoReturn, cast

import numpy as np
from numba import types
from numba.extending import intrinsic

from pokegym_env.kernel import Array, Record

POINTER = np.dtype([("address", "i8"), ("rows", "i4"), ("columns", "i4")])


def pointer_to(array: Array) -> tuple[int, int, int]:
    """Return a `POINTER` to an array of one or two dimensions. The caller must keep the array alive."""
    assert array.flags.c_contiguous, "kernels assume that there are no gaps between the items"
    return array.ctypes.data, len(array), array.shape[-1]


class Struct:
    """One record, in which each field that is given an array or another `Struct` is a `POINTER` to it."""

    def __init__(self, dtype: np.dtype[Any], **fields: Any) -> None:
        self.array = np.zeros(1, dtype)
        self.record: Record = self.array[0]
        self._targets: dict[str, object] = {}
        self.update(**fields)

    def update(self, **fields: Any) -> None:
        for name, value in fields.items():
            if isinstance(value, Struct | np.ndarray):
                self.record[name] = pointer_to(value.array if isinstance(value, Struct) else value)
                self._targets[name] = value
            else:
                self.record[name] = value

    def __reduce__(self) -> NoReturn:
        raise TypeError("A copy of a Struct would point at the original's arrays. Build it again instead.")


def _array_at(*sides: str) -> Callable[[Record, Any], Array]:
    """Make a function that gives kernels the array at a pointer, with these fields as its shape.

    It is an intrinsic, since numba lets no kernel without its runtime return an array.
    """

    def array_at(typer: Any, pointer: Any, dtype: Any) -> Any:
        kind = types.Array(dtype.dtype, len(sides), "C")

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            def field(name: str) -> Any:
                number = context.get_getattr(pointer, name)(context, builder, pointer, values[0], name)
                return context.cast(builder, number, pointer.typeof(name), types.intp)

            array, shape = context.make_array(kind)(context, builder), list(map(field, sides))
            size = context.get_constant(types.intp, context.get_abi_sizeof(array.data.type.pointee))
            strides = [*(builder.mul(columns, size) for columns in shape[1:]), size]
            data = builder.inttoptr(field("address"), array.data.type)
            context.populate_array(
                array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None
            )
            return array._getvalue()

        return kind(pointer, dtype), emit

    return cast(Callable[[Record, Any], Array], intrinsic(array_at))


items_at = _array_at("rows")
grid_at = _array_at("rows", "columns")
