"""16 GiB, in chunks of 1 GiB."""

import cupy
import dask
import dask.array as da
import numpy as np
import pytest

import cupyprims.dask
from examples.cluster import noise
from tests.dask import large

pytestmark = [pytest.mark.gpu("too large to emulate"), pytest.mark.xdist_group("huge")]

CHUNKS, LENGTH = 16, 2**28


@pytest.fixture
def small_selection():
    """Here the kernels keep their real tuning."""


def test_a_sort_is_exact_and_no_task_holds_four_chunks(gigabytes):
    gigabytes(42)
    a = noise(CHUNKS, LENGTH)
    blocks = cupyprims.dask.sort(a).to_delayed()
    with large.watching_tasks() as peak:
        ordered = dask.compute(*blocks)
    assert 3 * 4 * LENGTH < peak.bytes < 4 * 4 * LENGTH
    cupy.get_default_memory_pool().free_all_blocks()
    large.assert_is_sort_of(ordered, (block.compute() for block in a.to_delayed()))


@pytest.mark.parametrize(("chunks", "length"), [(4, 2**26), (70, 2**23)], ids=["sampled", "dealt"])
def test_an_argsort_merges_in_steps(gigabytes, chunks, length):
    gigabytes(30)
    a = noise(chunks, length)
    with large.watching_tasks() as peak:
        blocks = dask.compute(*cupyprims.dask.argsort(a).to_delayed())
    assert peak.bytes < (6.05 if chunks == 4 else 7.5) * 4 * length
    assert (cupy.concatenate(blocks) == cupyprims.argsort(a.compute())).all()


@pytest.mark.parametrize("q", [[0.5], [0, 0.001, 0.7, 1], np.linspace(0, 1, 41)], ids=len)
def test_quantiles_of_over_2_to_the_32_elements(gigabytes, q):
    """Each is checked by counting the elements below it, and those up to it."""
    gigabytes(28)
    a = noise(CHUNKS + 1, LENGTH).persist()
    with large.watching_tasks() as peak:
        found = cupyprims.dask.quantile(a, q, method="lower").compute()
    assert peak.bytes < (2 if len(q) < 9 else 3.02) * 4 * LENGTH
    large.assert_has_ranks(a, found, np.floor((a.size - 1) * np.array(q)))


@pytest.mark.parametrize("shape", [(-1, 16), (-1, 4096), (16, -1)], ids=str)
def test_quantiles_along_a_chunked_axis(gigabytes, shape):
    gigabytes(8)
    whole = cupy.random.default_rng(0).standard_normal(2**28, "f4").reshape(shape)
    whole[whole > 2] = cupy.nan
    a = da.from_array(whole, (len(whole) // 4, -1), name=False).map_blocks(cupy.copy).persist()
    with large.watching_tasks() as peak:
        found = cupyprims.dask.nanpercentile(a, 30, 0).compute()
    assert peak.bytes < 3.15 * whole.nbytes / 4
    assert (found == cupyprims.nanpercentile(whole, 30, 0)).all()


@pytest.mark.parametrize("mode", ["reflect", "wrap"])
def test_filters_and_labels_are_those_of_one_gpu(gigabytes, mode):
    gigabytes(4)
    whole = cupy.random.default_rng(0).integers(0, 2**16, (9000, 7001), "u2")
    a = da.from_array(whole, (4000, 2500), name=False)
    for name, size in (("median_filter", 5), ("maximum_filter", 31)):
        found = getattr(cupyprims.dask.ndimage, name)(a, size, mode=mode, origin=1).compute()
        assert (found == getattr(cupyprims.ndimage, name)(whole, size, mode=mode, origin=1)).all()
    found = cupyprims.dask.ndimage.maximum_position(a // 7, a % 1000, range(1001)).compute()
    expected = cupyprims.ndimage.maximum_position(whole // 7, whole % 1000, range(1001))
    assert list(map(tuple, found.tolist())) == expected


def test_an_argsorts_indices_pass_32_bits(gigabytes):
    """Bytes keep it small. Only the last chunk of the result is asked for."""
    gigabytes(30)
    zeros = da.map_blocks(
        lambda: cupy.zeros(LENGTH, "u1"), chunks=((LENGTH,) * CHUNKS,), meta=cupy.empty(0, "u1")
    )
    a = da.concatenate([zeros, da.from_array(cupy.asarray([2, 0, 1], "u1"))])
    last = cupyprims.dask.argsort(a)[-3:].compute()
    assert (last - 2**32).tolist() == [1, 2, 0]


def test_indices_pass_32_bits(gigabytes):
    gigabytes(8)
    end = da.from_array(cupy.asarray([0, -9, 9, 9], "f4"))
    a = da.concatenate([noise(CHUNKS, LENGTH), end])
    extremes, top = dask.compute(cupyprims.dask.minmax_with_indices(a), cupyprims.dask.top_k(a, 2))
    assert [int(x) for x in extremes] == [-9, 2**32 + 1, 9, 2**32 + 2]
    assert top.indices.tolist() == [2**32 + 2, 2**32 + 3]
