"""Bad arguments get a clear error before any launch."""

import cupy
import numpy as np
import pytest

from cupyprims import bitwise_count, float4, intrinsics
from tests.elementwise.formulas import BY_NAME
from tests.oracle import assert_same
from tests.samples import over

pytestmark = pytest.mark.usefixtures("forbid_launches")


def zeros(shape, dtype="f4"):
    return cupy.asarray(np.zeros(shape, dtype))


@over(["i8", "u8", "f4"])
@pytest.mark.parametrize(
    ("name", "wide"),
    [
        *((name, f"{name}ll") for name in ("brev", "clz", "ffs", "popc")),
        ("mulhi", "mul64hi"),
        ("umulhi", "umul64hi"),
    ],
)
def test_the_error_names_the_64_bit_form(name, wide, dtype):
    operands = [zeros(3, dtype)] * len(BY_NAME[name].parameters)
    with pytest.raises(TypeError, match=rf"x must be .* 32 bits .* not {dtype}; use {wide} "):
        getattr(intrinsics, name)(*operands)


@pytest.mark.parametrize("name", BY_NAME)
@pytest.mark.parametrize("wrong", [1.0, 1j, np.float32(1), np.timedelta64(1, "s"), np.str_("1")])
def test_only_integers_are_taken(name, wrong):
    formula = BY_NAME[name]
    with pytest.raises(TypeError, match=f"must be an integer of at most .* for {name}"):
        formula.function(*(zeros(3, dtype) for dtype in formula.parameters[:-1]), wrong)


def test_without_a_64_bit_form_the_error_says_to_convert():
    for wide in (zeros(3, "i8"), np.int64(1)):
        with pytest.raises(TypeError, match=r"z must .* 32 bits for dp4a, not int64; convert it"):
            intrinsics.dp4a(1, 2, wide)


@over(["f2", "f8", "c8", ">i4", "m8[s]"])
def test_bitwise_count_takes_only_integers(dtype):
    cause = "must be an integer of at most 64 bits" if dtype.isnative else "has .* byte order"
    with pytest.raises(TypeError, match=f"x {cause}"):
        bitwise_count(cupy.ndarray((1,), dtype, zeros(2).data))


@pytest.mark.parametrize(
    ("function", "number"),
    [
        (intrinsics.popc, 2**32),
        (intrinsics.clz, -(2**31) - 1),
        (intrinsics.popcll, 2**64),
        (intrinsics.clzll, -(2**63) - 1),
        (bitwise_count, -(2**64)),
    ],
)
def test_a_python_int_must_fit(function, number):
    with pytest.raises(OverflowError, match=r"x must .*fits? \d+ bits"):
        function(number)


def test_a_python_int_must_fit_beside_an_empty_array():
    with pytest.raises(OverflowError, match="y must fit 32 bits"):
        intrinsics.hadd(zeros(0, "i4"), 2**40)


@pytest.mark.parametrize("host", [np.zeros(4, "f4"), np.zeros((), "i4"), [1, 2, 3, 4], None, "1"])
def test_host_data_is_refused(host):
    for name, call in {
        "y": lambda: intrinsics.hadd(1, host),
        "x": lambda: bitwise_count(host),
        "b": lambda: float4.add(zeros(4), host),
        "w": lambda: float4.pack(1, 2, 3, host),
        "v": lambda: float4.unpack(host),
    }.items():
        with pytest.raises(TypeError, match=rf"cupy.asarray\({name}\)"):
            call()


@over(["f2", "f8", "i4", "c8"])
def test_float4_takes_only_float32_arrays(dtype):
    for name, call in {
        "a": lambda: float4.add(zeros((2, 4), dtype), 1),
        "b": lambda: float4.divide(zeros((2, 4)), zeros((), dtype)),
        "z": lambda: float4.pack(1, 2, zeros(2, dtype), 4),
        "v": lambda: float4.unpack(zeros(4, dtype)),
    }.items():
        with pytest.raises(TypeError, match=rf"{name} must be float32, not {dtype}; .*astype"):
            call()


@pytest.mark.parametrize("number", [1j, np.complex64(1), np.str_("1"), np.timedelta64(1, "s")])
def test_float4_takes_only_real_numbers(number):
    with pytest.raises(TypeError, match="b must be a real number"):
        float4.add(zeros(4), number)


@pytest.mark.parametrize("shape", [(3,), (4, 2), (8,), (4, 0)], ids=str)
def test_the_last_axis_is_4_or_1(shape):
    with pytest.raises(ValueError, match="b must have a last axis of length 4, or of 1"):
        float4.multiply(zeros(4), zeros(shape))
    with pytest.raises(ValueError, match="v must have a last axis of length 4"):
        float4.unpack(zeros(shape))


def test_scalars_alone_are_no_float4():
    for scalar in (1.0, zeros(()), zeros((4, 1))):
        with pytest.raises(ValueError, match="both are scalars"):
            float4.add(scalar, 2)
    for shape in ((), (4, 1)):
        with pytest.raises(ValueError, match="last axis of length 4"):
            float4.unpack(zeros(shape))


def test_shapes_must_broadcast():
    for message, call in {
        r"\(3,\) of x, \(2,\) of y": lambda: intrinsics.hadd(zeros(3, "i4"), zeros(2, "i4")),
        r"\(3, 4\) of a, \(0, 1\) of b": lambda: float4.add(zeros((3, 4)), zeros((0, 1))),
        r"\(4,\) of z, \(2,\) of w": lambda: float4.pack(0, 0, zeros(4), zeros(2)),
    }.items():
        with pytest.raises(ValueError, match=f"{message} do not broadcast"):
            call()


def test_a_result_too_large_to_address():
    one = zeros(1, "i4")
    with pytest.raises(ValueError, match="too large"):
        intrinsics.hadd(cupy.broadcast_to(one, (2**31, 1)), cupy.broadcast_to(one, (2**31,)))


@pytest.mark.parametrize(
    ("function", "dtype", "result"),
    [(intrinsics.popc, "u4", "i4"), (bitwise_count, "u4", "u1"), (bitwise_count, "u4", "f4")],
)
def test_a_bad_out_is_refused_and_left_alone(function, dtype, result):
    x = zeros(3, dtype)
    for out in (np.zeros(3, result), (zeros(3, result),), 0):
        with pytest.raises(TypeError, match=r"out must be a cupy\.ndarray"):
            function(x, out=out)
    for shape in ((4,), (2, 3), ()):
        out = cupy.asarray(np.ones(shape, result))
        with pytest.raises(ValueError, match=r"out must have the result's shape \(3,\)"):
            function(x, out=out)
        assert_same(out, np.ones(shape, result))
    with pytest.raises(ValueError, match="out is a broadcast view"):
        function(x, out=cupy.broadcast_to(zeros(1, result), (3,)))


def test_the_dtype_of_out():
    with pytest.raises(ValueError, match="dtype int32, not uint32"):
        intrinsics.popc(1, out=zeros((), "u4"))
    with pytest.raises(ValueError, match="dtype float32, not float64"):
        float4.add(zeros(4), 1, zeros(4, "f8"))
    with pytest.raises(TypeError, match="bool, which cannot hold a count"):
        bitwise_count(1, zeros((), "?"))


@pytest.mark.emulator("it has a second device")
def test_an_array_on_another_device_is_refused():
    with cupy.cuda.Device(1):
        elsewhere = zeros(4)
    with pytest.raises(ValueError, match="b is on device 1"):
        float4.add(1, elsewhere)
    with pytest.raises(ValueError, match="out is on device 1"):
        float4.add(1, zeros(4), elsewhere)
