"""Each way to select is reached, and is exact at its edges and when its sample misleads it."""

import cupy
import numpy as np
import pytest

import cupyprims
from benchmarks import distributions
from cupyprims._core import launcher
from cupyprims._select import plan
from cupyprims._select.problem import Goal
from tests import samples
from tests.samples import DEVICES, over
from tests.select import checks
from tests.select.checks import check_everything, check_top

LONG = ["bracket", "sieve", "settle"]


def names(kernels):
    return [kernel.entry_point for kernel in kernels]


@pytest.fixture
def sieved(monkeypatch):
    """`sieved()` is how many keys the last call, on one row, had below and inside its bracket."""
    allocate, allocations = launcher.alloc, []
    monkeypatch.setattr(
        launcher, "alloc", lambda n: allocations.append(allocate(n)) or allocations[-1]
    )
    return lambda: cupy.ndarray((2,), "u4", allocations[-1] + 16).tolist()


@pytest.mark.sanitize
@pytest.mark.usefixtures("small_selection")
@pytest.mark.parametrize(
    ("dtype", "length", "kernels"),
    [
        ("f4", 12, ["select_short"]),
        ("f4", 512, ["select_block"]),
        ("f4", 513, LONG),
        ("f4", 3000, LONG),
        ("i8", 12, ["select_short"]),
        ("i8", 255, ["select_block"]),
        ("i8", 1200, LONG),
        ("u1", 2047, ["select_block"]),
    ],
)
def test_each_regime(selections, dtype, length, kernels):
    host = np.random.default_rng(0).normal(100, 30, (2, length)).astype(dtype)
    cupyprims.median(cupy.asarray(host), 1)
    assert names(selections[0].kernels) == kernels
    check_everything(host)


@pytest.mark.sanitize
@pytest.mark.parametrize(("length", "k"), [(25, 3), (1000, 16), (5000, 100), (70_000, 256)])
@pytest.mark.parametrize("few_rows_per_sm", [0, 1], ids=["as many rows", "as few"])
def test_the_tuned_sizes(retune_sort, few_rows_per_sm, length, k):
    retune_sort(few_rows_per_sm=few_rows_per_sm)
    host = np.random.default_rng(0).standard_normal((3 if length < 9999 else 1, length), "f4")
    check_top(host, k)
    checks.check_medians(host, 1)
    checks.check_partitions(host, length // 3)


@pytest.mark.usefixtures("small_selection")
@pytest.mark.parametrize("length", [250, 2100])
@pytest.mark.parametrize(
    ("k", "is_selected", "is_resorted"),
    [(20, True, False), (21, True, True), (62, True, True), (-1, False, None), (0, False, None)],
)
def test_each_way_to_order_the_top(selections, length, k, is_selected, is_resorted):
    check_top(samples.tied("f4", (2, length)), k if k > 0 else length + k)
    in_order, in_any_order = selections
    assert bool(in_order.launches) == is_selected
    assert (None if in_order.notes is None else bool(in_order.notes)) == is_resorted
    assert in_any_order.notes == ()


@pytest.mark.sanitize
@pytest.mark.usefixtures("small_selection")
def test_a_small_top_whose_bound_lets_too_many_pass():
    host = np.random.default_rng(0).standard_normal((3, 512), "f4")
    host[0].reshape(-1, 64)[:, :4] += 100  # four threads hold the best 32
    host[1, :300] = 9  # every thread's best ties
    check_top(host, 5)


@pytest.mark.sanitize
@pytest.mark.usefixtures("small_selection")
@pytest.mark.parametrize(("length", "count"), [(12, 20), (250, 4), (2100, 4), (250, 20)])
def test_many_quantiles(selections, length, count):
    host = np.random.default_rng(0).standard_normal((3, length), "f4")
    checks.check_quantiles(host, np.linspace(1, 0, count), 1)
    assert (names(selections[0].kernels) == ["pick"]) == (count > (4 if length > 12 else 8))


@pytest.mark.usefixtures("small_selection")
@pytest.mark.parametrize(
    "values", ["plain", "sorted", "reversed", "equal", "few", "mostly0", "cluster", "nearly_sorted"]
)
def test_the_bracket_holds_and_is_narrow_on_hard_data(sieved, values):
    host = distributions.draw(np, "f4", 6000, values)
    cupyprims.median(cupy.asarray(host))
    below, inside = sieved()
    assert below < 3000 < below + inside
    assert inside < (800 if values in ("sorted", "equal") else 2100)
    check_everything(host)


@pytest.mark.sanitize
@pytest.mark.usefixtures("small_selection")
@pytest.mark.parametrize("length", [700, 3000], ids=["one block", "several"])
@over(["f4", "i4"])
def test_data_that_fools_the_sample(sieved, dtype, length):
    host = distributions.draw(np, dtype, length, "fooling_bracket")
    cupyprims.median(cupy.asarray(host))
    below, inside = sieved()
    assert below + inside < length // 2
    check_everything(host)


@pytest.mark.usefixtures("small_selection")
@pytest.mark.parametrize(
    "bracket",
    ["0, 0", "0, entry_of(kAllOnes<Key>, row.length)", "high, high", "low, low"],
    ids=["nothing", "everything", "too high", "too low"],
)
def test_any_bracket_gives_the_exact_answer(mutate, bracket):
    mutate("select/bracket.cu", "{{low, high}}", f"{{{{{bracket}}}}}")
    for dtype in map(np.dtype, ("f4", "i8")):
        # Two far values that tie heavily take a search through all its rounds.
        halves = np.random.default_rng(0).permutation(np.repeat([-7, 7], 750)).astype(dtype)
        check_everything(np.stack([samples.hard(dtype, 1500), halves]), k=15)


@pytest.mark.sanitize
@pytest.mark.usefixtures("small_selection")
@pytest.mark.parametrize(
    ("length", "values"), [(500, "few"), (6000, "few"), (3000, "fooling_bracket")]
)
def test_tied_indices_always_take_the_same_side(length, values):
    host, kth = distributions.draw(np, "i4", length, values) >> 8, length // 2
    order = np.argsort(host, stable=True)
    assert host[order[kth]] in host[order[[kth - 1, kth + 1]]]
    found = cupyprims.argpartition(cupy.asarray(host), kth).get()
    assert found[kth] == order[kth]
    assert set(found[:kth]) == set(order[:kth])


@pytest.mark.emulator("it limits the resident blocks")
@pytest.mark.usefixtures("small_selection")
@pytest.mark.parametrize("resident", [1, 2, 16])
def test_settling_needs_no_two_blocks_resident(resident):
    cupy.emulated.resident_blocks = resident
    check_everything(distributions.draw(np, "f4", 4000, "fooling_bracket"))


@pytest.mark.usefixtures("small_selection")
def test_wide_positions_and_counts(retune_select, retune_sort):
    retune_select(narrow_position_limit=0)
    retune_sort(narrow_count_limit=0)
    check_everything(distributions.draw(np, "f4", 3000, "fooling_bracket"))
    check_everything(samples.tied("f4", (2, 2500)))


@pytest.mark.parametrize(
    ("goal", "dtype", "shape", "rank", "kernels"),
    [
        (Goal.TOP, "f4", (1 << 20, 128), 7, ["select_short"]),
        (Goal.TOP, "f4", (1 << 20, 32), 15, None),
        (Goal.TOP, "f2", (999, 50_257), 49, ["select_block"]),
        (Goal.TOP, "f4", (1 << 27,), 1 << 20, LONG),
        (Goal.TOP, "f4", (1 << 27,), 1 << 26, None),
        (Goal.MEDIAN, "u1", (1 << 27,), 0, None),
        (Goal.MEDIAN, "u1", (8, 1 << 24), 0, LONG),
        (Goal.MEDIAN, "c8", (1 << 27,), 0, None),
        (Goal.PARTITION, "f4", (1 << 20, 256), 0, None),
        (Goal.PARTITION, "f2", (1 << 27,), 0, None),
        (Goal.ARGPARTITION, "f2", (1 << 27,), 0, LONG),
    ],
)
def test_what_is_left_to_the_sort(goal, dtype, shape, rank, kernels):
    request = plan.request_for(goal, np.dtype(dtype))
    selection, *_ = plan.plans_along_last_axis(DEVICES["sm_90"], request, shape, rank + 1)
    assert names(selection.kernels) == (kernels or ["pick"] * goal.is_statistic)


@pytest.mark.parametrize("device", DEVICES)
@over(["u1", "f2", "f4", "f8"])
def test_launches_and_scratch_stay_within_limits(dtype, device):
    facts = DEVICES[device]
    for goal in Goal:
        for length in (base << shift for base in (5, 8) for shift in range(31)):
            request, picks = plan.request_for(goal, dtype), 2 if goal is Goal.QUANTILES else 1
            shape = max((1 << 26) // length, 2), length
            if goal.is_statistic:
                made = plan.plan_statistic(facts, request, 1, False, True, shape, None, picks)
            else:
                made = plan.plan_selection(facts, request, 1, shape, None, 1)
            assert made.launches or length < 1 << 16
            entry = 8 if dtype.itemsize <= 4 and length < 2**32 - 1 else 16
            candidate = entry if goal.has_indices else max(dtype.itemsize, 4)
            share = 0.19 if length < 1 << 20 else 0.08 if device == "sm_75" else 0.055
            assert made.scratch.bytes <= picks * shape[0] * length * share * candidate + (16 << 20)
            for kernel, blocks, _, _, shared_bytes in made.launches:
                assert blocks < 1 << 31
                assert (shared_bytes or 0) <= kernel.shared_bytes <= facts.shared_per_block
