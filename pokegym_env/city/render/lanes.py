"""SIMD vectors for use in numba kernels.

A value of lanes holds sixteen 32-bit floats or unsigned words, which stand for pixels, or eight 64-bit
floats, which stand for a *group* of shapes or meshes. It takes the usual operators; a plain number beside it
counts for every lane. LLVM maps lanes to whatever vector instructions the processor has, and each lane gets
the result that scalar code would, so pixels do not depend on the processor.
Left to find vectors by itself, the compiler does well only on long runs of pixels, and most runs are short.

The functions here exist only inside kernels. Their first argument belongs to numba, and is not passed.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES, GROUP = 16, 8
Lanes = Any


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, element: Any, count: int) -> None:
        self.dtype, self.vector = dtype, ir.VectorType(element, count)
        super().__init__(f"Lanes({dtype}, {count})")


_I32 = ir.IntType(32)
_FLOATS = _LanesType(types.float32, ir.FloatType(), LANES)
_WORDS = _LanesType(types.uint32, _I32, LANES)
_DOUBLES = _LanesType(types.float64, ir.DoubleType(), GROUP)
_MASKS = {count: _LanesType(types.boolean, ir.IntType(1), count) for count in (LANES, GROUP)}
_OF_DTYPE = {types.float32: _FLOATS, types.uint32: _WORDS}
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: _LanesType) -> Any:
    """Lanes as they are, or a number in every lane."""
    if kind == lanes:
        return value
    first = builder.insert_element(
        lanes.vector(ir.Undefined), context.cast(builder, value, kind, lanes.dtype), _I32(0)
    )
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, lanes.vector.count)(None))


def _common(*kinds: Any) -> _LanesType | None:
    """The one type of lanes among some operands, if the others are numbers."""
    lanes = {kind for kind in kinds if not isinstance(kind, types.Number)}
    return next(iter(lanes)) if len(lanes) == 1 and isinstance(next(iter(lanes)), _LanesType) else None


def _binary(functions: list[Any], emit: dict[_LanesType, Callable[..., Any]], is_test: bool = False) -> None:
    """Teach numba some functions of two operands. `emit` gives the instruction for each type of lanes."""

    def type_of(a: Any, b: Any) -> _LanesType | None:
        lanes = _common(a, b)
        if lanes not in emit:
            return None
        return _MASKS[lanes.vector.count] if is_test else lanes

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = cast(_LanesType, _common(*signature.args))
        operands = (
            _spread(context, builder, *pair, lanes) for pair in zip(values, signature.args, strict=True)
        )
        return emit[lanes](builder, *operands)

    for function in functions:
        type_callable(function)(lambda context: type_of)
        for kinds in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
            lower_builtin(function, *kinds)(lower)


def _on_floats(emit: Callable[..., Any]) -> dict[_LanesType, Callable[..., Any]]:
    return {_FLOATS: emit, _DOUBLES: emit}


def _compare(sign: str) -> dict[_LanesType, Callable[..., Any]]:
    return {
        **_on_floats(lambda builder, a, b: builder.fcmp_ordered(sign, a, b)),
        _WORDS: lambda builder, a, b: builder.icmp_unsigned(sign, a, b),
    }


def _choose(test: Callable[..., Any], builder: Any, a: Any, b: Any) -> Any:
    return builder.select(test(builder, a, b), a, b)


def maximum(a: Lanes, b: Lanes) -> Lanes:
    """The larger in each lane."""


def minimum(a: Lanes, b: Lanes) -> Lanes:
    """The smaller in each lane."""


_B = ir.IRBuilder
_binary([operator.add, operator.iadd], {**_on_floats(_B.fadd), _WORDS: _B.add})
_binary([operator.sub], {**_on_floats(_B.fsub), _WORDS: _B.sub})
_binary([operator.mul], {**_on_floats(_B.fmul), _WORDS: _B.mul})
_binary([operator.truediv], _on_floats(_B.fdiv))
for _function, _emit in ((operator.and_, _B.and_), (operator.or_, _B.or_), (operator.xor, _B.xor)):
    _binary([_function], dict.fromkeys((_WORDS, *_MASKS.values()), _emit))
_binary([operator.lshift], {_WORDS: _B.shl})
_binary([operator.rshift], {_WORDS: _B.lshr})
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _binary([getattr(operator, _name)], _compare(_sign), is_test=True)
for _extreme, _sign in ((maximum, ">"), (minimum, "<")):
    _binary([_extreme], {lanes: partial(_choose, test) for lanes, test in _compare(_sign).items()})


type_callable(operator.neg)(lambda context: lambda lanes: lanes if lanes in (_FLOATS, _DOUBLES) else None)
lower_builtin(operator.neg, _LanesType)(lambda _, builder, __, values: builder.fneg(values[0]))


def _builtin(definition: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(definition))


@_builtin
def lane_numbers(typer: Any) -> Any:
    """The words 0, 1, 2 and so on."""
    return _WORDS(), lambda *_: _WORDS.vector(list(range(LANES)))


@_builtin
def spread(typer: Any, number: Any) -> Any:
    """A number in every lane: as words if it is an integer, and otherwise as 32-bit floats."""
    lanes = _WORDS if isinstance(number, types.Integer) else _FLOATS
    return lanes(number), lambda context, builder, _, values: _spread(
        context, builder, values[0], number, lanes
    )


@_builtin
def where(typer: Any, mask: Any, yes: Any, no: Any) -> Any:
    lanes = _common(yes, no) or (_DOUBLES if mask is _MASKS[GROUP] else _FLOATS)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        options = (
            _spread(context, builder, *pair, lanes) for pair in zip(values[1:], (yes, no), strict=True)
        )
        return builder.select(values[0], *options)

    return lanes(mask, yes, no), emit


@_builtin
def bits_of(typer: Any, mask: Any) -> Any:
    """A mask as an integer, with lane 0 in its lowest bit."""
    return types.int64(mask), lambda _, builder, __, values: builder.zext(
        builder.bitcast(values[0], ir.IntType(mask.vector.count)), ir.IntType(64)
    )


@_builtin
def count_of(typer: Any, mask: Any) -> Any:
    """How many lanes of a mask are set."""
    return types.uint16(mask), lambda _, builder, __, values: builder.ctpop(
        builder.bitcast(values[0], ir.IntType(LANES))
    )


@_builtin
def convert(typer: Any, lanes: Any) -> Any:
    """Words, read as signed, to floats. Floats to words, rounding towards zero."""
    result, instruction = (_WORDS, _B.fptosi) if lanes == _FLOATS else (_FLOATS, _B.sitofp)
    return result(lanes), lambda _, builder, __, values: instruction(builder, values[0], result.vector)


@_builtin
def reinterpret(typer: Any, lanes: Any) -> Any:
    """The same bits as words if they were floats, and as floats if they were words."""
    result = _WORDS if lanes == _FLOATS else _FLOATS
    return result(lanes), lambda _, builder, __, values: builder.bitcast(values[0], result.vector)


@_builtin
def sqrt(typer: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind, name = (
            ir.FunctionType(lanes.vector, [lanes.vector]),
            f"v{lanes.vector.count}f{lanes.dtype.bitwidth}",
        )
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.{name}"), values)

    return lanes(lanes), emit


@_builtin
def multiply_halves(typer: Any, a: Any, b: Any) -> Any:
    """Multiply the upper 16 bits of words and the lower 16 bits separately."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        halves = (builder.bitcast(each, ir.VectorType(ir.IntType(16), 2 * LANES)) for each in values)
        return builder.bitcast(builder.mul(*halves), _WORDS.vector)

    return _WORDS(_WORDS, _WORDS), emit


@_builtin
def from_the_left(typer: Any, words: Any) -> Any:
    """Each lane's left-hand neighbour. The first lane keeps its own word."""
    order = _WORDS.vector([0, *range(LANES - 1)])
    return _WORDS(_WORDS), lambda _, builder, __, values: builder.shuffle_vector(values[0], values[0], order)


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


@_builtin
def load(typer: Any, array: Any, start: Any) -> Any:
    lanes = _OF_DTYPE[array.dtype]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values, lanes.vector), align=4)

    return lanes(array, types.intp), emit


@_builtin
def store(typer: Any, array: Any, start: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, values, lanes.vector), align=4)

    return types.void(array, types.intp, _OF_DTYPE[array.dtype]), emit


@_builtin
def load_pairs(typer: Any, array: Any, start: Any) -> Any:
    """The lower words of sixteen 64-bit numbers, and their upper words."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = builder.load(
            _address(context, builder, array, values, ir.VectorType(_I32, 2 * LANES)), align=4
        )
        orders = (_WORDS.vector(list(range(first, 2 * LANES, 2))) for first in (0, 1))
        halves = [builder.shuffle_vector(pairs, pairs, order) for order in orders]
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(_WORDS, 2)(array, types.intp), emit


@_builtin
def pair_at(typer: Any, words: Any, start: Any) -> Any:
    """A word and the one after it, as one 64-bit number. Fetching both costs no more than one."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = _address(context, builder, words, values, ir.VectorType(_I32, 2))
        return builder.load(builder.bitcast(pointer, ir.IntType(64).as_pointer()), align=4)

    return types.uint64(words, types.uintp), emit


@_builtin
def store_rgb(typer: Any, array: Any, start: Any, words: Any) -> Any:
    """Store the three lowest bytes of each word in an array of bytes."""
    kept = [byte for byte in range(4 * LANES) if byte % 4 < 3]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        rgba = builder.bitcast(values[2], ir.VectorType(ir.IntType(8), 4 * LANES))
        rgb = builder.shuffle_vector(rgba, rgba, ir.VectorType(_I32, len(kept))(kept))
        builder.store(rgb, _address(context, builder, array, values, rgb.type), align=1)

    return types.void(array, types.intp, _WORDS), emit


def _narrowed(context: Any, builder: Any, doubles: Any, dtype: Any) -> Any:
    instruction = builder.fptosi if isinstance(dtype, types.Integer) else builder.fptrunc
    return instruction(doubles, ir.VectorType(context.get_data_type(dtype), GROUP))


def _widened(builder: Any, values: Any, dtype: Any) -> Any:
    return (builder.sitofp if isinstance(dtype, types.Integer) else builder.fpext)(values, _DOUBLES.vector)


@_builtin
def load_group(typer: Any, array: Any) -> Any:
    """An array of eight numbers of any type, as 64-bit floats."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, start = (
            ir.VectorType(context.get_data_type(array.dtype), GROUP),
            context.get_constant(types.intp, 0),
        )
        numbers = builder.load(_address(context, builder, array, (values[0], start), vector), align=4)
        return _widened(builder, numbers, array.dtype)

    return _DOUBLES(array), emit


@_builtin
def store_group(typer: Any, array: Any, doubles: Any) -> Any:
    """Fill an array of eight numbers of any type."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        numbers, start = (
            _narrowed(context, builder, values[1], array.dtype),
            context.get_constant(types.intp, 0),
        )
        builder.store(numbers, _address(context, builder, array, (values[0], start), numbers.type), align=4)

    return types.void(array, _DOUBLES), emit


@_builtin
def rounded_as(typer: Any, doubles: Any, kind: Any) -> Any:
    """What is left of 64-bit floats once they have been stored as a narrower type of number."""
    dtype = kind.instance_type
    return _DOUBLES(_DOUBLES, kind), lambda context, builder, _, values: _widened(
        builder, _narrowed(context, builder, values[0], dtype), dtype
    )
