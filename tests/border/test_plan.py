"""Which kernel a window gets, at sizes that no test could allocate."""

import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cupyprims import Border
from cupyprims._border import plan
from cupyprims._border.problem import Lookup, Span, Window, padding
from cupyprims._core.layout import Placement, c_strides


def launch_of(window):
    (launch,) = plan.plan_window(window, tuple(span.extent for span in window.spans)).launches
    return launch


def described(window):
    kernel = launch_of(window).kernel
    return {"kernel": kernel.entry_point, **dict(re.findall(r"(\w+) = (.+);", kernel.parameters))}


def padded(dtype, shape, widths, border=Border.REFLECT):
    spans = padding(shape, tuple((width, width) for width in widths))
    return Window(border, np.dtype(dtype).itemsize, shape, Placement(), spans)


@pytest.mark.parametrize(
    ("window", "expected"),
    [
        (padded("u1", (9999, 9999), (7, 7)), {"kernel": "packs", "Index": "int"}),
        (padded("u1", (64, 1080, 1920, 3), (0, 5, 5, 0)), {"kHasChannels": "true"}),
        (padded("u1", (1080, 1920, 4), (5, 5, 0)), {"Element": "u32", "kRank": "2"}),
        (padded("f2", (8, 56, 56, 64), (0, 1, 1, 0)), {"kernel": "elements", "Element": "u128"}),
        (padded("u1", (99, 99, 32, 32), (0, 0, 4, 4)), {"kRank": "3", "kAlong": "0"}),
        (padded("u1", (4096, 4096, 3), (999, 999, 0)), {"kernel": "elements"}),
        (padded("u1", (4096, 4096, 3), (999, 999, 0), Border.CONSTANT), {"kernel": "packs"}),
        (padded("u1", (99, 99), (3, 3)), {"kStrands": "1", "kItems": "1"}),
        (padded("u1", (999, 99, 99), (0, 3, 3)), {"kStrands": "4"}),
        (padded("f4", (3, 5), (5000, 5000)), {"kernel": "elements"}),
        (padded("f8", (2**15, 2**15), (1, 1)), {"Index": "int"}),
        (padded("u1", (2**16, 2**15), (1, 1)), {"Index": "i64"}),
        (padded("u1", (9, 9), (2**15, 2**15)), {"Index": "i64"}),
    ],
)
def test_regimes(window, expected):
    assert described(window).items() >= expected.items()


def test_a_transposed_array_is_read_along_its_own_rows():
    window = padded("f4", (999, 999, 999), (1, 1, 1))
    assert described(window._replace(array=Placement((4, 4000, 4_000_000))))["kAlong"] == "0"


@given(
    st.sampled_from(["u1", "f2", "f4", "c16"]),
    st.lists(st.integers(1, 600), min_size=1, max_size=4),
    st.booleans(),
)
@settings(max_examples=300)
def test_strands_are_never_more_than_elements(retune_border, dtype, shape, is_transposed):
    """Their numbers must fit the type that was chosen for the elements'."""
    window = padded(dtype, tuple(shape), (0,) * (len(shape) - 1) + (1,))
    strides = c_strides(shape[::-1], 32)[::-1] if is_transposed else c_strides(shape, 32)
    retune_border(least_stranded_size=0)
    job = launch_of(window._replace(array=Placement(strides))).arguments[1]
    assert job["strands"]["size"] <= math.prod(span.extent for span in window.spans)


def test_any_large_number_widens_the_indices():
    small = padded("u1", (9, 9), (1, 1))
    far_apart = (2**29, 1)
    for window in (
        small._replace(array=Placement(far_apart)),
        small._replace(values=Placement(far_apart)),
        small._replace(spans=(Span(None, 0, 9), Span(1, 0, 9)), lookups=(Lookup(0, (2**32, 0)),)),
        small._replace(shape=(2**20, 9), spans=(Span(0, 0, 2**13, 2**19), Span(1, 0, 9))),
    ):
        assert described(window)["Index"] == "i64"


def test_a_far_window_does_not():
    far = padded("u1", (999, 999), (1, 1))._replace(
        spans=(Span(0, 10**30, 99), Span(1, -(2**62), 99))
    )
    for border in Border:
        assert described(far._replace(border=border))["Index"] == "int"


def test_steps_that_no_index_holds_are_refused():
    window = padded("u1", (2**61,), (0,))._replace(spans=(Span(0, 0, 99, 2**60),))
    with pytest.raises(IndexError, match="take it in parts"):
        launch_of(window)
