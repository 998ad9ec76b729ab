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
from tests.oracle import assert_same, check_sort_and_argsort, check_sorts, stable_order
from tests.samples import both_directions, over

WIDE = over(["u4", "i4", "f4", "u8", "i8", "f8"])
both_depths = pytest.mark.parametrize("length", [3000, 10_000], ids=["direct", "grouped"])


def by_buckets(dtype):
    """What `check_sorts` chooses: 32-bit keys with indices, and keys with values, take digits."""
    indexed = "buckets" if dtype.itemsize == 8 else "digits"
    return ["buckets", indexed, "buckets", indexed, "digits"]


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
    assert chosen() == by_buckets(dtype)


@over(["f4", "i8", "f8"])
@given(data=st.data())
def test_any_keys(always_buckets, dtype, data):
    check_sort_and_argsort(data.draw(samples.arrays(dtype, 2500, 257)), data.draw(st.booleans()))


@over(["u4", "f8"])
@pytest.mark.parametrize("length", [447, 448, 449, 543, 544, 545, 896, 897, 9920, 9921])
def test_one_bucket_around_its_capacity_and_a_tile(always_buckets, dtype, length):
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
def test_bunched_keys_with_reversed_lanes(always_buckets, reversed_lanes, dtype):
    check_sort_and_argsort(bunched(dtype, 3000))


def crowded(dtype, length):
    """A third of the keys are in 50 adjacent values."""
    host = draw(np, dtype, length, "plain")
    host.view(f"u{dtype.itemsize}")[::3] = 2**30 + np.arange(host[::3].size) * 7 % 50
    return host


@over(["f4", "f8"])
@both_depths
@pytest.mark.sanitize
def test_buckets_that_overflow(always_buckets, chosen, dtype, length):
    check_sorts(crowded(dtype, length))
    assert chosen() == by_buckets(dtype)


@pytest.mark.parametrize(
    ("keys", "path", "old", "new"),
    [
        (bunched, "sort/buckets/spread_sort.cuh", "return sort_by_digits(scaling);", "return;"),
        (
            functools.partial(bunched, size=30),
            "sort/buckets/spread_sort.cuh",
            "while (!sort_runs())",
            "if (!sort_runs())",
        ),
        (crowded, "sort/buckets/merge.cu", "indices[i] += before[i];", "{}"),
    ],
)
def test_those_keys_need_the_slow_paths(always_buckets, mutate, keys, path, old, new):
    mutate(path, old, new)
    host = keys(np.dtype("u4"), 3000)
    assert not np.array_equal(cupyprims.sort(cupy.asarray(host)).get(), np.sort(host))


@over(["f4", "f8"])
@both_directions
@pytest.mark.parametrize(
    ("ties", "strategy"),
    [
        ([0.0, -0.0, np.nan, -np.nan] * 10, "buckets"),
        ([0.0, -0.0, np.nan, -np.nan] * 10 + [0.0], "digits"),
        ([0.0] * 100, "buckets"),
        ([0.0] * 100 + [-0.0], "digits"),
    ],
    ids=["the most", "too many", "all +0", "but one"],
)
def test_zeros_and_nans_keep_their_order(
    small_strategies, chosen, dtype, descending, ties, strategy
):
    host = draw(np, dtype, 5000, "plain")
    host[np.random.default_rng(0).choice(host.size, len(ties), replace=False)] = ties
    array = cupy.asarray(host)
    cupyprims.sort(array, stable=True, descending=descending, out=array)
    assert_same(array, host[stable_order(host, descending)])
    assert chosen() == [strategy]


@both_depths
@pytest.mark.parametrize("index_dtype", ["i2", "i4"])
def test_narrow_indices(always_buckets, chosen, length, index_dtype):
    host = crowded(np.dtype("i8"), length)
    found = cupyprims.argsort(cupy.asarray(host), index_dtype=index_dtype)
    assert_same(found, stable_order(host).astype(index_dtype))
    assert chosen() == ["buckets"]


@over(["f4", "f8"])
@pytest.mark.sanitize
def test_buckets_counted_in_several_windows(always_buckets, retune_sort, chosen, dtype):
    retune_sort(most_window_bins=15)
    check_sorts(with_edges(dtype, 10_000))
    assert chosen() == by_buckets(dtype)


@over(["f4", "f8"])
@pytest.mark.parametrize("finish", [0, 1], ids=["small", "large"])
@pytest.mark.parametrize("is_direct", [True, False], ids=["direct", "grouped"])
@pytest.mark.sanitize
def test_the_tuned_shapes(retune_sort, chosen, dtype, finish, is_direct):
    if runtime.device_facts(runtime.current_device()).shared_per_block <= 64 << 10:
        pytest.skip("these shapes need more shared memory than a T4 has")
    changes = {"least_length": 0, "most_equal_keys": 1 << 30, "most_searches_per_key": 1000}
    changes |= {} if is_direct else {"most_direct_buckets": 0}
    tuned = tuning.BUCKETS.items()
    retune_sort(
        buckets={k: x._replace(finishes=(x.finishes[finish],), **changes) for k, x in tuned}
    )
    length = 280_000 // dtype.itemsize
    check_sort_and_argsort(np.concatenate([crowded(dtype, length), bunched(dtype, 5000)]))
    assert chosen() == by_buckets(dtype)[:2]


@over(["f4", "f8"])
def test_a_device_with_100_kb_of_shared_memory(monkeypatch, retune_buckets, chosen, dtype):
    facts = samples.DEVICES["sm_120"]._replace(multiprocessors=2)
    monkeypatch.setattr(runtime, "device_facts", lambda device: facts)
    retune_buckets(least_length=0, most_direct_buckets=0)
    check_sort_and_argsort(draw(np, dtype, 40_000, "plain"))
    assert chosen()[0] == "buckets"
