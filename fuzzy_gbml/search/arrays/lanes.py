"""A numba type for `LANES` numbers that stay in vector registers.

numba vectorises single loops only, so a product or maximum over a varying number of arrays would
go through memory at each step. LLVM maps these operations to whatever vector unit the machine
has, and they give the same bits on all of them. Masks are integers with one bit per lane.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic
from numba.extending import lower_builtin, models, register_model, type_callable

intrinsic: Any = _intrinsic  # its type hints count the typing context as an argument

LANES = 32
ZERO, ONE = np.float32(0), np.float32(1)
_CACHE_LINE = 64
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_FLAGS = ir.VectorType(ir.IntType(1), LANES)


class Lanes(types.Type):
    """`LANES` values of one scalar type."""

    def __init__(self, dtype: Any, count: int = LANES) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def aligned_empty(shape: tuple[int, int], dtype: type) -> np.ndarray:
    """Return an array that starts on a cache line, so that no load straddles two."""
    n_bytes = shape[0] * shape[1] * np.dtype(dtype).itemsize
    raw = np.empty(n_bytes + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + n_bytes].view(dtype).reshape(shape)


def _operation(signature: Any, build: Any) -> Any:
    """Return an intrinsic whose code is ``build(builder, *arguments)``."""
    return signature, lambda context, builder, _, arguments: build(builder, *arguments)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array_type = signature.args[0]
    array = context.make_array(array_type)(context, builder, arguments[0])
    first = cgutils.get_item_pointer(context, builder, array_type, array, arguments[1:3])
    return builder.bitcast(first, context.get_value_type(Lanes(array_type.dtype)).as_pointer())


def _broadcast(builder: Any, value: Any) -> Any:
    empty = ir.VectorType(value.type, LANES)(ir.Undefined)
    first = builder.insert_element(empty, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, _INTEGERS([0] * LANES))


def _mask(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))


@intrinsic
def load(_: Any, array: Any, row: Any, start: Any) -> Any:
    """Return ``array[row, start : start + LANES]``."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return Lanes(array.dtype)(array, types.intp, types.intp), build


@intrinsic
def store(_: Any, array: Any, row: Any, start: Any, lanes: Any) -> Any:
    """Set ``array[row, start : start + LANES]``."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, types.intp, Lanes(array.dtype)), build


@intrinsic
def broadcast(_: Any, value: Any) -> Any:
    """Return the value in every lane."""
    return _operation(Lanes(value)(value), _broadcast)


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, wanted: Lanes) -> Any:
    return (
        value
        if isinstance(given, Lanes)
        else _broadcast(builder, context.cast(builder, value, given, wanted.dtype))
    )


def _elementwise(build: Any) -> Any:
    """Return the code of a function of two operands, of which one may be a plain number."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wanted = _lanes_among(*signature.args)
        pairs = zip(arguments, signature.args, strict=True)
        return build(builder, *(_as_lanes(context, builder, *pair, wanted) for pair in pairs))

    return lower


def _lanes_among(left: Any, right: Any) -> Any:
    return left if isinstance(left, Lanes) else right if isinstance(right, Lanes) else None


def _define(sign: Any, build: Any) -> None:
    type_callable(sign)(lambda _: lambda left, right: _lanes_among(left, right))
    for operands in (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes):
        lower_builtin(sign, *operands)(_elementwise(build))


# Lanes of floats take +, -, * and /.
_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)


def _greater(builder: Any, left: Any, right: Any) -> Any:
    is_whole = isinstance(left.type.element, ir.IntType)
    return (builder.icmp_unsigned if is_whole else builder.fcmp_ordered)(">", left, right)


@intrinsic
def greater(_: Any, left: Any, right: Any) -> Any:
    """Return the mask of the lanes where the first is greater."""
    return types.int64(left, right), _elementwise(lambda b, x, y: _mask(b, _greater(b, x, y)))


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    """Return the larger of floats or unsigned integers; the second if either is NaN."""
    return left(left, right), _elementwise(lambda b, x, y: b.select(_greater(b, x, y), x, y))


@intrinsic
def minimum(_: Any, left: Any, right: Any) -> Any:
    """Return the smaller; the second if either is NaN."""
    return left(left, right), _elementwise(lambda b, x, y: b.select(_greater(b, y, x), x, y))


@intrinsic
def is_nan(_: Any, lanes: Any) -> Any:
    """Return the mask of the lanes that are NaN."""
    return _operation(types.int64(lanes), lambda b, x: _mask(b, b.fcmp_unordered("uno", x, x)))


@intrinsic
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """Return `chosen` in the mask's lanes, and `other` elsewhere. One may be a plain number."""
    wanted = _lanes_among(chosen, other)

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        flags = builder.bitcast(builder.trunc(arguments[0], ir.IntType(LANES)), _FLAGS)
        pairs = zip(arguments[1:], (chosen, other), strict=True)
        return builder.select(
            flags, *(_as_lanes(context, builder, *pair, wanted) for pair in pairs)
        )

    return wanted(types.int64, chosen, other), build


@intrinsic
def bit_at(_: Any, codes: Any, bits: Any) -> Any:
    """Return, as 0.0 or 1.0, the bit that each lane's float from 0 to 63 numbers."""

    def build(builder: Any, vector: Any, both: Any) -> Any:
        # In halves, as shifts of 64 bits would take twice the registers.
        halves = both, builder.lshr(both, both.type(32))
        low, high = (_broadcast(builder, builder.trunc(h, _INTEGERS.element)) for h in halves)
        places, last = builder.fptosi(vector, _INTEGERS), _INTEGERS([31] * LANES)
        half = builder.select(builder.icmp_signed(">", places, last), high, low)
        shifted = builder.lshr(half, builder.and_(places, last))
        return builder.sitofp(builder.and_(shifted, _INTEGERS([1] * LANES)), vector.type)

    return _operation(codes(codes, types.int64), build)


@intrinsic
def split_exponent(_: Any, lanes: Any) -> Any:
    """Return m from 1 to 2, and e, such that positive floats are m x 2^e."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits, floats = builder.bitcast(arguments[0], _INTEGERS), arguments[0].type
        fraction = builder.and_(bits, _INTEGERS([0x007FFFFF] * LANES))
        mantissa = builder.bitcast(builder.or_(fraction, _INTEGERS([0x3F800000] * LANES)), floats)
        exponent = builder.sub(
            builder.lshr(bits, _INTEGERS([23] * LANES)), _INTEGERS([127] * LANES)
        )
        return context.make_tuple(
            builder, signature.return_type, [mantissa, builder.sitofp(exponent, floats)]
        )

    return types.UniTuple(lanes, 2)(lanes), build


def _four_at(context: Any, builder: Any, kind: Any, array: Any, row: Any) -> Any:
    four = ir.VectorType(ir.FloatType(), 4).as_pointer()
    data = context.make_array(kind)(context, builder, array).data
    return builder.gep(builder.bitcast(data, four), [row])


@intrinsic
def load_four(_: Any, array: Any, row: Any) -> Any:
    """Return a row of an array of four floats' width."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_four_at(context, builder, array, *arguments), align=4)

    return Lanes(types.float32, 4)(array, types.intp), build


@intrinsic
def add_four(_: Any, array: Any, row: Any, four: Any) -> Any:
    """Add what `load_four` gave to a row of such an array, in one instruction."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _four_at(context, builder, array, *arguments[:2])
        builder.store(builder.fadd(builder.load(address, align=4), arguments[2]), address, align=4)

    return types.void(array, types.intp, four), build


@intrinsic
def lowest(_: Any, mask: Any) -> Any:
    """Return the first lane of a mask that is not empty."""
    return _operation(types.int64(types.int64), lambda b, bits: b.cttz(bits, ir.IntType(1)(1)))


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """Add up the lanes, by halves."""

    def build(builder: Any, vector: Any) -> Any:
        add = builder.add if isinstance(vector.type.element, ir.IntType) else builder.fadd
        while (half := vector.type.count // 2) > 0:
            picks = ir.VectorType(ir.IntType(32), half)
            low, high = (picks(list(range(start, start + half))) for start in (0, half))
            vector = add(*(builder.shuffle_vector(vector, vector, p) for p in (low, high)))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return _operation(lanes.dtype(lanes), build)


@intrinsic
def tagged(_: Any, lanes: Any, tag: Any) -> Any:
    """Return integers that order as these non-negative floats do, with `tag` as the lowest bit."""

    def build(builder: Any, vector: Any, bit: Any) -> Any:
        shifted = builder.shl(builder.bitcast(vector, _INTEGERS), _INTEGERS([1] * LANES))
        return builder.or_(shifted, _broadcast(builder, bit))

    return _operation(Lanes(types.uint32)(lanes, types.uint32), build)


@intrinsic
def tags(_: Any, lanes: Any) -> Any:
    """Return the mask of the lanes whose lowest bit is set."""
    return _operation(types.int64(lanes), lambda b, vector: _mask(b, b.trunc(vector, _FLAGS)))


@intrinsic
def equal(_: Any, left: Any, right: Any) -> Any:
    """Return the mask of the lanes whose integers are equal."""
    return _operation(
        types.int64(left, left), lambda b, x, y: _mask(b, b.icmp_unsigned("==", x, y))
    )


@intrinsic
def count(_: Any, mask: Any) -> Any:
    """Return the number of lanes in a mask."""
    return _operation(types.int64(types.int64), ir.IRBuilder.ctpop)


@intrinsic
def keep_loops_plain(_: Any) -> Any:
    """Stop LLVM from unrolling and vectorising the calling kernel's loops, which are too short."""

    def build(context: Any, builder: Any, *__: Any) -> Any:
        builder.function.attributes.add("optsize")
        return context.get_dummy_value()

    return types.none(), build
