"""SIMD vectors of sixteen lanes, for use in numba kernels.

A value of lanes holds 32-bit floats or 32-bit unsigned words, and takes the usual operators; a plain
number beside it counts for every lane. LLVM maps lanes to whatever vector instructions the processor has,
and each lane gets the result that scalar code would, so pixels do not depend on the processor.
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

LANES = 16
Lanes = Any


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, element: Any) -> None:
        self.dtype, self.vector = dtype, ir.VectorType(element, LANES)
        super().__init__(f"Lanes({dtype})")


_FLOATS = _LanesType(types.float32, ir.FloatType())
_WORDS = _LanesType(types.uint32, ir.IntType(32))
_MASK = _LanesType(types.boolean, ir.IntType(1))
_OF_DTYPE = {types.float32: _FLOATS, types.uint32: _WORDS}
_I32 = ir.IntType(32)
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: _LanesType) -> Any:
    """Lanes as they are, or a number in every lane."""
    if kind == lanes:
        return value
    first = builder.insert_element(
        lanes.vector(ir.Undefined), context.cast(builder, value, kind, lanes.dtype), _I32(0)
    )
    return builder.shuffle_vector(first, first, _WORDS.vector(None))


def _common(*kinds: Any) -> _LanesType | None:
    """The one type of lanes among some operands, if the others are numbers."""
    lanes = {kind for kind in kinds if not isinstance(kind, types.Number)}
    return next(iter(lanes)) if len(lanes) == 1 and lanes <= {_FLOATS, _WORDS, _MASK} else None


def _binary(
    functions: list[Any], emit: dict[_LanesType, Callable[..., Any]], result: _LanesType | None = None
) -> None:
    """Teach numba some functions of two operands. `emit` gives the instruction for each type of lanes."""

    def type_of(a: Any, b: Any) -> _LanesType | None:
        lanes = _common(a, b)
        return result or lanes if lanes in emit else None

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


def _compare(sign: str) -> dict[_LanesType, Callable[..., Any]]:
    return {
        _FLOATS: lambda builder, a, b: builder.fcmp_ordered(sign, a, b),
        _WORDS: lambda builder, a, b: builder.icmp_unsigned(sign, a, b),
    }


def _choose(test: Callable[..., Any], builder: Any, a: Any, b: Any) -> Any:
    return builder.select(test(builder, a, b), a, b)


def maximum(a: Lanes, b: Lanes) -> Lanes:
    """The larger in each lane."""


def minimum(a: Lanes, b: Lanes) -> Lanes:
    """The smaller in each lane."""


_B = ir.IRBuilder
_binary([operator.add, operator.iadd], {_FLOATS: _B.fadd, _WORDS: _B.add})
_binary([operator.sub], {_FLOATS: _B.fsub, _WORDS: _B.sub})
_binary([operator.mul], {_FLOATS: _B.fmul, _WORDS: _B.mul})
_binary([operator.truediv], {_FLOATS: _B.fdiv})
_binary([operator.and_], {_WORDS: _B.and_, _MASK: _B.and_})
_binary([operator.or_], {_WORDS: _B.or_, _MASK: _B.or_})
_binary([operator.lshift], {_WORDS: _B.shl})
_binary([operator.rshift], {_WORDS: _B.lshr})
for _function, _sign in ((operator.lt, "<"), (operator.gt, ">"), (operator.eq, "==")):
    _binary([_function], _compare(_sign), _MASK)
for _extreme, _sign in ((maximum, ">"), (minimum, "<")):
    _binary([_extreme], {lanes: partial(_choose, test) for lanes, test in _compare(_sign).items()})


def _builtin(definition: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(definition))


@_builtin
def lane_numbers(typer: Any) -> Any:
    """The words 0, 1, 2 and so on."""
    return _WORDS(), lambda *_: _WORDS.vector(list(range(LANES)))


@_builtin
def where(typer: Any, mask: Any, yes: Any, no: Any) -> Any:
    lanes = cast(_LanesType, _common(yes, no))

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
        builder.bitcast(values[0], ir.IntType(LANES)), ir.IntType(64)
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
        kind = ir.FunctionType(_FLOATS.vector, [_FLOATS.vector])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{LANES}f32"), values
        )

    return _FLOATS(lanes), emit


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, count: int) -> Any:
    """A pointer to `count` items of a contiguous array, indexed as if flat. NUMBA_BOUNDSCHECK covers it."""
    view = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for item in (index, builder.add(index, index.type(count - 1))):
            cgutils.do_boundscheck(context, builder, item, view.nitems)
    return builder.gep(view.data, [index])


@_builtin
def load(typer: Any, array: Any, start: Any) -> Any:
    lanes = _OF_DTYPE[array.dtype]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = _address(context, builder, array, values[0], values[1], LANES)
        return builder.load(builder.bitcast(pointer, lanes.vector.as_pointer()), align=4)

    return lanes(array, types.intp), emit


@_builtin
def store(typer: Any, array: Any, start: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = _address(context, builder, array, values[0], values[1], LANES)
        builder.store(values[2], builder.bitcast(pointer, lanes.vector.as_pointer()), align=4)

    return types.void(array, types.intp, _OF_DTYPE[array.dtype]), emit


@_builtin
def gather_pairs(typer: Any, array: Any, indices: Any) -> Any:
    """The word at each index, and the word after it. Fetching both at once costs no more than one."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pair = ir.IntType(64)
        pairs = ir.VectorType(pair, LANES)(ir.Undefined)
        for lane in map(_I32, range(LANES)):
            index = builder.zext(builder.extract_element(values[1], lane), pair)
            pointer = builder.bitcast(
                _address(context, builder, array, values[0], index, 2), pair.as_pointer()
            )
            pairs = builder.insert_element(pairs, builder.load(pointer, align=4), lane)
        halves = pairs, builder.lshr(pairs, pairs.type([32] * LANES))
        return context.make_tuple(
            builder, signature.return_type, [builder.trunc(half, _WORDS.vector) for half in halves]
        )

    return types.UniTuple(_WORDS, 2)(array, _WORDS), emit
