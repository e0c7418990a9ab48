"""A numba type for `LANES` numbers that stay in vector registers.

numba vectorises single loops only, so a product or maximum over a varying number of arrays would
go through memory at each step. LLVM maps these operations to whatever vector unit the machine
has, and they give the same bits on all of them. Masks are integers with one bit per lane.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic
from numba.extending import models, register_model

intrinsic: Any = _intrinsic  # its type hints count the typing context as an argument

LANES = 32
_CACHE_LINE = 64
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)


class Lanes(types.Type):
    """`LANES` values of one scalar type."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))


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


@intrinsic
def add(_: Any, left: Any, right: Any) -> Any:
    """Add floats."""
    return _operation(left(left, left), ir.IRBuilder.fadd)


@intrinsic
def multiply(_: Any, left: Any, right: Any) -> Any:
    """Multiply floats."""
    return _operation(left(left, left), ir.IRBuilder.fmul)


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """Add up the lanes' floats, by halves."""

    def build(builder: Any, vector: Any) -> Any:
        while (half := vector.type.count // 2) > 0:
            picks = ir.VectorType(ir.IntType(32), half)
            low, high = (picks(list(range(start, start + half))) for start in (0, half))
            vector = builder.fadd(*(builder.shuffle_vector(vector, vector, p) for p in (low, high)))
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
    flags = ir.VectorType(ir.IntType(1), LANES)
    return _operation(types.int64(lanes), lambda b, vector: _mask(b, b.trunc(vector, flags)))


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    """Return the larger of two unsigned integers."""
    return _operation(left(left, left), lambda b, x, y: b.select(b.icmp_unsigned(">", x, y), x, y))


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
