"""Vectors of 32 numbers for Numba, as LLVM vectors that it fits to whatever CPU is present.

The functions work on signed integers and on floats, and only inside compiled code. Arrays must
be C-contiguous, and no index is checked. A *mask* is a vector of booleans.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

WIDTH = 32

Vector = Any
"""A value of the Numba type `Lanes`."""


class Lanes(types.Type):
    """The Numba type of a vector."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def _operation(result: Callable[..., Any]) -> Callable[..., Any]:
    """Make an intrinsic of `emit(builder, *values)`; `result` maps argument types to its type."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = cgutils.unpack_tuple(builder, arguments[0])
            for i, kind in enumerate(signature.args[0]):
                if isinstance(kind, types.Array):
                    values[i] = context.make_array(kind)(context, builder, values[i]).data
                elif isinstance(kind, types.Integer):
                    values[i] = context.cast(builder, values[i], kind, types.int64)
            return emit(builder, *values)

        def typer(_context: Any, *kinds: Any) -> Any:
            return result(*kinds)(types.StarArgTuple.from_types(kinds)), codegen

        typer.__name__ = typer.__qualname__ = emit.__name__
        return intrinsic(typer)

    return decorate


_gives_lanes = _operation(lambda first, *_: Lanes(first.dtype))
_gives_mask = _operation(lambda *_: Lanes(types.boolean))
_gives_integer = _operation(lambda *_: types.int64)
_gives_nothing = _operation(lambda *_: types.none)


def _is_float(vector: Any) -> bool:
    return isinstance(vector.type.element, ir.DoubleType)


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _address(builder: Any, data: Any, row: Any) -> Any:
    vectors = builder.bitcast(data, ir.VectorType(data.type.pointee, WIDTH).as_pointer())
    return builder.gep(vectors, [row])


def _repeat(builder: Any, value: Any) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, WIDTH), ir.Undefined)
    first = builder.insert_element(empty, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _as_bits(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(WIDTH)), ir.IntType(64))


def _less(builder: Any, a: Any, b: Any) -> Any:
    return (builder.fcmp_ordered if _is_float(a) else builder.icmp_signed)("<", a, b)


def _subtract(builder: Any, a: Any, b: Any) -> Any:
    return (builder.fsub if _is_float(a) else builder.sub)(a, b)


@_gives_lanes
def load(builder: Any, array: Any, row: Any) -> Any:
    """One row of an array that has `WIDTH` columns."""
    return builder.load(_address(builder, array, row), align=1)


@_operation(lambda *_: Lanes(types.uint16))
def load_bits(builder: Any, array: Any, row: Any) -> Any:
    """One row of an array of any integers whose rows hold 16 * `WIDTH` bits."""
    halves = builder.bitcast(array, ir.IntType(16).as_pointer())
    return builder.load(_address(builder, halves, row), align=1)


@_gives_nothing
def store(builder: Any, array: Any, row: Any, vector: Any) -> Any:
    """Overwrite one row of an array whose rows are the size of `vector`."""
    elements = builder.bitcast(array, vector.type.element.as_pointer())
    builder.store(vector, _address(builder, elements, row), align=1)
    return cgutils.voidptr_t(None)


@_gives_lanes
def broadcast(builder: Any, array: Any, index: Any) -> Any:
    """`array.flat[index]` in every lane."""
    return _repeat(builder, builder.load(builder.gep(array, [index])))


@_gives_lanes
def alternate(builder: Any, array: Any, index: Any) -> Any:
    """`array.flat[index]` in the even lanes, and the next number in the odd ones."""
    element = array.type.pointee
    pair = builder.bitcast(builder.gep(array, [index]), ir.VectorType(element, 2).as_pointer())
    pair = builder.load(pair, align=1)
    pattern = ir.VectorType(ir.IntType(32), WIDTH)([0, 1] * (WIDTH // 2))
    return builder.shuffle_vector(pair, pair, pattern)


@_gives_nothing
def prefetch(builder: Any, array: Any, index: Any) -> Any:
    """Start to bring `array.flat[index]` into the cache."""
    address = builder.bitcast(builder.gep(array, [index]), cgutils.voidptr_t)
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, *map(ir.IntType(32), (0, 2, 1)))
    return cgutils.voidptr_t(None)


@_gives_lanes
def zeros_like(_builder: Any, vector: Any) -> Any:
    """Zero in every lane."""
    return vector.type(None)


@_gives_lanes
def add(builder: Any, a: Any, b: Any) -> Any:
    """a + b."""
    return (builder.fadd if _is_float(a) else builder.add)(a, b)


@_gives_lanes
def subtract(builder: Any, a: Any, b: Any) -> Any:
    """a - b."""
    return _subtract(builder, a, b)


@_gives_lanes
def minimum(builder: Any, a: Any, b: Any) -> Any:
    """The smaller of a and b, lane by lane."""
    return builder.select(_less(builder, a, b), a, b)


@_gives_lanes
def maximum(builder: Any, a: Any, b: Any) -> Any:
    """The larger of a and b, lane by lane."""
    return builder.select(_less(builder, b, a), a, b)


@_gives_lanes
def distance(builder: Any, a: Any, b: Any) -> Any:
    """|a - b|."""
    difference = _subtract(builder, a, b)
    if _is_float(a):
        return _call(builder, f"llvm.fabs.v{WIDTH}f64", a.type, difference)
    zero = a.type(None)
    return builder.select(
        _less(builder, difference, zero), builder.sub(zero, difference), difference
    )


@_gives_lanes
def replace(builder: Any, vector: Any, mask: Any, value: Any) -> Any:
    """`vector`, but `value` in the lanes of `mask`."""
    return builder.select(mask, value, vector)


@_gives_lanes
def tally(builder: Any, counts: Any, mask: Any) -> Any:
    """Integer `counts`, plus one in the lanes of `mask`."""
    return builder.add(counts, builder.zext(mask, counts.type))


@_operation(lambda *_: Lanes(types.uint16))
def small_zeros(_builder: Any) -> Any:
    """Zeros of 16 bits."""
    return ir.VectorType(ir.IntType(16), WIDTH)(None)


@_gives_lanes
def add_small(builder: Any, counts: Any, small: Any) -> Any:
    """Integer `counts` plus narrower ones."""
    return builder.add(counts, builder.zext(small, counts.type))


@_gives_mask
def less(builder: Any, a: Any, b: Any) -> Any:
    """a < b."""
    return _less(builder, a, b)


@_gives_mask
def within(builder: Any, a: Any, low: Any, high: Any) -> Any:
    """low <= a < high, where low <= high."""
    if _is_float(a):
        return builder.and_(builder.fcmp_ordered("<=", low, a), _less(builder, a, high))
    return builder.icmp_unsigned("<", builder.sub(a, low), builder.sub(high, low))


@_gives_mask
def either(builder: Any, a: Any, b: Any) -> Any:
    """The lanes that are in either mask."""
    return builder.or_(a, b)


@_gives_lanes
def both(builder: Any, a: Any, b: Any) -> Any:
    """The bits that are set in both vectors."""
    return builder.and_(a, b)


@_gives_lanes
def fill(builder: Any, like: Any, value: Any) -> Any:
    """An integer in every lane of a vector like `like`."""
    return _repeat(builder, builder.trunc(value, like.type.element))


@_gives_integer
def largest(builder: Any, vector: Any) -> Any:
    """The largest lane of 16-bit integers that are not negative."""
    name = f"llvm.vector.reduce.umax.v{WIDTH}i16"
    return builder.zext(_call(builder, name, vector.type.element, vector), ir.IntType(64))


@_gives_integer
def total(builder: Any, vector: Any) -> Any:
    """The sum of lanes of 16 bits without a sign."""
    wide = builder.zext(vector, ir.VectorType(ir.IntType(32), WIDTH))
    name = f"llvm.vector.reduce.add.v{WIDTH}i32"
    return builder.zext(_call(builder, name, wide.type.element, wide), ir.IntType(64))


@_gives_nothing
def store_places(builder: Any, array: Any, index: Any, mask: Any, first: Any) -> Any:
    """Write `first + lane` for each lane of `mask`, from `array[index]` on. The array is uint32."""
    offsets = ir.VectorType(array.type.pointee, WIDTH)(list(range(WIDTH)))
    places = builder.add(_repeat(builder, builder.trunc(first, array.type.pointee)), offsets)
    name = f"llvm.masked.compressstore.v{WIDTH}i32"
    _call(builder, name, ir.VoidType(), places, builder.gep(array, [index]), mask)
    return cgutils.voidptr_t(None)


@_gives_integer
def bits(builder: Any, mask: Any) -> Any:
    """A mask as an integer, with lane 0 in the lowest bit."""
    return _as_bits(builder, mask)


@_gives_integer
def nonzero(builder: Any, vector: Any) -> Any:
    """As bits, the lanes of an integer vector that are not zero."""
    return _as_bits(builder, builder.icmp_unsigned("!=", vector, vector.type(None)))


@_gives_integer
def opaque(builder: Any, value: Any) -> Any:
    """An integer, hidden from the optimiser so that it does not unroll a loop of few turns."""
    kind = ir.FunctionType(value.type, [value.type])
    return builder.asm(kind, "", "=r,0", [value], side_effect=False)


@_gives_integer
def count_bits(builder: Any, value: Any) -> Any:
    """How many bits of an integer are set."""
    return builder.ctpop(value)


@_gives_integer
def lowest_bit(builder: Any, value: Any) -> Any:
    """The place of the lowest set bit of an integer that is not zero."""
    return builder.cttz(value, cgutils.true_bit)
