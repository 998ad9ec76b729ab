"""Each kernel file at the real tuning, which follows the card's limits."""

import cupy
import numpy as np
import pytest

import cupyprims
from benchmarks.distributions import ball, draw
from cupyprims._core import runtime, specs
from tests import oracle, samples
from tests.filter import checks as filters
from tests.filter.test_kernels import run_each_kernel
from tests.fixtures.tunings import use_trees_and_sets
from tests.label import checks as regions
from tests.label.test_answers import patches
from tests.oracle import assert_same
from tests.search import test_searchsorted
from tests.segmented import checks as segmented
from tests.select import checks
from tests.select.test_nanquantiles import check_weighted
from tests.unique import test_ranks

pytestmark = pytest.mark.every_kernel


def extremes(shape, axis=None, view=np.s_[...]):
    def check(dtype):
        host = samples.tied(dtype, shape)[view]
        oracle.check_extremes(samples.on_device(host), host, axis=axis)

    return check


def sorts(shape, axis=-1):
    return lambda dtype: oracle.check_sorts(samples.tied(dtype, shape), axis=axis)


def long_sort(dtype):
    for kind in ("plain", "sorted"):
        host = draw(np, dtype, 13_000_000, kind)
        assert_same(cupyprims.sort(cupy.asarray(host)), np.sort(host))


def long_stable_sorts(dtype):
    oracle.check_sorts(draw(np, dtype, 5_000_000, "hot"))


def selections(shape):
    return lambda dtype: checks.check_everything(samples.tied(dtype, shape))


def many_quantiles(dtype):
    checks.check_quantiles(samples.tied(dtype, (3, 20_000)), np.linspace(0, 1, 30), 1)


def distinct_rows(dtype, count=20_000):
    host = samples.random_bits(np.dtype("u1"), 3 * count).reshape(-1, 3).astype(dtype) // 32
    found = cupyprims.unique(cupy.asarray(host), return_counts=True, axis=0)
    for result, expected in zip(found, np.unique(host, return_counts=True, axis=0), strict=True):
        assert_same(result, expected)


def weighted(dtype, count=300_000):
    host = samples.tied(dtype, (2, count))
    check_weighted(np.nan_to_num(host), np.arange(count) % 5, 1)


def columns(dtype, count=40_000):
    checks.check_medians(samples.tied(dtype, (13, count)), 0)


def short_keys(dtype, count=20_000):
    host = samples.tied(dtype, (4, count))
    assert_same(cupyprims.lexsort(cupy.asarray(host)), np.lexsort(host))


def ranks(shape, axis=-1):
    return lambda dtype: test_ranks.check(samples.tied(dtype, shape), axis)


def inverse(dtype, count=5_000_000):
    host = (samples.random_bits(np.dtype("u4"), count) % count).astype(dtype)
    for result, expected in zip(
        cupyprims.unique_inverse(cupy.asarray(host)), np.unique_inverse(host), strict=True
    ):
        assert_same(result, expected)


def searches(dtype, count=1_000_000):
    host = samples.hard(dtype, count)
    for length, queries in ((9, count), (count // 2, count), (count // 2, 9)):
        test_searchsorted.check(bins := np.sort(host[:length]), host[:queries])
    assert_same(cupyprims.digitize(cupy.asarray(host), bins), bins.searchsorted(host, "right"))
    for members in (host[: count // 9], host[::2]):
        assert_same(cupyprims.isin(cupy.asarray(host), members), np.isin(host, members))


def borders(dtype, count=40_000):
    for shape in ((count // 100, 2000), (count, 9)):
        host = samples.tied(dtype, shape)
        assert_same(cupyprims.pad(cupy.asarray(host), 3, "reflect"), np.pad(host, 3, "reflect"))
    rows = np.arange(-50_000, 50_000, 7)
    assert_same(cupyprims.BorderWrap(cupy.asarray(host), "wrap")[rows], host[rows % count])


def counts_of_bits(dtype):
    host = samples.random_bits(np.dtype(f"u{dtype.itemsize}"), 100_001)
    assert_same(cupyprims.bitwise_count(cupy.asarray(host)), np.bitwise_count(host))


def windows(name, shape, **window):
    return lambda dtype: filters.check(name, samples.tied(dtype, shape), **window)


def segments(dtype):
    offsets = segmented.offsets_of([3, 0, 12, 30, 100, 900, 3000, 10_000, 100_000] * 3)
    segmented.check_everything(host := samples.tied(dtype, offsets[-1]), offsets)
    segmented.check_top(host, offsets, 300)


def labels(dtype):
    regions.check(samples.tied(dtype, (300, 500)), patches(30, (300, 500)), [5, 0, 30, 9, 99])


def chunked_medians(dtype, count=1_000_000):
    da, on_dask = map(pytest.importorskip, ("dask.array", "cupyprims.dask"))
    a = da.from_array(cupy.asarray(host := samples.tied(dtype, 2 * count)), count)
    found = on_dask.nanmedian(a).compute(scheduler="synchronous")
    oracle.assert_equal(found, checks.by_slices(checks.nanmedian_of, host, None))


EVERY_WIDTH = ("u1", "f2", "f4", "i8")
#: The files that a check must reach, the check, and its dtypes.
CASES = [
    ("flat", extremes((3_000_001,)), EVERY_WIDTH),
    ("rows", extremes((300, 5001), 1), EVERY_WIDTH),
    ("slabs", extremes((100_000, 7), 1), EVERY_WIDTH),
    ("columns combine", extremes((40_000, 1000), 0), ("u1", "f4")),
    ("strided", extremes((1_000_000,), view=np.s_[::3]), ("f4", "c16")),
    ("short_rows", sorts((5000, 30)), EVERY_WIDTH),
    ("block_rows", sorts((150, 3000)), EVERY_WIDTH),
    ("block_rows", sorts((3, 3000)), EVERY_WIDTH),
    ("copy_rows histogram onesweep", sorts((100_000, 3), 0), (*EVERY_WIDTH, "c16")),
    ("count_values fill", long_sort, ("u1", "i2")),
    ("presorted sample count_buckets partition finish", long_sort, ("f4", "i8")),
    ("stable_partition ties", long_stable_sorts, ("f8",)),
    ("select_short", selections((500, 25)), EVERY_WIDTH),
    ("select_block", selections((20, 5000)), EVERY_WIDTH),
    ("bracket sieve settle", selections((2, 400_000)), EVERY_WIDTH),
    ("pick", many_quantiles, ("f4", "i8")),
    ("mark_runs write_runs pack_columns take", distinct_rows, ("u1", "f4")),
    ("accumulate", weighted, ("f4",)),
    ("select_columns", columns, ("u1", "f2")),
    ("first_runs merge_runs", short_keys, EVERY_WIDTH),
    ("short_rows", ranks((5000, 30)), EVERY_WIDTH),
    ("block_rows", ranks((150, 3000)), EVERY_WIDTH),
    ("mark_runs code_ranks", ranks((3, 100_000)), ("f2", "i8")),
    ("place_ranks", ranks((2_700_000,)), ("f4",)),
    ("unpack_ranks", ranks((30_000, 3), 0), ("f4",)),
    ("mark_slots count_marks list_slots number_slots", inverse, ("u1", "i4", "i8")),
    ("bisect check_order build_tree descend build_set probe_set", searches, EVERY_WIDTH),
    ("packs elements gather", borders, ("u1", "f4")),
    ("network", windows("median", (300, 500), size=5), EVERY_WIDTH),
    ("sorted_region", windows("median", (200, 400), size=15), EVERY_WIDTH),
    ("sorted_slabs", windows("median", (20, 40), size=191), ("u1", "f4")),
    ("separable", windows("maximum", (300, 500), size=(3, 21)), EVERY_WIDTH),
    ("chord_minima", windows("minimum", (200, 400), footprint=ball(19)), EVERY_WIDTH),
    (
        "survey short_segments select_segments take_top cut_tiles segment_tiles join_tiles",
        segments,
        EVERY_WIDTH,
    ),
    ("hash_index fold_regions place_regions group_regions write_regions", labels, EVERY_WIDTH),
    ("sieve_chunk join_pieces interpolate", chunked_medians, EVERY_WIDTH),
    ("chunks", counts_of_bits, ("u1", "i8")),
]


def test_no_file_is_left_out():
    files = sorted(path.stem for path in specs.SOURCE_ROOT.rglob("*.cu"))
    assert sorted({name for names, *_ in CASES for name in names.split()}) == files


@pytest.mark.gpu("these sizes would take the emulator hours")
@pytest.mark.parametrize(
    ("names", "check", "dtype"),
    [
        pytest.param(names, check, np.dtype(dtype), id=f"{names.split()[0]}-{dtype}")
        for names, check, dtypes in CASES
        for dtype in dtypes
    ],
)
def test_kernels(watch_plans, names, check, dtype):
    plans = watch_plans()
    check(dtype)
    reached = {launch.name for plan in plans for launch in plan.launches}
    expected = set(names.split())
    if runtime.device_facts(runtime.current_device()).shared_per_block <= 64 << 10:
        expected -= {path.stem for path in specs.SOURCE_ROOT.glob("sort/buckets/*.cu")}  # none fits
    assert reached >= expected


@pytest.mark.sanitize
def test_small_tiles_reach_every_file(
    watch_plans, small_strategies, small_regions, small_runs, use_filter_kernel, monkeypatch
):
    """This is what makes sure that `make test` runs each, on the emulator too."""
    plans, dtype = watch_plans(), np.dtype("f4")
    for shape, axis in (((999,), None), ((3, 700), 1), ((90, 7), 1), ((900, 70), 0)):
        extremes(shape, axis)(dtype)
    extremes((999,), view=np.s_[::3])(dtype)
    for shape, axis in (((50, 9), 1), ((5, 99), 1), ((700, 2), 0)):
        sorts(shape, axis)(dtype)
    for host in (draw(np, "u1", 999, "plain"), draw(np, dtype, 5000, "plain")):
        assert_same(cupyprims.sort(cupy.asarray(host)), np.sort(host))
    oracle.check_sorts(draw(np, dtype, 5000, "hot"))
    for shape in ((9, 12), (2, 99), (2, 999)):
        checks.check_medians(samples.tied(dtype, shape), 1)
    checks.check_quantiles(samples.tied(dtype, (3, 200)), np.linspace(0, 1, 9), 1)
    distinct_rows(dtype, 300)
    weighted(dtype, 99)
    columns(np.dtype("u1"), 8)
    short_keys(dtype, 99)
    test_ranks.check(samples.tied(dtype, (5001, 2)), 0, ["average"])
    inverse(np.dtype("i4"), 300)
    test_searchsorted.check(np.ones(3), np.ones(3))
    use_trees_and_sets(monkeypatch)
    searches(dtype, 300)
    borders(dtype, 300)
    counts_of_bits(dtype)
    run_each_kernel(use_filter_kernel)
    segmented.check_extremes(host := samples.tied(dtype, 99), offsets := [0, 3, 99])
    segmented.check_top(host, offsets, 30)
    regions.check(host, patches(3, (99,)), [2, 1])
    chunked_medians(dtype, 30_000)
    reached = {launch.kernel.path for plan in plans for launch in plan.launches}
    assert {specs.SOURCE_ROOT / path for path in reached} == set(specs.SOURCE_ROOT.rglob("*.cu"))
