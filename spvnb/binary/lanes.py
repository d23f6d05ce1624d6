"""Vector instructions and prefetching for kernels.

A loop over an instruction's operands mispredicts its end nearly every time. Writing a fixed eight,
and letting the next instruction overwrite the surplus, has no branch to mispredict. Elements that
lie outside an array are left out, so these are as safe as checked indexing.
"""

from collections.abc import Callable
from functools import reduce
from typing import TYPE_CHECKING, Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from spvnb.support.kernels import Index, subkernel

LANES = 8


@subkernel
def add(values: NDArray[Any], amount: Index, out: NDArray[Any]) -> None:
    """`np.add`, in a loop that the compiler turns into vector instructions."""
    assert len(values) == len(out)
    for index in range(len(out)):
        out[index] = values[index] + amount


@subkernel
def differences(values: NDArray[Any], out: NDArray[Any]) -> None:
    """`np.diff`, likewise."""
    later, earlier = values[1:], values[:-1]
    assert len(later) == len(earlier) == len(out)
    for index in range(len(out)):
        out[index] = later[index] - earlier[index]


def _emit(builder: Any, places: list[tuple[Any, Any]], write: Callable[[Any, int], None]) -> None:
    """Call `write(lane, width)` for all lanes if they fit every (array, index), else singly."""

    def fit(lane: Any, width: int) -> Any:
        inside = cgutils.true_bit
        for array, index in places:
            # As an unsigned number a negative index is huge, so one comparison tests both ends.
            size = reduce(builder.mul, cgutils.unpack_tuple(builder, array.shape))
            spare = builder.sub(size, index.type(width - 1))
            is_short = builder.icmp_signed("<", spare, index.type(0))
            limit = builder.select(is_short, index.type(0), spare)
            fits = builder.icmp_unsigned("<", builder.add(index, lane), limit)
            inside = builder.and_(inside, fits)
        return inside

    zero = cgutils.intp_t(0)
    with builder.if_else(fit(zero, LANES), likely=True) as (whole, in_part):
        with whole:
            write(zero, LANES)
        with (
            in_part,
            cgutils.for_range(builder, cgutils.intp_t(LANES)) as loop,
            builder.if_then(fit(loop.index, 1)),
        ):
            write(loop.index, 1)


def _address(builder: Any, place: tuple[Any, Any], lane: Any, vector: Any) -> Any:
    array, index = place
    return builder.bitcast(builder.gep(array.data, [builder.add(index, lane)]), vector.as_pointer())


def _ramp(_: Any, out: Any, at: Any, first: Any, step: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        place = context.make_array(out)(context, builder, arguments[0]), arguments[1]
        element = context.get_data_type(out.dtype)
        first, step = (builder.trunc(value, element) for value in arguments[2:])

        def write(lane: Any, width: int) -> None:
            vector = ir.VectorType(element, width)

            def spread(value: Any) -> Any:
                one = builder.insert_element(vector(None), value, cgutils.int32_t(0))
                return builder.shuffle_vector(one, one, ir.VectorType(cgutils.int32_t, width)(None))

            lanes = builder.add(vector(list(range(width))), spread(builder.trunc(lane, element)))
            values = builder.add(spread(first), builder.mul(lanes, spread(step)))
            builder.store(values, _address(builder, place, lane, vector), align=1)

        _emit(builder, [place], write)

    return (types.void(out, *[types.intp] * 3), generate) if out.layout == "C" else None


def _copy(_: Any, out: Any, at: Any, source: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        target = context.make_array(out)(context, builder, arguments[0]), arguments[1]
        origin = context.make_array(source)(context, builder, arguments[2]), arguments[3]

        def write(lane: Any, width: int) -> None:
            vector = ir.VectorType(context.get_data_type(out.dtype), width)
            values = builder.load(_address(builder, origin, lane, vector), align=1)
            builder.store(values, _address(builder, target, lane, vector), align=1)

        _emit(builder, [target, origin], write)

    alike = out.dtype == source.dtype and out.layout == source.layout == "C"
    return (types.void(out, types.intp, source, types.intp), generate) if alike else None


def _prefetch(_: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        signature = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # read, keep, data

    return types.void(array, types.intp), generate


if TYPE_CHECKING:

    def ramp_lanes(out: NDArray[Any], at: Any, first: Any, step: int) -> None:
        """`out[at + k] = first + k * step` for each lane k."""

    def copy_lanes(out: NDArray[Any], at: Any, source: NDArray[Any], start: Any) -> None:
        """`out[at + k] = source.flat[start + k]` for each lane k."""

    def prefetch(array: NDArray[Any], at: Any) -> None:
        """Ask for `array[at]` to be cached. It reads nothing, so any index is safe."""
else:
    ramp_lanes, copy_lanes, prefetch = map(intrinsic, (_ramp, _copy, _prefetch))
