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


I32 = ir.IntType(32)
FLOATS = _LanesType(types.float32, ir.FloatType(), LANES)
WORDS = _LanesType(types.uint32, I32, LANES)
DOUBLES = _LanesType(types.float64, ir.DoubleType(), GROUP)
_MASKS = {count: _LanesType(types.boolean, ir.IntType(1), count) for count in (LANES, GROUP)}
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: _LanesType) -> Any:
    """Lanes as they are, or a number in every lane."""
    if kind == lanes:
        return value
    first = builder.insert_element(
        lanes.vector(ir.Undefined), context.cast(builder, value, kind, lanes.dtype), I32(0)
    )
    return builder.shuffle_vector(first, first, ir.VectorType(I32, lanes.vector.count)(None))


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
    return {FLOATS: emit, DOUBLES: emit}


def _compare(sign: str) -> dict[_LanesType, Callable[..., Any]]:
    return {
        **_on_floats(lambda builder, a, b: builder.fcmp_ordered(sign, a, b)),
        WORDS: lambda builder, a, b: builder.icmp_unsigned(sign, a, b),
    }


def _choose(test: Callable[..., Any], builder: Any, a: Any, b: Any) -> Any:
    return builder.select(test(builder, a, b), a, b)


def maximum(a: Lanes, b: Lanes) -> Lanes:
    """The larger in each lane."""


def minimum(a: Lanes, b: Lanes) -> Lanes:
    """The smaller in each lane."""


_B = ir.IRBuilder
_binary([operator.add, operator.iadd], {**_on_floats(_B.fadd), WORDS: _B.add})
_binary([operator.sub], {**_on_floats(_B.fsub), WORDS: _B.sub})
_binary([operator.mul], {**_on_floats(_B.fmul), WORDS: _B.mul})
_binary([operator.truediv], _on_floats(_B.fdiv))
for _function, _emit in ((operator.and_, _B.and_), (operator.or_, _B.or_), (operator.xor, _B.xor)):
    _binary([_function], dict.fromkeys((WORDS, *_MASKS.values()), _emit))
_binary([operator.lshift], {WORDS: _B.shl})
_binary([operator.rshift], {WORDS: _B.lshr})
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _binary([getattr(operator, _name)], _compare(_sign), is_test=True)
for _extreme, _sign in ((maximum, ">"), (minimum, "<")):
    _binary([_extreme], {lanes: partial(_choose, test) for lanes, test in _compare(_sign).items()})


type_callable(operator.neg)(lambda context: lambda lanes: lanes if lanes in (FLOATS, DOUBLES) else None)
lower_builtin(operator.neg, _LanesType)(lambda _, builder, __, values: builder.fneg(values[0]))


def builtin(definition: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(definition))


@builtin
def lane_numbers(typer: Any) -> Any:
    """The words 0, 1, 2 and so on."""
    return WORDS(), lambda *_: WORDS.vector(list(range(LANES)))


@builtin
def spread(typer: Any, number: Any) -> Any:
    """A number in every lane: as words if it is an integer, and otherwise as 32-bit floats."""
    lanes = WORDS if isinstance(number, types.Integer) else FLOATS
    return lanes(number), lambda context, builder, _, values: _spread(
        context, builder, values[0], number, lanes
    )


@builtin
def where(typer: Any, mask: Any, yes: Any, no: Any) -> Any:
    lanes = _common(yes, no) or (DOUBLES if mask is _MASKS[GROUP] else FLOATS)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        options = (
            _spread(context, builder, *pair, lanes) for pair in zip(values[1:], (yes, no), strict=True)
        )
        return builder.select(values[0], *options)

    return lanes(mask, yes, no), emit


@builtin
def bits_of(typer: Any, mask: Any) -> Any:
    """A mask as an integer, with lane 0 in its lowest bit."""
    return types.int64(mask), lambda _, builder, __, values: builder.zext(
        builder.bitcast(values[0], ir.IntType(mask.vector.count)), ir.IntType(64)
    )


@builtin
def count_of(typer: Any, mask: Any) -> Any:
    """How many lanes of a mask are set."""
    return types.uint16(mask), lambda _, builder, __, values: builder.ctpop(
        builder.bitcast(values[0], ir.IntType(LANES))
    )


@builtin
def convert(typer: Any, lanes: Any) -> Any:
    """Words, read as signed, to floats. Floats to words, rounding towards zero."""
    result, instruction = (WORDS, _B.fptosi) if lanes == FLOATS else (FLOATS, _B.sitofp)
    return result(lanes), lambda _, builder, __, values: instruction(builder, values[0], result.vector)


@builtin
def reinterpret(typer: Any, lanes: Any) -> Any:
    """The same bits as words if they were floats, and as floats if they were words."""
    result = WORDS if lanes == FLOATS else FLOATS
    return result(lanes), lambda _, builder, __, values: builder.bitcast(values[0], result.vector)


@builtin
def sqrt(typer: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(lanes.vector, [lanes.vector])
        name = f"v{lanes.vector.count}f{lanes.dtype.bitwidth}"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.{name}"), values)

    return lanes(lanes), emit


@builtin
def multiply_halves(typer: Any, a: Any, b: Any) -> Any:
    """Multiply the upper 16 bits of words and the lower 16 bits separately."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        halves = (builder.bitcast(each, ir.VectorType(ir.IntType(16), 2 * LANES)) for each in values)
        return builder.bitcast(builder.mul(*halves), WORDS.vector)

    return WORDS(WORDS, WORDS), emit


@builtin
def from_the_left(typer: Any, words: Any) -> Any:
    """Each lane's left-hand neighbour. The first lane keeps its own word."""
    order = WORDS.vector([0, *range(LANES - 1)])
    return WORDS(WORDS), lambda _, builder, __, values: builder.shuffle_vector(values[0], values[0], order)
