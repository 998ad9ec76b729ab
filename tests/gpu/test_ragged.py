"""Segments and labels at the real tuning, beyond 2**32 elements, and from several threads."""

from concurrent.futures import ThreadPoolExecutor

import cupy
import numpy as np
import pytest

from benchmarks import ragged
from benchmarks.distributions import draw
from cupyprims import ndimage, segmented
from tests import samples
from tests.gpu.test_large import BEYOND, assert_follows, built, huge
from tests.label import checks as regions
from tests.oracle import assert_same
from tests.samples import DTYPES, over
from tests.segmented import checks

pytestmark = pytest.mark.gpu("too large to emulate")

LIMITS = [2, 8, *(base << shift for base in (16, 24) for shift in range(13))]
EDGES = [0, *(limit + more for limit in LIMITS for more in (0, 1)), 0, 1_000_003]


@over(DTYPES)
def test_lengths_at_the_edge_of_each_regime(dtype):
    offsets = checks.offsets_of(np.random.default_rng(0).permutation(EDGES), first=5)
    checks.check_everything(samples.hard(dtype, offsets[-1] + 3), offsets)


@pytest.mark.parametrize("values", ["plain", "few", "sorted"])
@pytest.mark.parametrize(
    ("lengths", "size"),
    [
        ("about1", 2**14),
        ("mostly_empty", 2**15),
        ("one_half", 2**19),
        ("power", 2**20),
        ("about300", 2**22),
        ("about50000", 2**24),
    ],
)
def test_mixes(lengths, size, values):
    host, offsets = draw(np, "f4", size, values), ragged.offsets(size, lengths)
    checks.check_everything(host, offsets)
    checks.check_medians(host, offsets)
    checks.check_sort_by_key(host, np.arange(size, 0, -1, "i4"), offsets, descending=True)
    checks.check_top(host, offsets, 40, "smallest")


@pytest.mark.parametrize("lengths", ["about4", "about15", "about200", "power"])
def test_more_segments_than_the_grid_has_lanes(lengths):
    """Against CuPy's sort by segment and value, as a loop would take too long."""
    array, offsets = draw(cupy, "f4", 2**25, "plain"), cupy.asarray(ragged.offsets(2**25, lengths))
    starts, sizes = offsets[:-1], cupy.diff(offsets)
    numbers = cupy.searchsorted(offsets, cupy.arange(array.size), "right") - 1
    order = cupy.lexsort(cupy.stack([array.astype("f8"), numbers.astype("f8")]))
    expected, within, filled = array[order], order - offsets[numbers], sizes > 0
    assert cupy.array_equal(segmented.sort(array, offsets), expected)
    assert cupy.array_equal(segmented.argsort(array, offsets), within)
    firsts = cupy.where(filled, within[starts], -1)
    assert cupy.array_equal(segmented.argmin(array, offsets), firsts)
    assert cupy.array_equal(
        segmented.top_k(array, offsets, 2, mode="smallest").indices[:, 0], firsts
    )
    middles = cupy.where(filled, expected[starts + (sizes - 1) // 2], cupy.nan)
    assert cupy.array_equal(
        segmented.quantile(array, offsets, 0.5, method="lower"), middles, equal_nan=True
    )


@pytest.mark.parametrize("kind", ["cells", "scattered3", "scattered5000"])
@over(("u1", "f2", "f4", "i8"))
def test_regions(dtype, kind):
    labels, _ = ragged.labels((1024, 1536), kind)
    index = np.random.default_rng(0).permutation(labels.max() + 2)
    host = samples.tied(dtype, labels.shape)
    expected = regions.answers(host, labels, index[:40])
    for wanted in (index, np.sort(index)):  # with the hash table, and without
        places = np.argsort(wanted)[index[:40]]
        *extremes, at_least, at_greatest = ndimage.extrema(
            cupy.asarray(host), cupy.asarray(labels), wanted
        )
        medians = ndimage.median(cupy.asarray(host), cupy.asarray(labels), wanted)
        for found, answer in zip((*extremes, medians), (*expected[:2], expected[4]), strict=True):
            np.testing.assert_array_equal(found.get()[places], answer)
        assert [[x[i] for i in places] for x in (at_least, at_greatest)] == list(expected[2:4])


def test_a_million_regions():
    array, labels = draw(cupy, "f4", 3 << 20, "plain"), cupy.arange(3 << 20) % (1 << 20) * 7
    index, in_order = cupy.arange(1 << 20) * 7, cupy.sort(array.reshape(3, -1), 0)
    for function, expected in zip(
        (ndimage.minimum, ndimage.median, ndimage.maximum), in_order, strict=True
    ):
        assert cupy.array_equal(function(array, labels, index), expected)


@huge
def test_segments_beyond_2_to_the_32(gigabytes):
    """One is itself beyond, and segments for a block and for a lane follow it."""
    gigabytes(60)
    array = built(BEYOND, np.int8, lambda positions: positions % 101)
    end = 2**32 + 9
    offsets, tail = [3, end, end + 12_000, end + 12_020], array[end:].get()
    array[[2**32 + 5, 2**32 + 7]] = 120, -5
    others = checks.offsets_of([12_000, 20])

    found = segmented.minmax_with_indices(array, offsets)
    assert [int(x[0]) for x in found] == [-5, 2**32 + 4, 120, 2**32 + 2]
    for result, answer in zip(found, checks.extremes(tail, others), strict=True):
        assert_same(result[1:], answer)
    assert segmented.top_k(array, offsets, 2).indices[0].tolist() == [2**32 + 2, 97]
    assert segmented.median(array, offsets).tolist() == [
        50,
        *map(np.median, checks.slices(tail, others)),
    ]

    within, overall = checks.orders(tail, others)
    ordered = segmented.sort(array, offsets)
    assert_same(ordered[end:], tail[overall])
    assert (ordered[:5].tolist(), int(ordered[end - 1])) == ([0, 1, 2, -5, 0], 120)
    assert bool((ordered[3 : end - 1] <= ordered[4:end]).all())
    del ordered
    indices = segmented.argsort(array, offsets)
    assert_same(indices[end:], within)
    assert (indices[:5].tolist(), int(indices[end - 1])) == ([-1, -1, -1, 2**32 + 4, 98], 2**32 + 2)


@huge
def test_more_than_2_to_the_32_segments(gigabytes):
    gigabytes(40)
    offsets, array = (
        built(BEYOND + 1, np.int32, lambda i: i // 2**22),
        cupy.arange(1, 1025, dtype="i2"),
    )
    assert_follows(
        segmented.max(array, offsets), lambda i: (i % 2**22 == 2**22 - 1) * (i // 2**22 + 1)
    )
    assert cupy.array_equal(segmented.sort(array, offsets, descending=True), array)


@huge
def test_regions_beyond_2_to_the_32(gigabytes):
    gigabytes(30)
    array = built(BEYOND, np.int8, lambda positions: positions % 101)
    labels = built(BEYOND, np.int8, lambda positions: positions < 2**32 + 101)
    array[[2**32 + 5, 2**32 + 500]] = 120, -5
    least, greatest, at_least, at_greatest = ndimage.extrema(array, labels, [1, 0])
    assert (least.tolist(), greatest.tolist()) == ([0, -5], [120, 100])
    assert (at_least, at_greatest[0]) == ([(0,), (2**32 + 500,)], (2**32 + 5,))
    assert ndimage.median(array, labels, [1, 0]).tolist() == [
        50,
        np.median(array[2**32 + 101 :].get()),
    ]


def test_each_thread_gets_its_own_verdict():
    host = draw(np, "f4", 100_000, "plain")
    array, good = cupy.asarray(host), [0, 10, 3000, 100_000]
    expected = host[checks.orders(host, good)[1]]

    def work(number):
        with cupy.cuda.Stream():
            for _ in range(50):
                if number % 2:
                    assert_same(segmented.sort(array, good), expected)
                else:
                    with pytest.raises(ValueError, match="must not fall"):
                        segmented.sort(array, [0, 9, 5])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
