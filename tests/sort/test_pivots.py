"""Frequent values, which the bucket sort takes out as pivots, and the curves that part them."""

import struct

import cupy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cupyprims
from benchmarks.distributions import draw
from cupyprims._core import launcher
from tests import samples
from tests.oracle import assert_same, assert_sorted, check_sorts, stable_order
from tests.samples import both_directions, over

pytestmark = pytest.mark.usefixtures("small_strategies")
both_depths = pytest.mark.parametrize("length", [4000, 12_000], ids=["direct", "grouped"])
ALL_BY_BUCKETS = ["buckets"] * 5  # for `check_sorts`


@pytest.fixture(autouse=True)
def _at_any_cost(small_strategies, retune_sort, retune_buckets):
    retune_sort(partition_cost=0, finish_cost=0, oversize_limits=(4, 4))
    retune_buckets(step_cost=0, repeat_cost=0)


@pytest.fixture
def fit_of(monkeypatch, sort_plans):
    """`fit_of(host)` sorts, and returns the levels, the pivots, and if the scale is logarithmic."""
    allocate, kept = launcher.alloc, []
    monkeypatch.setattr(launcher, "alloc", lambda size: kept.append(allocate(size)) or kept[-1])

    def sort_and_read(host, descending=False):
        assert_sorted(cupyprims.sort(cupy.asarray(host), descending=descending), host, descending)
        memory, job, _ = next(x for x in sort_plans[-1].launches if x.name == "sample").arguments
        start = memory["row_tables"].offset + job["fit_offset"] + 4 * host.itemsize
        return struct.unpack("II?", cupy.ndarray(9, "u1", kept[-1] + start).get().tobytes())

    return sort_and_read


def planted(dtype, length, values, share=0.6):
    rng, host = np.random.default_rng(0), draw(np, dtype, length, "plain")
    places = rng.choice(length, int(share * length), replace=False)
    host[places] = rng.choice(np.asarray(values, dtype), places.size)
    return host


@over(["f4", "f8"])
@both_depths
@both_directions
@pytest.mark.parametrize(
    "values",
    [[np.nan], [np.nan, -np.nan], [-0.0], [0.0, -0.0], [np.inf, -np.inf], [0.0, -0.0, np.nan, 1]],
    ids=repr,
)
@pytest.mark.sanitize
def test_frequent_zeros_nans_and_infinities(chosen, dtype, length, descending, values):
    check_sorts(planted(dtype, length, values), descending)
    assert chosen() == ALL_BY_BUCKETS


@over(["u4", "i4", "u8", "i8"])
@both_depths
@both_directions
@pytest.mark.parametrize("ends", [[0], [1], [0, 1]], ids=["least", "greatest", "both"])
def test_frequent_extremes(chosen, dtype, length, descending, ends):
    limits = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
    check_sorts(planted(dtype, length, limits[ends]), descending)
    assert chosen() == ALL_BY_BUCKETS


@over(["f4", "i8"])
@pytest.mark.parametrize("share", [0.3, 0.49, 0.51, 0.9, 1], ids="{:.0%}".format)
@pytest.mark.parametrize("step", [1, 2], ids=["contiguous", "copied"])
@pytest.mark.sanitize
def test_pivots_go_to_the_results_or_are_parked(dtype, share, step):
    host = planted(dtype, 12_000 * step, draw(np, dtype, 3, "plain"), share)[::step]
    check_sorts(host)
    array = cupy.asarray(host)
    assert_same(cupyprims.sort(array, stable=True, out=array), host[stable_order(host)])


@over(["f4", "i8"])
@both_depths
@pytest.mark.parametrize(("copies", "strategy"), [(1000, "buckets"), (1900, "digits")])
@pytest.mark.sanitize
def test_a_frequent_value_that_the_sample_misses(mutate, chosen, dtype, length, copies, strategy):
    """Here the sample sees only even positions. The largest bucket has 1,792 keys."""
    mutate("sort/buckets/sample.cu", "own.stretch >> 32", "own.stretch >> 33 << 1")
    host = draw(np, dtype, length, "plain")
    host[1 : 2 * copies : 2] = host[1]
    check_sorts(host)
    assert chosen() == [strategy] * 5


@over(["f4", "i8"])
@pytest.mark.parametrize("count", [14, 15, 16, 17, 40])
@pytest.mark.sanitize
def test_more_frequent_values_than_there_are_pivots(chosen, dtype, count):
    """There is room for 16, of which one is the greatest key."""
    values = np.linspace(-(10**9), 10**9, count) * (1 if dtype.kind == "f" else 10**9)
    check_sorts(planted(dtype, 20_000, values, 0.8))
    assert chosen() == ALL_BY_BUCKETS


@over(["f4", "i8", "f8"])
@given(data=st.data())
def test_any_frequent_values(dtype, data):
    values = data.draw(samples.arrays(dtype, 20, 1))
    share, length = data.draw(st.floats(0, 1)), data.draw(st.sampled_from([4000, 10_000]))
    check_sorts(planted(dtype, length, values, share), data.draw(st.booleans()))


@pytest.mark.parametrize(
    ("dtype", "name", "has_pivots", "is_logarithmic"),
    [
        ("f4", "plain", False, False),
        ("f8", "plain", False, False),
        ("f4", "mostly0", True, False),
        ("f8", "stamps", False, False),
        ("i8", "missing", True, False),
        ("f8", "cluster", False, False),
        ("i8", "zipf", True, True),
        ("i8", "power", False, True),
    ],
)
@both_directions
def test_the_fit(fit_of, dtype, name, has_pivots, is_logarithmic, descending):
    levels, pivots, scale = fit_of(draw(np, dtype, 12_000, name), descending)
    assert 1 <= levels <= 3
    assert (pivots > 0, scale) == (has_pivots, is_logarithmic)


@both_directions
def test_neighbours_at_the_centre_of_a_logarithmic_scale_are_parted(fit_of, descending):
    host = draw(np, "i8", 12_000, "plain") >> np.arange(12_000) % 4
    host[:9000] = np.arange(9000) % 6 + 1000
    assert fit_of(host, descending)[1:] == (7, True)
