import itertools

import dask
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cupyprims.dask
from tests import samples
from tests.dask.chunks import chunked, chunkings
from tests.oracle import assert_equal


def check(host, chunks, *wanted, **options):
    found = cupyprims.dask.unique(chunked(host, chunks), *wanted, **options)
    expected = np.unique(host, *wanted, **options)
    if not any(wanted):
        found, expected = [found], [expected]
    for result, answer in zip(dask.compute(*found), expected, strict=True):
        assert_equal(result, answer)


@pytest.mark.parametrize("shape", [(60,), (6, 7)], ids=str)
@settings(max_examples=10)
@given(data=st.data(), seed=st.integers(0, 1000), equal_nan=st.booleans())
def test_any_chunking(shape, data, seed, equal_nan):
    host = samples.tied("f4", shape, seed)
    host[host == 2] = np.nan
    check(host, data.draw(chunkings(shape, 3)), True, True, True, equal_nan=equal_nan)


@pytest.mark.parametrize("wanted", list(itertools.product([False, True], repeat=3)), ids=str)
def test_each_choice_of_results(wanted):
    check(samples.tied("i4", (6, 7)), (2, 4), *wanted)


@samples.over(["bool", "float32", "bfloat16", "complex64"])
@pytest.mark.parametrize("equal_nan", [True, False])
def test_hard_values(dtype, equal_nan):
    host = samples.hard(dtype, 80)
    found = cupyprims.dask.unique(chunked(host, 13), True, True, True, equal_nan=equal_nan)
    expected = cupyprims.unique(samples.on_device(host), True, True, True, equal_nan=equal_nan)
    for result, answer in zip(dask.compute(*found), expected, strict=True):
        assert_equal(result, answer.get())


@pytest.mark.parametrize("shape", [(), (0,), (0, 5)], ids=str)
def test_a_scalar_or_nothing(shape):
    check(np.ones(shape, "f4"), 2, True, True, True)


def test_after_a_mask():
    a = chunked(np.arange(40, dtype="i4") // 6, 7)
    found = dask.compute(*cupyprims.dask.unique(a[a > 4], False, True, True))
    assert [x.tolist() for x in found] == [[5, 6], [0] * 6 + [1] * 4, [6, 4]]
