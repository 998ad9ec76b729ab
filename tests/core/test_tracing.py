"""A template gives what its planner gives, and few templates serve many shapes."""

import itertools
import math
import random
from array import array
from typing import NamedTuple

import numpy as np
import pytest

from cupyprims import Border
from cupyprims._border.plan import plan_index, plan_pad
from cupyprims._core import launcher, layout, runtime
from cupyprims._core.dtypes import FORMATS, INT64
from cupyprims._core.tracing import Templates, call, choose, fixed, greater, lesser
from cupyprims._elementwise import integers
from cupyprims._elementwise.plan import plan_call
from cupyprims._reduce.plan import plan_search
from cupyprims._reduce.problem import ARGMAX, ARGMIN, MAX, MIN, Request
from cupyprims._rows.copies import plan_take
from cupyprims._rows.rank_rule import RankRule
from cupyprims._search import problem as search
from cupyprims._search.plan import plan_lookup
from cupyprims._select.plan import plan_selection, plan_statistic, request_for
from cupyprims._select.problem import Goal
from cupyprims._sort.plan import plain_sort, plan_sort
from cupyprims._unique.plan import plan_placing
from tests.samples import DEVICES

F4, U1 = np.dtype("f4"), np.dtype("u1")


def traced(planner):
    """Returns the traced function, and a list that grows with each trace."""
    runs = []
    templates = Templates(lambda *numbers: runs.append(1) or planner(*numbers))
    return lambda *numbers: templates[Templates.ENTRY](numbers), runs


@pytest.mark.parametrize(
    ("planner", "traces"),
    [
        (lambda a, b: (a + 0, 0 - a, a * 1, 0 * b, a // 1, 7 // (b | 1), -a, abs(a), a / 2), 1),
        (lambda a, b: (a % 3, a << 2, 1 << abs(b), a >> 1, a & b, b.bit_length(), a * 0.5), 1),
        (lambda a, b: (a < b, a >= 2, a == b, a != 1, (a > 0) & (b >= 0), a - b, b - a), 1),
        (lambda a, b: (lesser(a, b), greater(a, 2), choose(a, b, "none"), call(math.gcd, a, b)), 1),
        (lambda a, b: a if a > b else (b, "less"), 2),
        (lambda a, b: b // a if a else None, 2),
        (lambda a, b: sorted((a, b, 0))[1], 6),
        (lambda a, b: fixed(a % 3) * "x", 3),
        (lambda a, b: (f"{a}", b), 9),
        (lambda a, b: ("abcdefghi"[a], a * b, a in {1, 2}), 9),
        (lambda a, b: math.ceil(a) + len(range(b)), 81),
    ],
)
def test_arithmetic_takes_one_trace_and_each_decision_another(planner, traces):
    function, runs = traced(planner)
    pairs = list(itertools.product(range(-4, 5), repeat=2))
    random.Random(0).shuffle(pairs)
    assert [function(*pair) for pair in pairs * 2] == [planner(*pair) for pair in pairs * 2]
    assert len(runs) == traces


def test_arguments_of_another_form_get_another_template():
    function, _ = traced(lambda x: ("echo", x))
    forms = 3, None, (), (1,), (1, 2), ((1, 2), None), F4, U1, float, int, "text", True, 1.5, 1
    for x in forms * 2:
        assert repr(function(x)) == repr(("echo", x))


def test_an_error_is_raised_each_time_and_spoils_nothing():
    function, _ = traced(lambda a: a + 1 if a < 5 else [][a])
    for _ in range(2):
        assert function(1) == 2
        with pytest.raises(IndexError):
            function(9)


def random_view(rng, itemsize):
    shape = [
        round(2 ** rng.uniform(0, 24 / rank)) for rank in [rng.randint(1, 3)] for _ in range(rank)
    ]
    if rng.random() < 0.5:
        return tuple(shape), None
    order = rng.sample(range(len(shape)), len(shape))
    dense = layout.c_strides([shape[i] + rng.randint(0, 1) for i in order], itemsize)
    steps = (rng.choice((1, 1, 1, 1, -1, 0, 2)) * dense[order.index(i)] for i in range(len(shape)))
    return tuple(shape), tuple(steps)


def extremes(rng, dtype, shape, strides):
    outputs = rng.choice([(MAX,), (MIN, ARGMIN, MAX, ARGMAX)])
    request = Request(dtype, outputs, rng.choice((None, 0, -1)))
    return plan_search, (request,), (shape, strides, rng.choice((0, 4)))


def sorts(rng, dtype, shape, strides):
    request = plain_sort(FORMATS[dtype], index_size=rng.choice((0, 8)))
    return plan_sort, (request, rng.choice((0, -1))), (shape, (strides, None, None, None))


def selections(rng, dtype, shape, strides):
    request = request_for(rng.choice((Goal.TOP, Goal.PARTITION)), dtype), 0
    return plan_selection, request, (shape, strides, rng.randint(1, min(shape[0], 400)))


def statistics(rng, dtype, shape, strides):
    request, picks = (request_for(Goal.QUANTILES, dtype), rng.choice((None, -1))), rng.randint(1, 7)
    return plan_statistic, (*request, False, True), (shape, strides, picks, rng.choice((0, 2)))


def lookups(rng, dtype, shape, strides):
    request = search.Request(search.dtypes_of(dtype, dtype, False))
    return plan_lookup, (request,), (round(2 ** rng.uniform(0, 26)), shape, strides)


def rank_placings(rng, dtype, shape, strides):
    return plan_placing, (4, RankRule()), (shape[0], math.prod(shape))


def pads(rng, dtype, shape, strides):
    widths = tuple((rng.randint(0, 9), rng.randint(0, 9)) for _ in shape)
    return plan_pad, (dtype, rng.choice(list(Border)), None), (shape, strides, 0, widths)


def windows(rng, dtype, shape, strides):
    spans = [
        (i, rng.randint(-999, 999), rng.randint(1, 99), rng.choice((1, -1, 3)))
        for i in range(len(shape))
    ]
    selection = tuple(span[2] for span in spans), tuple(spans), ()
    request = rng.choice(list(Border)), dtype.itemsize, INT64
    return plan_index, request, (shape, (strides, 0), None, selection)


def counts_of_bits(rng, dtype, shape, strides):
    operand = (
        np.dtype(f"u{dtype.itemsize}"),
        shape,
        strides or layout.c_strides(shape, dtype.itemsize),
    )
    return plan_call, (integers.function("bitwise_count"),), (None, (*operand, rng.choice((0, 4))))


def gathers(rng, dtype, shape, strides):
    numbers = shape, strides or layout.c_strides(shape, dtype.itemsize), layout.c_strides(shape, 4)
    return plan_take, (0, dtype.itemsize, 4), numbers


class Scratch(NamedTuple):
    ptr: int
    seen: list

    def __add__(self, offset):
        return Scratch(self.ptr + offset, self.seen)

    def memset_async(self, value, size):
        self.seen.append((self.ptr, size))


@pytest.fixture
def _on_an_h100(monkeypatch):
    monkeypatch.setattr(runtime, "device_facts", lambda device: DEVICES["sm_90"])


@pytest.mark.usefixtures("_on_an_h100")
@pytest.mark.parametrize(
    "draw",
    [
        extremes,
        sorts,
        selections,
        statistics,
        pads,
        windows,
        counts_of_bits,
        gathers,
        lookups,
        rank_placings,
    ],
)
def test_templates_give_what_the_planners_give(traces, draw):
    def comparable(notes, launch):
        """Nothing is launched: each kernel notes its grid and the bytes of its arguments."""
        frames, seen = launch.args[0], []
        note = lambda *x: seen.append((x[0], x[2:], frame[0].tobytes()))  # noqa: E731
        frames.idle[:] = [
            frame := [array("B", bytes(frames.size)), *[note, ()] * len(frames.kernels)]
        ]
        is_bytes = planner in (plan_selection, plan_statistic), planner in (plan_pad, plan_index)
        given = 1000, 2000, b"" if is_bytes[1] else 3000, b"" if is_bytes[0] else 4000, 5000
        launch(*given, scratch=Scratch(1 << 40, seen))
        return notes, frames.kernels, frames.starts, seen

    rng, count = random.Random(0), 1500
    for _ in range(count):
        dtype = rng.choice((F4, F4, U1))
        planner, request, numbers = draw(rng, dtype, *random_view(rng, dtype.itemsize))
        expected = launcher._plan_and_pack(planner, 0, request, *numbers)
        assert comparable(*launcher.prepare(planner, 0, request, *numbers)) == comparable(*expected)
    assert len(traces) - count <= count - 100  # so templates did serve other shapes


@pytest.mark.usefixtures("_on_an_h100")
@pytest.mark.parametrize(
    ("draw", "most"),
    [
        (extremes, 30),
        (sorts, 30),
        (selections, 30),
        (statistics, 30),
        (pads, 30),
        (counts_of_bits, 2),
        (gathers, 1),
    ],
)
@pytest.mark.parametrize("sides", [[(2000, 40_000)], [(30, 300)] * 2], ids=["vectors", "matrices"])
def test_few_templates_serve_many_shapes(traces, draw, most, sides):
    rng = random.Random(0)
    for seed in range(3):
        traces.clear()
        for _ in range(500):
            shape = tuple(rng.randint(*side) for side in sides)
            planner, request, numbers = draw(random.Random(seed), F4, shape, None)
            launcher.prepare(planner, 0, request, *numbers)
        assert len(traces) <= most
