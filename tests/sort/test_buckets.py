"""The bucket sort on keys that strain each of its parts."""

import functools

import cupy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cupyprims
from benchmarks.distributions import draw
from cupyprims._core import runtime
from cupyprims._sort import tuning
from tests import samples
from tests.oracle import assert_same, check_sort_and_argsort, check_sorts, stable_order, taken
from tests.samples import both_directions, over

WIDE = over(["u4", "i4", "f4", "u8", "i8", "f8"])
both_depths = pytest.mark.parametrize("length", [3000, 10_000], ids=["direct", "grouped"])
ALL_BY_BUCKETS = ["buckets"] * 5  # for `check_sorts`


def with_edges(dtype, length, copies=2):
    host, edges = draw(np, dtype, length, "plain"), samples.edge_bits(dtype) * copies
    places = np.random.default_rng(0).choice(length, len(edges), replace=False)
    host[places] = samples.from_bits(edges, dtype)
    return host


@WIDE
@both_depths
@both_directions
@pytest.mark.sanitize
def test_every_dtype_with_its_edge_values(always_buckets, chosen, dtype, length, descending):
    check_sorts(with_edges(dtype, length), descending)
    assert chosen() == ALL_BY_BUCKETS


@over(["f4", "i8", "f8"])
@given(data=st.data())
def test_any_keys(always_buckets, dtype, data):
    check_sort_and_argsort(data.draw(samples.arrays(dtype, 2500, 257)), data.draw(st.booleans()))


@over(["u4", "f8"])
@pytest.mark.parametrize("length", [447, 448, 449, 896, 897, 991, 992, 993, 1024, 1025, 9920, 9921])
def test_one_bucket_around_its_capacity_and_a_tile(always_buckets, without_pivots, dtype, length):
    host = samples.from_bits(np.arange(length) * 7 % 3 + 2**30, dtype)
    host[length // 2] = 0
    check_sort_and_argsort(host)


def bunched(dtype, length, size=100):
    """Bunches of close keys: even to the curve, but not to the bins of a block."""
    rng, bits = np.random.default_rng(0), np.dtype(f"u{dtype.itemsize}")
    centres = np.arange(length, dtype=bits) // size << bits.type(8 * dtype.itemsize - 11)
    return rng.permutation(centres + rng.integers(0, 60, length, bits)).view(dtype)


@over(["u4", "i8"])
@both_depths
@pytest.mark.parametrize("size", [5, 56, 100], ids=["two rounds", "most rounds", "radix"])
@pytest.mark.sanitize
def test_bunched_keys(always_buckets, dtype, length, size):
    check_sort_and_argsort(bunched(dtype, length, size))


@over(["u4", "i8"])
@both_depths
def test_bunched_keys_with_reversed_lanes(always_buckets, reversed_lanes, dtype, length):
    check_sorts(bunched(dtype, length))


def crowded(dtype, length):
    """A third of the keys are in 50 adjacent values, and a sixth in one more."""
    host = draw(np, dtype, length, "plain")
    bits = host.view(f"u{dtype.itemsize}")
    bits[::3] = 2**30 + np.arange(host[::3].size) * 7 % 50
    bits[1::6] = 2**30 + 20
    return host


@over(["f4", "f8"])
@both_depths
@pytest.mark.sanitize
def test_oversized_buckets(always_buckets, poor_curves, chosen, dtype, length):
    check_sorts(host := crowded(dtype, length))
    array = cupy.asarray(host)
    assert_same(cupyprims.sort(array, out=array), np.sort(host))
    assert chosen() == [*ALL_BY_BUCKETS, "buckets"]


@over(["u4", "i8"])
@pytest.mark.parametrize("name", ["plain", "few", "power"])
@pytest.mark.sanitize
def test_an_oversized_bucket_whose_sample_misleads(
    always_buckets, poor_curves, mutate, dtype, name
):
    mutate("sort/buckets/curve.cuh", "__umulhi(height, u32(shape.buckets))", "0")
    mutate("sort/buckets/oversized.cuh", "u64(self.lane() * kEach + i) * bucket.size", "0")
    host = draw(np, dtype, 1500, name)
    host[1::3] = np.iinfo(dtype).max
    check_sort_and_argsort(host)


@pytest.mark.parametrize(
    ("keys", "sort", "path", "old", "new"),
    [
        (bunched, "sort", "spread_sort.cuh", "return sort_by_digits(scaling);", "return;"),
        (
            functools.partial(bunched, size=30),
            "sort",
            "spread_sort.cuh",
            "while (!sort_runs())",
            "if (!sort_runs())",
        ),
        (bunched, "argsort", "record_sort.cuh", "if (mend_runs()) return;", "mend_runs(); return;"),
        (
            functools.partial(bunched, size=5),
            "argsort",
            "record_sort.cuh",
            "if (mend_runs()) return;",
            "return;",
        ),
        (
            crowded,
            "sort",
            "oversized.cuh",
            "if (copy_if_constant())",
            "if (copy_if_constant() | 1)",
        ),
    ],
)
def test_those_keys_need_the_slow_paths(
    always_buckets, poor_curves, mutate, keys, sort, path, old, new
):
    mutate(f"sort/buckets/{path}", old, new)
    host = keys(np.dtype("u8"), 3000)
    found = getattr(cupyprims, sort)(cupy.asarray(host)).get()
    assert not np.array_equal(found, getattr(np, sort)(host, stable=True))


@over(["f4", "f8"])
@both_directions
@both_depths
@pytest.mark.parametrize(
    ("ties", "in_place"),
    [
        ([0.0, -0.0, np.nan, -np.nan] * 10, "buckets"),
        ([0.0] * 2000 + [np.nan] * 500, "buckets"),
        ([0.0] * 2000 + [np.nan, -np.nan], "buckets"),
        ([0.0, -0.0] * 700 + [np.nan] * 800 + [-np.nan] * 700, "buckets"),
        (np.arange(0x7FF8 << 48, 0x7FF9 << 48, 3 << 35).view("f8"), "digits"),
    ],
    ids=["a few", "identical", "a few that differ", "many that differ", "no room to save"],
)
@pytest.mark.sanitize
def test_zeros_and_nans_keep_their_order(
    always_buckets, retune_sort, chosen, dtype, descending, length, ties, in_place
):
    retune_sort(oversize_limits=(4, 4))
    host = draw(np, dtype, length, "plain")
    host[np.random.default_rng(0).choice(host.size, len(ties), replace=False)] = ties
    array = cupy.asarray(host)
    for out in (None, array):
        found = cupyprims.sort(array, stable=True, descending=descending, out=out)
        assert_same(found, host[stable_order(host, descending)])
    assert chosen() == ["buckets", in_place]


@both_depths
@over(["f4", "i8"])
@pytest.mark.parametrize("index_dtype", ["i2", "i4"])
def test_narrow_indices(always_buckets, chosen, length, dtype, index_dtype):
    host = crowded(dtype, length)
    found = cupyprims.argsort(cupy.asarray(host), index_dtype=index_dtype)
    assert_same(found, stable_order(host).astype(index_dtype))
    assert chosen() == ["buckets"]


@over(["f4", "i8"])
@pytest.mark.parametrize("value_dtype", ["u1", "f2", "f8", "c16"])
@pytest.mark.sanitize
def test_values_of_every_size(always_buckets, retune_buckets, chosen, dtype, value_dtype):
    retune_buckets(most_passes_over_rows=2)
    host = crowded(dtype, 20_000).reshape(2, -1)
    values = samples.hard(np.dtype(value_dtype), host.size).reshape(host.shape)
    found, order = cupyprims.sort_by_key(*map(cupy.asarray, (host, values))), stable_order(host)
    assert_same(found.keys, taken(host, order))
    assert_same(found.values, taken(values, order))
    assert chosen() == ["buckets"]


@over(["f4", "i8"])
@pytest.mark.parametrize("rows", [2, 9])
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.sanitize
def test_each_row_has_its_own_curve(always_buckets, few_multiprocessors, chosen, dtype, rows, axis):
    names = "plain", "few", "mostly0", "power", "equal", "stamps", "counts", "spikes", "missing"
    host = np.stack([draw(np, dtype, 2500, name) for name in names[:rows]], 1 - axis)
    host[..., ::50] *= -1
    check_sorts(host, axis=axis)
    assert set(chosen()) == {"buckets"} or axis == 0


@over(["f4", "i8"])
@pytest.mark.parametrize("most_direct", [32, 5], ids=["two passes", "three"])
@pytest.mark.parametrize("step", [1, 2], ids=["contiguous", "copied"])
def test_stable_passes(always_buckets, retune_buckets, chosen, dtype, most_direct, step):
    retune_buckets(most_direct_buckets=most_direct)
    check_sorts(crowded(dtype, 10_000 * step)[::step])
    assert chosen() == ALL_BY_BUCKETS


@over(["f4", "f8"])
@pytest.mark.sanitize
def test_buckets_counted_in_several_windows(always_buckets, retune_sort, chosen, dtype):
    retune_sort(most_window_bins=25)
    check_sorts(with_edges(dtype, 10_000))
    assert chosen() == ALL_BY_BUCKETS


def test_wide_look_back_words(always_buckets, retune_sort, chosen):
    retune_sort(narrow_offset_limit=0)
    check_sort_and_argsort(crowded(np.dtype("f4"), 10_000))
    assert chosen() == ["buckets"] * 2


@over(["f4", "f8"])
@pytest.mark.parametrize("finish", [0, 1], ids=["small", "large"])
@pytest.mark.parametrize("is_direct", [True, False], ids=["direct", "grouped"])
@pytest.mark.sanitize
def test_the_tuned_shapes(retune_sort, chosen, dtype, finish, is_direct):
    if runtime.device_facts(runtime.current_device()).shared_per_block <= 64 << 10:
        pytest.skip("these shapes need more shared memory than a T4 has")
    changes = {"least_size": 0, "least_length": 0, "step_cost": 0, "repeat_cost": 0}
    changes |= {} if is_direct else {"most_direct_buckets": 1}
    tuned = tuning.BUCKETS.items()
    retune_sort(
        partition_cost=0,
        oversize_limits=(1000, 1000),
        buckets={k: x._replace(finishes=(x.finishes[finish],), **changes) for k, x in tuned},
    )
    length = 280_000 // dtype.itemsize
    check_sort_and_argsort(np.concatenate([crowded(dtype, length), bunched(dtype, 5000)]))
    assert chosen() == ["buckets"] * 2


@over(["f4", "f8"])
def test_a_device_with_100_kb_of_shared_memory(monkeypatch, retune_buckets, chosen, dtype):
    facts = samples.DEVICES["sm_120"]._replace(multiprocessors=2)
    monkeypatch.setattr(runtime, "device_facts", lambda device: facts)
    retune_buckets(least_size=0, least_length=0, most_direct_buckets=8)
    check_sort_and_argsort(draw(np, dtype, 40_000, "plain"))
    assert chosen() == ["buckets", "buckets" if dtype.itemsize == 8 else "digits"]
