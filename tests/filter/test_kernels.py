"""Each kernel, on several tiles, at every width of key."""

import numpy as np
import pytest

from benchmarks.distributions import ball
from tests import samples
from tests.filter import checks

RING = ball(7) & ~np.pad(ball(3), 2)
#: A function and a window for each kernel, in an order that `use_filter_kernel` allows.
WINDOWS = [
    ("network", "median", dict(size=(3, 4))),
    ("network", "maximum", dict(footprint=RING)),
    ("separable", "minimum", dict(size=(3, 19))),
    ("sorted_region", "median", dict(size=(5, 6))),
    ("sorted_region", "median", dict(footprint=RING)),
    ("chord_minima", "maximum", dict(footprint=ball(71)[:12:3])),
    ("sorted_slabs", "median", dict(size=(5, 6))),
    ("sorted_slabs", "median", dict(footprint=RING)),
]
every_kernel = pytest.mark.parametrize(
    ("kernel", "name", "window"), WINDOWS, ids=[f"{x[0]} {next(iter(x[2]))}" for x in WINDOWS]
)


@pytest.fixture
def reached(watch_plans):
    plans = watch_plans("plan_filter")
    return lambda: [launch.name for launch in plans[-1].launches]


def image(dtype, shape):
    return samples.hard(np.dtype(dtype), int(np.prod(shape))).reshape(shape)


def run_each_kernel(use_filter_kernel):
    for kernel, name, window in WINDOWS:
        use_filter_kernel(kernel)
        checks.check(name, image("f4", (9, 40)), **window)
    checks.check("minimum", image("f4", (9, 40)), size=(600, 1))  # in pieces
    checks.check("median", image("f4", (4, 32)), size=31)  # slabs count that in chunks


@pytest.mark.sanitize
@every_kernel
@samples.over(["f4", "i1", "f2", "u8"])
def test_several_tiles(use_filter_kernel, reached, kernel, name, window, dtype):
    use_filter_kernel(kernel)
    shape = (9, 40) if kernel == "sorted_slabs" else (35, 276)
    checks.check(name, image(dtype, shape), mode=("wrap", "constant"), cval=3, **window)
    assert reached() == [kernel]


@pytest.mark.parametrize("kernel", ["network", "sorted_region", "sorted_slabs"])
@pytest.mark.parametrize(
    ("name", "first"), [("median", ()), ("rank", (17,)), ("rank", (-5,)), ("percentile", (85,))]
)
def test_any_share_of_nans(use_filter_kernel, kernel, name, first):
    use_filter_kernel(kernel)
    host = np.random.default_rng(0).integers(0, 30, (14, 35)).astype("f4")  # with ties
    for share in (0.01, 0.3, 0.95, 1):
        checks.check(name, checks.with_nans(host, share), *first, size=5)


@pytest.mark.sanitize
@pytest.mark.parametrize("mode", ["reflect", "constant", "nearest", "mirror", "wrap"])
@pytest.mark.parametrize(
    ("name", "size"), [("median", (3, 3)), ("maximum", (2, 7)), ("minimum", (3, 1))]
)
def test_bytes_move_as_words_under_every_border(watch_plans, mode, name, size):
    plans = watch_plans("plan_filter")
    for shift in range(-(size[1] // 2), (size[1] + 1) // 2):
        checks.check(name, image("i1", (6, 148)), size=size, mode=mode, cval=-7, origin=(0, shift))
    assert all("kColumnWidth = 4" in plan.kernels[0].parameters for plan in plans)


@pytest.mark.parametrize(
    ("kernel", "name", "shape", "window"),
    [
        ("network", "median", (40, 50), dict(size=11)),
        ("network", "median", (9, 10, 35), dict(size=5)),
        ("network", "median", (3000,), dict(size=141)),
        ("network", "median", (4, 5, 3, 6), dict(size=3)),
        ("network", "median", (20, 45, 3), dict(size=(5, 5, 1))),
        ("network", "median", (1100, 8, 8), dict(size=(1, 3, 3))),
        ("separable", "maximum", (300, 4, 4), dict(size=(1, 3, 3))),
        ("separable", "minimum", (2000, 3), dict(size=(9, 1))),
        ("network", "minimum", (40, 50), dict(footprint=ball(15))),
        ("sorted_region", "median", (40, 50), dict(size=12)),
        ("sorted_region", "median", (20, 35), dict(size=101)),
        ("sorted_region", "median", (9, 10, 35), dict(size=7)),
        ("sorted_region", "median", (9, 10, 11), dict(footprint=ball(9, 3))),
        ("sorted_region", "median", (1500,), dict(size=501)),
        ("sorted_region", "median", (600, 3), dict(size=(201, 1))),
        ("sorted_region", "median", (35, 40, 3), dict(size=(13, 15, 1))),
        ("sorted_region", "median", (20, 20), dict(footprint=np.eye(130, dtype=bool)[::-1])),
        ("sorted_slabs", "median", (9, 40), dict(size=191)),
        ("sorted_slabs", "median", (3, 4, 5), dict(footprint=ball(31, 3))),
        ("sorted_slabs", "median", (200,), dict(size=40_001)),
        ("chord_minima", "minimum", (30, 130), dict(footprint=ball(101))),
        ("chord_minima", "maximum", (9, 10, 11), dict(footprint=ball(9, 3))),
        ("chord_minima", "maximum", (5000,), dict(footprint=np.arange(400) % 23 > 1)),
        ("separable", "maximum", (20, 45, 3), dict(size=(15, 15, 1))),
        ("separable", "maximum", (10, 20, 40), dict(size=3)),
        ("separable", "minimum", (9000,), dict(size=1201)),
        ("separable", "minimum", (700, 33), dict(size=(1100, 1), origin=(-550, 0))),
        ("separable", "maximum", (20, 150), dict(size=(101, 99))),
        ("separable", "minimum", (10, 20, 40), dict(size=7)),
    ],
    ids=lambda x: str(getattr(x.get("footprint"), "shape", x)) if type(x) is dict else str(x),
)
def test_each_kind_of_window_at_the_real_tuning(reached, kernel, name, shape, window):
    host = np.random.default_rng(0).standard_normal(shape, "f4")
    checks.check(name, checks.with_nans(host, 0.01), **window)
    assert set(reached()) == {kernel}


@pytest.mark.sanitize
def test_windows_in_slabs_and_in_pieces(use_filter_kernel):
    checks.check("median", image("f4", (3, 5)), size=191)
    run_each_kernel(use_filter_kernel)


@pytest.mark.usefixtures("reversed_lanes")
def test_a_sorted_region_does_not_rest_on_the_order_of_atomics():
    checks.check("median", image("i4", (20, 35)), size=13)
