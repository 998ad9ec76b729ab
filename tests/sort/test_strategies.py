"""One long row: which strategy the device chooses, and that each is exact."""

import cupy
import numpy as np
import pytest

import cupyprims
from benchmarks.distributions import HARD_FOR_SORTS, draw, scrambled
from tests import samples
from tests.oracle import (
    assert_same,
    assert_sorted,
    check_sort_and_argsort,
    check_sorts,
    stable_order,
)
from tests.samples import DTYPES, both_directions, over

pytestmark = pytest.mark.usefixtures("small_strategies")


@pytest.mark.parametrize(
    ("dtype", "name"), [(dtype, name) for dtype, names in HARD_FOR_SORTS.items() for name in names]
)
def test_the_benchmarks_distributions(dtype, name):
    check_sort_and_argsort(draw(np, dtype, 12_000, name))


@pytest.mark.parametrize(
    ("dtype", "name", "strategy"),
    [
        *((dtype, "plain", "buckets") for dtype in ("f4", "u4", "f8", "i8")),
        *(
            ("f4", name, "buckets")
            for name in ("uniform", "lognormal", "reversed", "nearly_sorted")
        ),
        ("i8", "timestamps", "buckets"),
        ("f8", "sorted_but_last", "buckets"),
        ("f4", "sorted", "copy"),
        ("i8", "equal", "copy"),
        ("i8", "below1e6", "digits"),
        *(("f4", name, "buckets") for name in ("few", "hot", "counts", "mostly0", "missing")),
        *(("i8", name, "buckets") for name in ("zipf", "power", "cauchy", "missing")),
        *(("f8", name, "buckets") for name in ("stamps", "cluster", "fooling")),
    ],
)
def test_the_choice(chosen, dtype, name, strategy):
    host = draw(np, dtype, 12_000, name)
    assert_sorted(cupyprims.sort(cupy.asarray(host)), host)
    assert chosen() == [strategy]


@pytest.mark.parametrize(("name", "strategy"), [("plain", "buckets"), ("repeats20", "digits")])
def test_narrow_records_that_repeat_take_digits(chosen, name, strategy):
    host = draw(np, "f4", 12_000, name)
    check_sort_and_argsort(host)
    assert chosen() == ["buckets", strategy]


def hidden_cluster(length):
    """Its odd positions are closer together than any curve can tell."""
    host = draw(np, "u8", length, "plain")
    host[1::2] = 2**63 + np.arange(length // 2, dtype="u8") * 7 % 31
    host[1::4] += np.uint64(2**62)
    return host


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        pytest.param("count_buckets.cu", "if (state.count_refuses)", "if (false)", id="sample"),
        pytest.param("pivots.cuh", "sample_refuses, 1u", "sample_refuses, 0u", id="count"),
    ],
)
@pytest.mark.parametrize("rows", [1, 3])
@pytest.mark.sanitize
def test_one_row_that_buckets_do_not_suit(mutate, chosen, path, old, new, rows):
    """The sample and the count each refuse it alone. Digits then get the memory of the tables."""
    mutate(f"sort/buckets/{path}", old, new)
    host = draw(np, "u8", rows * 7000, "plain").reshape(rows, -1)
    host[-1] = hidden_cluster(7000)
    check_sort_and_argsort(host)
    assert chosen() == ["digits"] * 2


@pytest.mark.gpu("the emulator's clock stands still")
def test_no_input_fools_the_sample_every_time(retune_sort, chosen):
    """Many keys are equal, but none that the fixed sample sees."""
    host = draw(np, "f4", 16_384, "plain")
    numbers = np.arange(2048, dtype="u8")
    seen = (numbers % 128 * 16 + numbers // 128) * 8 + (scrambled(numbers) >> 29)
    host[np.setdiff1d(np.arange(host.size), seen)[::3]] = 1
    for at_random, strategy in ((False, "digits"), (True, "buckets")):
        retune_sort(samples_at_random=at_random)
        assert_sorted(cupyprims.sort(cupy.asarray(host)), host)
        assert chosen() == [strategy]


def in_order(host, descending=False):
    return host[stable_order(host, descending)]


@over(["u2", "f2", "i4", "f4", "f8", "c8", "c16"])
@both_directions
@pytest.mark.sanitize
def test_ordered_keys_are_copied(retune_sort, chosen, dtype, descending):
    retune_sort(least_counted_lengths={})
    check_sorts(in_order(samples.hard(dtype, 1100), descending), descending)
    assert chosen() == ["copy"] * 5


@pytest.mark.parametrize("position", [1, 63, 64, 255, 256, 257, 1023, 1024, 1099])
def test_one_descent_anywhere_is_noticed(chosen, position):
    host = np.arange(1100, dtype="i4")
    host[position] -= 2
    check_sort_and_argsort(host)
    assert set(chosen()) in ({"digits"}, {"buckets"}, {"digits", "buckets"})


@pytest.mark.emulator("it chooses the schedule")
@pytest.mark.parametrize("resident_blocks", [1, 2, 6])
def test_a_descent_under_any_schedule(resident_blocks):
    cupy.emulated.resident_blocks = resident_blocks
    host = np.roll(np.arange(30_000, dtype="u4"), 14_000)
    assert_same(cupyprims.sort(cupy.asarray(host)), np.sort(host))


def test_only_the_bit_range_has_to_be_in_order(chosen):
    host = (np.arange(1100, dtype="u4") << 8) | samples.random_bits(
        np.dtype("u4"), 1100
    ) & 0xFF0000FF
    assert_same(cupyprims.sort(cupy.asarray(host), begin_bit=8, end_bit=24), host)
    assert_same(cupyprims.sort(cupy.asarray(host), begin_bit=8), host[stable_order(host >> 8)])
    assert chosen() == ["copy", "digits"]


def test_ordered_keys_bring_values_of_any_size():
    keys, values = np.arange(1100, dtype="i2"), samples.hard(np.dtype("c16"), 1100)
    assert_same(cupyprims.sort_by_key(cupy.asarray(keys), cupy.asarray(values)).values, values)


@pytest.mark.parametrize("name", ["plain", "sorted", "sorted_but_last"])
@pytest.mark.parametrize("shift", [-700, 0, 1])
@pytest.mark.parametrize(("dtype", "length"), [("u1", 3000), ("f4", 3000), ("f4", 12_000)])
def test_out_overlaps_the_input(dtype, length, name, shift):
    host = draw(np, dtype, length + 1400, name)
    array = cupy.asarray(host)
    cupyprims.sort(array[700:-700], out=array[700 + shift : shift - 700])
    host[700 + shift : shift - 700] = np.sort(host[700:-700])
    assert_same(array, host)


@pytest.mark.parametrize("name", ["plain", "sorted"])
@pytest.mark.parametrize(("dtype", "length"), [("i2", 3000), ("f8", 3000), ("i8", 12_000)])
def test_views(dtype, length, name):
    host = draw(np, dtype, 2 * length, name)
    if name == "plain":
        host[:6:2] = [0.0, -0.0, 0.0]
    check_sorts(host[::2])
    check_sorts(host[length:0:-1], descending=True)


@over([dtype for dtype in DTYPES if dtype.itemsize <= 2])
@both_directions
@pytest.mark.sanitize
def test_narrow_keys_are_counted(sort_plans, dtype, descending):
    host = samples.hard(dtype, 9001)
    assert_sorted(cupyprims.sort(cupy.asarray(host), descending=descending), host, descending)
    assert [kernel.entry_point for kernel in sort_plans[0].kernels] == ["count_values", "fill"]


@over(["f2"])
def test_counting_is_not_used_where_ties_show(dtype):
    check_sorts(samples.hard(dtype, 3000))


@over(["i1", "u2"])
@pytest.mark.parametrize("offset", [0, 1, 7])
@pytest.mark.parametrize("values", [[0], [-1], [0, -1], [5, 6, 7, 100], range(256)], ids=repr)
@pytest.mark.sanitize
def test_runs_of_any_length_at_any_alignment(dtype, offset, values):
    host = np.random.default_rng(0).choice(np.array(values), 20_003).astype(dtype)
    array = cupy.asarray(host)
    cupyprims.sort(array[offset:], out=array[offset:])
    host[offset:].sort()
    assert_same(array, host)


@over(["u1", "i2"])
@pytest.mark.sanitize
def test_counting_in_many_windows_with_wide_offsets(retune_sort, dtype):
    retune_sort(narrow_count_limit=0, most_window_bins=256**dtype.itemsize * 2 // 5)
    host = samples.hard(dtype, 5000)
    assert_sorted(cupyprims.sort(cupy.asarray(host)), host)


def test_a_kernel_keeps_its_shared_memory_when_loaded_again_with_less(retune_sort):
    host = samples.hard(np.dtype("u2"), 3000)
    for bins in (1 << 15, 1 << 13, 1 << 15):
        retune_sort(most_window_bins=bins)
        assert_same(cupyprims.sort(cupy.asarray(host)), np.sort(host))
