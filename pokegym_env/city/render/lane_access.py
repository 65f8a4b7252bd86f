"""Load lanes from arrays, and store them there. Like those of `lanes.py`, these exist only inside kernels."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from pokegym_env.city.render.lanes import DOUBLES, FLOATS, GROUP, I32, LANES, WORDS, builtin

_OF_DTYPE = {types.float32: FLOATS, types.uint32: WORDS}


def _address(context: Any, builder: Any, kind: Any, arguments: Any, vector: Any) -> Any:
    """A pointer to a vector, from arguments that start with a contiguous array and a flat index into it.

    NUMBA_BOUNDSCHECK covers it.
    """
    array, index, *_ = arguments
    view = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        count = context.get_abi_sizeof(vector.element) * vector.count * 8 // kind.dtype.bitwidth
        for item in (index, builder.add(index, index.type(count - 1))):
            cgutils.do_boundscheck(context, builder, item, view.nitems)
    return builder.bitcast(builder.gep(view.data, [index]), vector.as_pointer())


@builtin
def load(typer: Any, array: Any, start: Any) -> Any:
    lanes = _OF_DTYPE[array.dtype]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values, lanes.vector), align=4)

    return lanes(array, types.intp), emit


@builtin
def store(typer: Any, array: Any, start: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, values, lanes.vector), align=4)

    return types.void(array, types.intp, _OF_DTYPE[array.dtype]), emit


@builtin
def load_pairs(typer: Any, array: Any, start: Any) -> Any:
    """The lower words of sixteen 64-bit numbers, and their upper words."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = builder.load(
            _address(context, builder, array, values, ir.VectorType(I32, 2 * LANES)), align=4
        )
        orders = (WORDS.vector(list(range(first, 2 * LANES, 2))) for first in (0, 1))
        halves = [builder.shuffle_vector(pairs, pairs, order) for order in orders]
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(WORDS, 2)(array, types.intp), emit


@builtin
def pair_at(typer: Any, words: Any, start: Any) -> Any:
    """A word and the one after it, as one 64-bit number. Fetching both costs no more than one."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = _address(context, builder, words, values, ir.VectorType(I32, 2))
        return builder.load(builder.bitcast(pointer, ir.IntType(64).as_pointer()), align=4)

    return types.uint64(words, types.uintp), emit


@builtin
def store_rgb(typer: Any, array: Any, start: Any, words: Any) -> Any:
    """Store the three lowest bytes of each word in an array of bytes."""
    kept = [byte for byte in range(4 * LANES) if byte % 4 < 3]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        rgba = builder.bitcast(values[2], ir.VectorType(ir.IntType(8), 4 * LANES))
        rgb = builder.shuffle_vector(rgba, rgba, ir.VectorType(I32, len(kept))(kept))
        builder.store(rgb, _address(context, builder, array, values, rgb.type), align=1)

    return types.void(array, types.intp, WORDS), emit


def _narrowed(context: Any, builder: Any, doubles: Any, dtype: Any) -> Any:
    instruction = builder.fptosi if isinstance(dtype, types.Integer) else builder.fptrunc
    return instruction(doubles, ir.VectorType(context.get_data_type(dtype), GROUP))


def _widened(builder: Any, values: Any, dtype: Any) -> Any:
    return (builder.sitofp if isinstance(dtype, types.Integer) else builder.fpext)(values, DOUBLES.vector)


@builtin
def load_group(typer: Any, array: Any) -> Any:
    """An array of eight numbers of any type, as 64-bit floats."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = ir.VectorType(context.get_data_type(array.dtype), GROUP)
        start = context.get_constant(types.intp, 0)
        numbers = builder.load(_address(context, builder, array, (values[0], start), vector), align=4)
        return _widened(builder, numbers, array.dtype)

    return DOUBLES(array), emit


@builtin
def store_group(typer: Any, array: Any, doubles: Any) -> Any:
    """Fill an array of eight numbers of any type."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        numbers = _narrowed(context, builder, values[1], array.dtype)
        start = context.get_constant(types.intp, 0)
        builder.store(numbers, _address(context, builder, array, (values[0], start), numbers.type), align=4)

    return types.void(array, DOUBLES), emit


@builtin
def rounded_as(typer: Any, doubles: Any, kind: Any) -> Any:
    """What is left of 64-bit floats once they have been stored as a narrower type of number."""
    dtype = kind.instance_type
    return DOUBLES(DOUBLES, kind), lambda context, builder, _, values: _widened(
        builder, _narrowed(context, builder, values[0], dtype), dtype
    )
