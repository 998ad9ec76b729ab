"""Inputs that fill a GPU. The largest are checked from how they were built."""

import math

import cupy
import numpy as np
import pytest

import cupyprims
from benchmarks.distributions import HARD_FOR_SORTS, draw
from cupyprims._core import runtime
from tests import samples
from tests.filter import checks as filters
from tests.oracle import (
    assert_same,
    check_extremes,
    check_sort_and_argsort,
    check_sorts,
    source_indices,
)
from tests.samples import DTYPES, over
from tests.select import checks
from tests.unique import test_ranks

pytestmark = pytest.mark.gpu("too large to emulate")
huge = pytest.mark.xdist_group("huge")  # parallel workers must not run two at once

BEYOND = 2**32 + 12_345
CHUNK = 2**27


def chunks(length):
    """Slices that cover a length, each with its positions."""
    for start in range(0, length, CHUNK):
        stop = min(length, start + CHUNK)
        yield slice(start, stop), cupy.arange(start, stop, dtype=np.int64)


def built(length, dtype, formula):
    array = cupy.empty(length, dtype)
    for part, positions in chunks(length):
        array[part] = formula(positions)
    return array


def assert_follows(array, formula):
    for part, positions in chunks(array.size):
        assert bool((array[part] == formula(positions)).all()), part


@over(DTYPES)
def test_millions_of_elements(retune_sort, dtype):
    host = samples.hard(dtype, 3_000_017)
    check_extremes(cupy.asarray(host)[1:], host[1:], ignore_nan=True)
    check_sorts(host[:1_000_003])
    retune_sort(short_length=0)
    check_sorts(host, descending=True)


@huge
def test_extremes_beyond_2_to_the_32(gigabytes):
    gigabytes(5)
    array = cupy.full(BEYOND, 7, np.uint8)
    array[2**32 + 5 :: 100], array[2**31 + 3 :: 2**30] = 1, 9
    found = [int(result) for result in cupyprims.minmax_with_indices(array)]
    assert found == [1, 2**32 + 5, 9, 2**31 + 3]


@over(["u1", "f2", "f4", "f8", "c8"])
@pytest.mark.parametrize("width", [3, 21, 256, 1001, 70_001, 1_500_001])
def test_matrices_that_fill_the_device(dtype, width):
    host = samples.tied(dtype, (40_000_000 // dtype.itemsize // width, width))
    for view, axis in ((host, 0), (host, 1), (host.T, None), (host[1:, :0:-1], None)):
        check_extremes(samples.on_device(view), view, axis=axis)


@huge
@pytest.mark.parametrize("layout", ["rows", "columns", "transposed", "reversed", "stepped"])
def test_a_slice_beyond_2_to_the_32(gigabytes, layout):
    gigabytes(9)
    memory = cupy.full(2 * BEYOND, 7, np.uint8)
    array = {
        "rows": memory.reshape(2, -1),
        "columns": memory.reshape(-1, 2).T,
        "transposed": memory.reshape(-1, 2).T,
        "reversed": memory.reshape(2, -1)[:, ::-1],
        "stepped": memory[::2].reshape(1, -1),
    }[layout]
    array[-1, 2**32 + 5 :: 100], array[-1, 2**31 + 3 :: 2**30] = 1, 9
    axis, first = (None, BEYOND) if layout == "transposed" else (1, 0)
    found = [int(x[-1]) for x in map(cupy.ravel, cupyprims.minmax_with_indices(array, axis))]
    assert found == [1, first + 2**32 + 5, 9, first + 2**31 + 3]


@huge
@pytest.mark.parametrize("axis", [0, 1])
def test_outputs_beyond_2_to_the_32(gigabytes, axis):
    gigabytes(20)
    array = cupy.empty((BEYOND, 2) if axis else (2, BEYOND), np.uint8)
    first, second = array.T if axis else array
    first[...], second[...] = 100, built(BEYOND, np.uint8, lambda i: i % 251)
    assert_follows(cupyprims.argmax(array, axis, "i1"), lambda i: i % 251 > 100)


@huge
@pytest.mark.parametrize(
    ("length", "strategy"),
    [
        (2**30 - 1, "digits"),
        (2**30 + 1, "digits"),
        (BEYOND, "digits"),
        (2**31 + 1, "buckets"),
        (2_900_000_000, "buckets"),
    ],
)
def test_sort_of_a_long_permutation(gigabytes, retune_sort, chosen, length, strategy):
    if strategy == "digits":
        retune_sort(buckets={})
    gigabytes(9 * length / 1e9 + 5)
    prime = 1_000_000_007  # multiplying by it permutes the positions, without overflow
    array = built(length, np.uint32, lambda i: i * prime % length // 2)
    assert_follows(cupyprims.sort(array, out=array), lambda i: i // 2)
    assert chosen() == [strategy]


@huge
def test_ordered_keys_beyond_2_to_the_32(gigabytes, chosen):
    gigabytes(32)
    array = built(BEYOND, np.uint8, lambda i: i >> 26)
    assert_follows(cupyprims.sort(array, end_bit=7), lambda i: i >> 26)
    array[-1] = 0
    assert_follows(cupyprims.sort(array, end_bit=7), lambda i: cupy.maximum(i - 1, 0) >> 26)
    assert chosen() == ["copy", "digits"]


@huge
@pytest.mark.parametrize("length", [13_000_003, 40_000_003])
@pytest.mark.parametrize("dtype", HARD_FOR_SORTS)
def test_distributions_at_the_tuned_sizes(dtype, length):
    """Against CuPy's stable argsort, as NumPy's would take minutes."""
    for name in ("plain", "sorted", *HARD_FOR_SORTS[dtype]):
        array = draw(cupy, dtype, length, name)
        order, bits = cupy.argsort(array), f"u{array.itemsize}"
        expected = array[order]
        assert (cupyprims.argsort(array) == order).all(), name
        assert (cupyprims.sort_by_key(array, array).values.view(bits) == expected.view(bits)).all()
        assert cupy.array_equal(cupyprims.sort(array), expected, equal_nan=True), name
        cupyprims.sort(array, stable=True, out=array)
        assert (array.view(bits) == expected.view(bits)).all(), name


@huge
@pytest.mark.parametrize("shape", [(700, 50_001), (9, 1_000_003), (3, 4_000_001)], ids=str)
@pytest.mark.parametrize("dtype", HARD_FOR_SORTS)
def test_distributions_in_long_rows(dtype, shape):
    for name in ("plain", *HARD_FOR_SORTS[dtype]):
        array = draw(cupy, dtype, shape[0] * shape[1], name).reshape(shape)
        order, bits = cupy.argsort(array), f"u{array.itemsize}"
        expected = cupy.take_along_axis(array, order, 1)
        assert (cupyprims.argsort(array) == order).all(), name
        assert (cupyprims.sort(array, stable=True).view(bits) == expected.view(bits)).all(), name


@huge
def test_argsort_in_three_stable_passes(gigabytes, sort_plans, chosen):
    gigabytes(30)
    length, prime = 600_000_000, 1_000_000_007
    array = built(length, np.int64, lambda i: (i * prime % length) << 30)
    assert_follows(cupyprims.argsort(array), lambda i: i * pow(prime, -1, length) % length)
    assert [launch.name for launch in sort_plans[0].launches].count("stable_partition") == 3
    assert chosen() == ["buckets"]


@over(["f4", "f8"])
def test_edge_values_among_millions_in_buckets(chosen, dtype):
    host = draw(np, dtype, 13_000_003, "plain")
    host[::20_011] = samples.hard(dtype, host[::20_011].size)
    check_sorts(host, descending=True)
    assert chosen()[::2] == ["buckets", "buckets", "buckets" if dtype.itemsize == 8 else "digits"]


@huge
@pytest.mark.parametrize("end_bit", [7, 8], ids=["digits", "counting"])
def test_one_digit_holds_more_than_2_to_the_32_keys(gigabytes, end_bit):
    gigabytes(14)
    array = cupy.zeros(BEYOND, np.uint8)
    array[:10] = 3
    assert_follows(cupyprims.sort(array, end_bit=end_bit), lambda i: 3 * (i >= BEYOND - 10))


@huge
def test_argsort_beyond_2_to_the_32(gigabytes):
    gigabytes(46)
    run = BEYOND // 251 + 1
    array = built(251 * run, np.uint8, lambda i: i % 251)
    assert_follows(cupyprims.argsort(array), lambda i: i % run * 251 + i // run)


@huge
def test_argsort_with_32_bit_indices_beyond_2_to_the_31(gigabytes):
    gigabytes(42)
    run = 2**31 // 60_013 + 9
    array = built(60_013 * run, np.uint16, lambda i: i % 60_013)
    assert_follows(cupyprims.argsort(array), lambda i: i % run * 60_013 + i // run)


@over(["u1", "f2", "f4", "f8", "c8"])
@pytest.mark.parametrize("width", [3, 200, 1500, 7000, 20_000, 300_001])
def test_sorts_of_matrices_that_fill_the_device(dtype, width):
    host = samples.hard(dtype, 3_000_000 // width * width).reshape(-1, width)
    check_sort_and_argsort(host)
    check_sort_and_argsort(np.ascontiguousarray(host.T), descending=True, axis=0)


@huge
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("length", [2, 3001, 100_003])
def test_sort_of_many_rows_beyond_2_to_the_32(gigabytes, axis, length):
    """Each row is a rotation of one ramp, raised by an amount of its own."""
    gigabytes(20)
    count = BEYOND // length + 1

    def element(i, rotated):
        row, position = divmod(i, length) if axis else divmod(i, count)[::-1]
        return (position + rotated * row) % length * 200 // length + row % 53

    array = built(count * length, np.uint8, lambda i: element(i, True))
    matrix = array.reshape((count, length) if axis else (length, count))
    cupyprims.sort(matrix, axis, out=matrix)
    assert_follows(array, lambda i: element(i, False))


@huge
@samples.every_border
def test_borders_beyond_32_bits(gigabytes, border):
    gigabytes(20)

    def element(indices):
        return cupy.where(indices < 0, 0, indices % 251 + 1).astype(np.uint8)

    def at(coordinates):
        return element(source_indices(coordinates, BEYOND, border, cupy))

    array = built(BEYOND, np.uint8, element)
    assert_follows(cupyprims.pad(array, (1001, 77), border), lambda i: at(i - 1001))
    wrapped = cupyprims.BorderWrap(array, border)
    assert_follows(wrapped[BEYOND + 999 : -999 : -3], lambda i: at(BEYOND + 999 - 3 * i))
    coordinates = cupy.arange(-5 * BEYOND, 5 * BEYOND, 1_000_003)
    assert bool((wrapped[coordinates] == at(coordinates)).all())


@huge
@pytest.mark.parametrize("width", [46_330, 46_400, 66_000])  # just below 2**31, above, and 2**32
def test_a_small_image_padded_to_billions(gigabytes, width):
    gigabytes(12)
    image = cupy.arange(7 * 1000).astype(np.uint8).reshape(7, 1000)
    for view in (image, image[:, :5]):
        height, length = view.shape
        padded = cupyprims.pad(view, ((width - height, 0), (0, width - length)), "wrap")
        assert_follows(
            padded.reshape(-1),
            lambda i, v=view: v[(i // width - width) % v.shape[0], i % width % v.shape[1]],
        )
        del padded


@over(["u1", "f2", "f4", "c16"])
@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric", "wrap"])
def test_pads_of_millions(dtype, mode):
    for shape, widths in (
        ((1081, 1921), (7, 900)),
        ((3, 401, 803, 3), ((0, 0), (5, 4), (3, 6), (0, 0))),
        ((5000, 3, 13, 14), ((0, 0), (0, 0), (1, 1), (2, 1))),
        ((301, 403, 3), ((150, 700), (200, 900), (0, 0))),
    ):
        host = samples.hard(dtype, np.prod(shape)).reshape(shape)
        assert_same(cupyprims.pad(cupy.asarray(host), widths, mode), np.pad(host, widths, mode))


def test_a_pad_too_large_to_allocate_is_refused_before_any_compile(monkeypatch):
    monkeypatch.setattr(runtime, "load_all", None)
    with pytest.raises(cupy.cuda.memory.OutOfMemoryError):
        cupyprims.pad(cupy.ones((2, 2), "f4"), 10**8, "wrap")


@huge
@pytest.mark.parametrize("view", ["whole", "shifted", "reversed", "crop"])
def test_bitwise_count_beyond_2_to_the_32(gigabytes, view):
    gigabytes(16)
    array = built(2**32 + 2**17, "u1", lambda i: i % 251)
    array = {
        "whole": array[:BEYOND],
        "shifted": array[1:],
        "reversed": array[::-1],
        "crop": array.reshape(-1, 2**16)[:, 1:],
    }[view]
    counts, table = cupyprims.bitwise_count(array), cupy.asarray(np.bitwise_count(np.arange(256)))
    step = CHUNK // array[0].size
    for start in range(0, len(array), step):
        assert (counts[start : start + step] == table[array[start : start + step]]).all()


@huge
def test_float4_in_place_beyond_2_to_the_32_floats(gigabytes):
    gigabytes(24)
    flat = built(2**32 + 2**12, "f4", lambda i: i % 1021)
    vectors = flat.reshape(-1, 2, 4)
    cupyprims.float4.multiply(vectors, cupy.asarray([1, 2, 3, 4], "f4"), vectors)
    cupyprims.float4.add(vectors, cupy.arange(8, dtype="f4").reshape(2, 4), vectors)
    for part, i in chunks(flat.size):
        assert (flat[part] == i % 1021 * (i % 4 + 1) + i % 8).all()


@over(["u1", "f2", "i4", "f4", "f8"])
def test_selections_at_the_tuned_sizes(dtype):
    for shape in ((1, 1_000_003), (7, 40_001), (150, 1000), (1500, 97)):
        host = draw(np, dtype, np.prod(shape), "plain").reshape(shape)
        checks.check_everything(host, k=16)
    checks.check_everything(host, axis=0)


@pytest.mark.parametrize("values", ["few", "sorted", "reversed", "cluster", "fooling_bracket"])
@over(["f4", "f8"])
def test_selections_in_hard_data(dtype, values):
    checks.check_everything(draw(np, dtype, 1_500_007, values), k=200)


def test_a_million_short_rows_are_made_unique():
    host = np.random.default_rng(0).integers(0, 100, (1_000_000, 3), "i4")
    codes = host @ np.array([10_000, 100, 1])
    _, *expected = np.unique(codes, True, True, True)
    found = cupyprims.unique(cupy.asarray(host), True, True, True, axis=0)
    for result, answer in zip(found, (host[expected[0]], *expected), strict=True):
        assert_same(result, answer)


@huge
def test_selections_beyond_2_to_the_32(gigabytes):
    gigabytes(40)
    array = built(BEYOND, np.int16, lambda positions: positions % 1001)
    array[[5, 2**32 + 7]] = 2000, 3000
    values, indices = cupyprims.top_k(array, 4)
    assert (values.tolist(), indices.tolist()) == (
        [3000, 2000, 1000, 1000],
        [2**32 + 7, 5, 1000, 2001],
    )
    assert float(cupyprims.median(array)) == 500
    values, counts = cupyprims.unique(array, return_counts=True)
    assert (values.size, int(counts.sum())) == (1003, BEYOND)

    del array
    array = built(BEYOND, np.uint32, lambda positions: (BEYOND - 1 - positions) // 2)
    found = cupyprims.partition(array, 2**32 + 1)
    assert int(found[2**32 + 1]) == int(cupyprims.max(found[: 2**32 + 1])) == 2**31
    assert int(cupyprims.min(found[2**32 + 2 :])) == 2**31 + 1
    assert int(found.sum(dtype="u8")) == int(array.sum(dtype="u8"))


@huge
def test_searches_beyond_2_to_the_32(gigabytes):
    gigabytes(62)
    array = built(BEYOND, np.uint8, lambda i: i >> 25)
    assert cupyprims.searchsorted(array, [1, 128, 129]).tolist() == [2**25, 2**32, BEYOND]
    found = cupyprims.isin(array, array[[0, -1]])
    assert found.size == BEYOND
    assert_follows(found, lambda i: (i < 2**25) | (i >= 2**32))
    del found
    found = cupyprims.searchsorted(array, array[: 2**29][::-1], "right")  # in a tree
    assert found[[0, -1]].tolist() == [2**29, 2**25]
    del found
    found = cupyprims.digitize(array, np.array([64, 128], "u1"))
    assert found.size == BEYOND
    assert_follows(found, lambda i: i >> 31)


@huge
def test_ranks_of_a_row_beyond_2_to_the_30_and_of_rows_beyond_2_to_the_32(gigabytes):
    gigabytes(62)
    ranks = cupyprims.rankdata(built(length := 2**30 + 2**20, np.uint8, lambda i: i % 256))
    assert ranks.size == length
    assert_follows(ranks, lambda i: (i % 256 + 0.5) * (length // 256) + 0.5)
    del ranks
    rows = built(2**32 + 2**12, np.uint8, lambda i: i % 256).reshape(-1, 512)
    ranks = cupyprims.rankdata(rows, "max", axis=1).reshape(-1)
    assert ranks.size == rows.size
    assert_follows(ranks, lambda i: i % 256 * 2 + 2)


@over(["u1", "f2", "f4"])
@pytest.mark.parametrize("length", [16_385, 20_480, 24_576])
def test_the_longest_rows_on_chip(dtype, length):
    host = draw(np, dtype, 140 * length, "hot" if dtype.kind == "f" else "plain").reshape(140, -1)
    check_sorts(host)
    test_ranks.check(host, 1, ["average"])


@over(["u1", "i2", "f2"])
@pytest.mark.parametrize("k", [7, 900])
def test_the_top_of_narrow_rows_that_a_block_reads_in_words(dtype, k):
    checks.check_top(samples.hard(dtype, 5 * 40_001).reshape(5, -1), k)


@huge
@pytest.mark.parametrize("shape", [(BEYOND,), (2**16 + 1, 2**16)], ids=["signal", "image"])
def test_filters_beyond_2_to_the_32(gigabytes, shape):
    gigabytes(16)
    array = built(math.prod(shape), np.uint8, lambda i: i * i // 7 % 251).reshape(shape)
    margins = (400,) if len(shape) == 1 else (20, 20)
    notched = np.arange(math.prod(margins)).reshape(margins) > 0
    windows = [("median", dict(size=n)) for n in ((3, 301) if len(shape) == 1 else (3, 13))]
    windows += [
        ("maximum", dict(size=3)),
        ("minimum", dict(footprint=notched)),
    ]
    for name, window in windows:
        found = filters.run(name, array, **window)
        corner, inner = (tuple(slice(-k * n, None) for n in margins) for k in (2, 1))
        assert_same(found[inner], filters.expected(name, array[corner].get(), **window)[inner])
        del found
