"""What order comes out."""

import cupy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cupyprims
from tests import samples
from tests.oracle import assert_same, check_sorts, stable_order
from tests.samples import COMPLEX, DTYPES, INTEGERS, at_byte_offset, both_directions, over

NAN, INF = float("nan"), float("inf")
pytestmark = pytest.mark.usefixtures("small_tiles")


@over(DTYPES + COMPLEX)
@given(data=st.data())
def test_any_values_length_and_alignment(dtype, data):
    host = data.draw(samples.arrays(dtype, 1500, min_length=0))
    array = at_byte_offset(host, data.draw(st.integers(0, 15)) * dtype.itemsize)
    check_sorts(host, data.draw(st.booleans()), array)


@over(DTYPES + COMPLEX)
@both_directions
def test_edge_values_over_many_tiles(dtype, descending):
    check_sorts(samples.hard(dtype, 4500), descending)


@pytest.mark.parametrize(
    ("values", "dtype", "descending", "order"),
    [
        ([-NAN, INF, NAN, -INF, 0], "f4", False, [3, 4, 1, 0, 2]),
        ([1, NAN, 3, 1, NAN, 3], "f4", True, [2, 5, 0, 3, 1, 4]),
        ([-128, 0, 127, 0], "i1", True, [2, 1, 3, 0]),
        ([0.0, -0.0, 0.0, -0.0], "f8", False, [0, 1, 2, 3]),
        ([1e-40, 0, -1e-40], "f4", False, [2, 1, 0]),
        ([2**63, 2**63 - 1], "u8", False, [1, 0]),
        (
            [complex(NAN, NAN), complex(NAN, 1), complex(2, NAN), 9, complex(1, NAN)],
            "c8",
            False,
            [3, 4, 2, 1, 0],
        ),
        (
            [complex(NAN, 1), complex(1, NAN), 1 + 1j, complex(NAN, 2), 1 + 2j],
            "c16",
            True,
            [4, 2, 1, 3, 0],
        ),
        ([complex(0.0, 2), complex(-0.0, 1), complex(0.0, 1)], "c16", False, [1, 2, 0]),
    ],
)
def test_pinned_values(values, dtype, descending, order):
    array = cupy.asarray(np.array(values, dtype))
    assert cupyprims.argsort(array, descending=descending).tolist() == order
    columns = cupy.asarray(np.repeat(np.array(values, dtype)[:, None], 40, axis=1))
    assert cupyprims.argsort(columns, 0, descending=descending).T.tolist() == [order] * 40


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.5.0", reason="needs NumPy 2.5")
@over(["?", "i1", "u4", "f4", "c8", "c16"])
def test_the_oracle_descends_as_numpy_does(dtype):
    host = samples.hard(dtype, 3000)
    assert np.array_equal(stable_order(host, True), np.argsort(host, stable=True, descending=True))


def order_by_bits(host, begin, end, descending):
    bits = host.view(f"u{host.itemsize}").astype(object)
    if host.dtype.kind == "i":
        bits ^= 1 << 8 * host.itemsize - 1
    return stable_order(((bits >> begin) % (1 << end - begin)).astype(np.uint64), descending)


@over(INTEGERS)
@given(data=st.data())
def test_bit_ranges(dtype, data):
    host = data.draw(samples.arrays(dtype, 1200))
    bit = st.integers(0, 8 * dtype.itemsize)
    begin, end = sorted(data.draw(st.tuples(bit, bit)))
    options = {"begin_bit": begin, "end_bit": end, "descending": data.draw(st.booleans())}
    order = order_by_bits(host, begin, end, options["descending"])

    array = cupy.asarray(host)
    assert_same(cupyprims.argsort(array, **options), order)
    assert_same(cupyprims.sort_with_indices(array, **options).values, host[order])
    labels = np.arange(host.size, dtype=np.int32)
    assert_same(cupyprims.sort_by_key(array, cupy.asarray(labels), **options).values, labels[order])
    assert_same(cupyprims.sort(array, **options), host[order])
    assert_same(cupyprims.sort(array, out=array, **options), host[order])


@over(["u1", "i2", "f4", "f8"])
@pytest.mark.parametrize("value_dtype", ["?", "f2", "f4", "i8", "c8", "c16"])
@pytest.mark.sanitize
def test_values_of_any_dtype(dtype, value_dtype):
    host = samples.hard(dtype, 1300)
    raw = np.random.default_rng(1).integers(0, 2, 1300 * np.dtype(value_dtype).itemsize, np.uint8)
    values = raw.view(value_dtype)
    found = cupyprims.sort_by_key(cupy.asarray(host), at_byte_offset(values, 1))
    assert_same(found.keys, host[stable_order(host)])
    assert_same(found.values, values[stable_order(host)])
