import cupy
import numpy as np
import pytest

from cupyprims import bitwise_count
from tests import samples
from tests.oracle import assert_same
from tests.samples import INTEGERS, over


@pytest.mark.sanitize
@over([bool, *INTEGERS])
def test_equals_numpy(dtype):
    host = samples.hard(dtype, 3 * 1009)
    for view in (host, host[::-3], host.reshape(3, -1).T, host[:1].reshape(())):
        assert_same(bitwise_count(samples.on_device(view)), np.bitwise_count(view))
    assert_same(bitwise_count(cupy.asarray(host[:0])), np.bitwise_count(host[:0]))


@over(["i1", "u1", "i2", "u2"])
def test_every_narrow_value(dtype):
    host = samples.from_bits(np.arange(256**dtype.itemsize), dtype)
    assert_same(bitwise_count(cupy.asarray(host)), np.bitwise_count(host))


@pytest.mark.parametrize(
    "number", [0, True, -1, 1023, -(2**63), 2**64 - 1, 1 - 2**64, np.int8(-128), np.True_]
)
def test_a_number(number):
    assert_same(bitwise_count(number), np.uint8(int(number).bit_count()))


@over(["u1", "i1", "i8", "f2", "c8"])
def test_out_casts(dtype):
    host, out = samples.hard(np.dtype("i4"), 50), cupy.empty(100, dtype)[::-2]
    assert bitwise_count(cupy.asarray(host), out) is out
    assert_same(out, np.bitwise_count(host).astype(dtype))


@over(["u1", "i1", "u8"])
def test_in_place(dtype):
    host = samples.hard(dtype, 999)
    array = cupy.asarray(host)
    bitwise_count(array, out=array)
    assert_same(array, np.bitwise_count(host).astype(dtype))
