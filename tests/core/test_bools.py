"""A bool is true whatever its byte is, as long as that is not zero."""

import cupy
import numpy as np
import pytest

import cupyprims
from tests import oracle, samples
from tests.oracle import assert_same
from tests.reduce import test_header as test_block_minmax
from tests.select import checks
from tests.sort import test_block_radix_sort

pytestmark = pytest.mark.usefixtures("small_selection")


def from_bytes(values):
    return cupy.asarray(np.asarray(values, "u1")).view("?")


def bools(*shape, true_share=0.5):
    """On the device with any bytes, and on the host with 0 and 1."""
    rng = np.random.default_rng(0)
    host = rng.random(shape) < true_share
    return from_bytes(host * rng.choice([1, 2, 127, 128, 254, 255], shape)), host


def test_small_cases():
    assert float(cupyprims.median(from_bytes([255, 0, 255]))) == 1
    assert int(cupyprims.argmax(from_bytes([0, 1, 255, 0, 2, 1]))) == 1
    assert_same(cupyprims.unique(from_bytes([0, 1, 255, 0, 2])), np.array([False, True]))
    assert cupyprims.bitwise_count(from_bytes([255, 0, 2])).tolist() == [1, 0, 1]


@pytest.mark.sanitize
@pytest.mark.parametrize("true_share", [0.002, 0.5, 1])
@pytest.mark.parametrize(
    ("shape", "axis", "kernel"),
    [
        ((9001,), None, "flat"),
        ((9, 1001), 1, "rows"),
        ((900, 7), 1, "slabs"),
        ((90, 100), 0, "columns"),
        ((3, 5, 7), (0, 2), "strided"),
    ],
)
def test_extremes(plans, shape, axis, kernel, true_share):
    array, host = bools(*shape, true_share=true_share)
    oracle.check_extremes(array, host, axis=axis)
    assert_same(cupyprims.max(array, axis), host.max(axis))
    assert plans[0].launches[0].name == kernel


@pytest.mark.sanitize
@samples.both_directions
@pytest.mark.parametrize(
    ("shape", "axis"), [((9, 7), 1), ((3, 200), 1), ((2, 1500), 1), ((700, 3), 0)]
)
def test_sorts(shape, axis, descending):
    array, host = bools(*shape)
    order = oracle.stable_order(host, descending, axis)
    expected, options = oracle.taken(host, order, axis), {"axis": axis, "descending": descending}
    assert_same(cupyprims.sort(array, **options), expected)
    assert_same(cupyprims.argsort(array, **options), order)
    assert_same(cupyprims.sort_with_indices(array, **options).values, expected)
    positions = cupy.asarray(np.indices(shape)[axis])
    assert_same(cupyprims.sort_by_key(array, positions, **options).values, order)


@pytest.mark.sanitize
@pytest.mark.usefixtures("small_strategies")
@samples.both_directions
def test_a_counted_row_and_one_that_is_in_order(descending, chosen):
    array, host = bools(3000)
    expected = oracle.taken(host, oracle.stable_order(host, descending))
    assert_same(cupyprims.sort(array, descending=descending), expected)
    in_order = from_bytes(expected * np.random.default_rng(0).integers(1, 256, host.size))
    assert_same(cupyprims.argsort(in_order, descending=descending), np.arange(host.size))
    assert chosen() == ["copy"]


@pytest.mark.sanitize
@pytest.mark.parametrize("true_share", [0.01, 0.7])
@pytest.mark.parametrize("length", [12, 200, 5000], ids=["network", "block", "sieve"])
def test_selections(length, true_share):
    array, host = bools(3, length, true_share=true_share)
    for mode in ("largest", "smallest"):
        checks.check_top(host, 3, mode, array=array)
    checks.check_partitions(host, length // 2, array=array)
    checks.check_medians(host, 1, array)
    checks.check_quantiles(host, [0, 0.3, 1], 1, "nearest", array)


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_unique(axis):
    array, host = bools(40, 3)
    found = cupyprims.unique(array, True, True, True, axis)
    for result, expected in zip(found, np.unique(host, True, True, True, axis), strict=True):
        assert_same(result.reshape(expected.shape), expected)


def test_searches_sets_and_ranks(small_runs):
    array, host = bools(300)
    in_order = np.array([False, True, True])
    assert_same(cupyprims.searchsorted(cupy.asarray(in_order), array), in_order.searchsorted(host))
    assert_same(cupyprims.isin(array, [1]), host)
    assert_same(cupyprims.unique_inverse(array).inverse_indices, host.astype(int))
    assert_same(cupyprims.rankdata(array, "dense"), host + 1.0)
    assert_same(cupyprims.max(cupy.arange(300), initial=0, where=array), np.flatnonzero(host)[-1])


def test_lexsort():
    array, host = bools(3, 100)
    assert_same(cupyprims.lexsort(array), np.lexsort(host))


@pytest.mark.sanitize
@pytest.mark.parametrize("view", [np.s_[:], np.s_[0, 1:], np.s_[:, 0], np.s_[1:, 1:]], ids=str)
def test_integer_functions(view):
    array, host = (x[view] for x in bools(5, 101))
    assert_same(cupyprims.bitwise_count(array), host.astype("u1"))
    assert_same(cupyprims.intrinsics.clzll(array), (64 - host).astype("i4"))
    assert_same(cupyprims.intrinsics.usad(array, 0, array), 2 * host.astype("u4"))


@pytest.mark.parametrize(
    ("mode", "keywords"),
    [
        *((mode, {}) for mode in ("maximum", "minimum", "mean", "median", "linear_ramp")),
        ("reflect", {"reflect_type": "odd"}),
    ],
)
def test_computed_pads(mode, keywords):
    array, host = bools(4, 5)
    assert_same(cupyprims.pad(array, 2, mode, **keywords), np.pad(host, 2, mode, **keywords))


@samples.over(["i2", "f4"])
def test_casts(dtype):
    true, numbers = from_bytes(254), cupy.asarray([5], dtype)
    assert int(cupyprims.max(true, out=cupy.empty((), dtype))) == 1
    assert cupyprims.pad(numbers, 1, constant_values=true).tolist() == [1, 5, 1]
    assert cupyprims.BorderWrap(numbers, value=true)[-1:1].tolist() == [1, 5]
    assert cupyprims.quantile(cupy.asarray([3, 7]), from_bytes([0, 255])).tolist() == [3, 7]


def test_border_wrap_in_a_kernel():
    wrapped = cupyprims.BorderWrap(from_bytes([2, 0, 255]), value=from_bytes(128))
    source = f"""extern "C" __global__ void run({wrapped.cuda_type} mask, int* numbers) {{
        numbers[threadIdx.x] = mask(threadIdx.x - 1);
    }}"""
    kernel = cupy.RawKernel(cupyprims.device_source("border_wrap") + source, "run")
    numbers = cupy.empty(32, "i4")
    kernel((1,), (32,), (wrapped.kernel_arg(), numbers))
    assert numbers.tolist()[:5] == [1, 1, 0, 1, 1]


@pytest.mark.gpu("g++ may assume that a bool which the user's own kernel loads is 0 or 1")
def test_block_headers():
    array, host = bools(256)
    at_highs = test_block_minmax.search(from_bytes([0, 2, 255, 1]), "bool", threads=64)[3]
    assert at_highs.tolist() == [1] * 64
    order = test_block_radix_sort.sort_tiles(array, cupy.arange(256, dtype="i4"))[1]
    assert order.tolist() == oracle.stable_order(host).tolist()
