import cupy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cupyprims
from cupyprims import Border
from cupyprims.dask import _halos, ndimage
from tests import samples
from tests.dask.chunks import (
    Traffic,
    chunked,
    chunkings,
    computed,
    of_unknown_sizes,
    uploaded_by_chunk,
)
from tests.filter import checks
from tests.oracle import assert_equal, assert_same


def check(name, host, chunks, *first, **options):
    a = chunked(host, chunks)
    result = getattr(ndimage, f"{name}_filter")(a, *first, **options)
    assert result.chunks == a.chunks
    found, untouched = computed(result, a)
    assert_equal(found, checks.expected(name, host, *first, **options))
    assert_same(untouched, host)


@pytest.mark.parametrize("rim_share", [0, 1.9], ids=["joined", "rims"])
@pytest.mark.parametrize("shape", [(40,), (13, 21), (7, 2, 12)], ids=str)
@settings(max_examples=60)
@given(data=st.data(), seed=st.integers(0, 1000))
def test_halos_of_any_window_border_and_chunking(monkeypatch, rim_share, shape, data, seed):
    """NumPy stands in for the kernels, each of whose windows would have to be compiled."""

    def on_host(chunk, window, statistic, output, cval):
        return cupy.asarray(filtered(chunk.get())) if chunk.size else chunk

    sizes = [data.draw(st.integers(1, 4) | st.integers(1, 2 * n + 2)) for n in shape]
    options = dict(size=sizes, mode=[data.draw(st.sampled_from(Border)) for _ in shape], cval=0.5)
    options["origin"] = [data.draw(st.integers(-(n // 2), (n - 1) // 2)) for n in sizes]

    def filtered(host):
        """A weighted sum shows any element that is wrong or out of place."""
        windows = checks.windows_of(
            host, np.ones(sizes, bool), *map(options.get, ("mode", "cval", "origin"))
        )
        return (windows * np.arange(1, windows.shape[-1] + 1)).sum(-1)

    monkeypatch.setattr(_halos, "MOST_RIM_SHARE", rim_share)
    monkeypatch.setattr(cupyprims.dask._filters, "run_filter", on_host)
    host = np.random.default_rng(seed).integers(0, 999, shape).astype("f8")
    a = data.draw(st.sampled_from([chunked, uploaded_by_chunk]))(
        host, data.draw(chunkings(shape, 2))
    )
    result = ndimage.maximum_filter(a, **options)
    assert_same(*computed(result), filtered(host))


@samples.every_border
@pytest.mark.parametrize("chunks", [((2, 0, 1, 6), (1,) * 7), (60, 70)], ids=["tiny", "large"])
def test_each_border(border, chunks):
    shape = (9, 7) if isinstance(chunks[0], tuple) else (120, 140)
    host = checks.with_nans(np.random.default_rng(0).standard_normal(shape, "f4"), 0.1)
    size = (3, 2) if shape[0] > 9 else (5, 4)
    check("median", host, chunks, size=size, mode=border, cval=0.5, origin=(0, -1))


@pytest.mark.parametrize("name", [name for name in ndimage.__all__ if "filter" in name])
def test_each_function_is_its_namesake(name):
    host = samples.random_bits(np.dtype("u2"), 120).reshape(10, 12)
    arguments = [2] * name.startswith("rank") + [70] * name.startswith("percentile")
    options = dict(footprint=[[0, 1, 1], [1, 1, 0]], mode=["wrap", "mirror"])
    if name.endswith("1d"):
        options = dict(size=4, axis=0, origin=1)
    (found,) = computed(getattr(ndimage, name)(chunked(host, (5, 6)), *arguments, **options))
    expected = getattr(cupyprims.ndimage, name)(cupy.asarray(host), *arguments, **options)
    assert_same(found, expected.get())


@samples.over(["float32", "float16", "bfloat16", "bool", "uint64"])
def test_halos_keep_every_bit(dtype):
    host = samples.hard(dtype, 60 * 70).reshape(60, 70)
    (found,) = computed(ndimage.minimum_filter(uploaded_by_chunk(host, (50, 60)), 2))
    assert_same(found, cupyprims.ndimage.minimum_filter(cupy.asarray(host), 2).get())


def test_only_the_true_results_must_fit_the_output():
    host = np.ones(200, "i2")
    host[100] = 999  # a reflection at the chunk's edge would make it a median
    (found,) = computed(ndimage.median_filter(chunked(host, 100), 3, output="u1"))
    assert_same(found, np.ones(200, "u1"))
    (found,) = computed(ndimage.median_filter(chunked(host, 100), 3, output="f4"))
    assert_same(found, np.ones(200, "f4"))
    with pytest.raises(ValueError, match="cannot hold the result 999"):
        ndimage.maximum_filter(chunked(host, 100), 3, output="u1").compute()


def test_a_batch_of_unknown_size():
    host = samples.tied("f4", (5, 20))
    a = of_unknown_sizes(chunked(host, ((2, 0, 3), 10)), [0])
    found = ndimage.maximum_filter(a, 3, axes=1).compute()
    assert_equal(found, checks.expected("maximum", host, size=(1, 3)))


@pytest.mark.parametrize("shape", [(), (0, 5)], ids=str)
def test_a_scalar_or_nothing(shape):
    host = np.ones(shape, "f4")
    assert_same(*computed(ndimage.median_filter(chunked(host, 2), 3)), host)


def test_a_task_gets_only_the_halos_of_its_neighbours():
    host = samples.tied("f4", (180, 180))
    with Traffic() as traffic:
        computed(ndimage.maximum_filter(uploaded_by_chunk(host, 60), 3))
    assert traffic.most_in_a_task <= 1.5 * 60 * 60 * host.itemsize
