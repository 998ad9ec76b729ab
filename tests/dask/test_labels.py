import cupy
import dask
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cupyprims.dask
from cupyprims.dask import ndimage
from tests import samples
from tests.dask.chunks import chunked, chunkings, computed, of_unknown_sizes
from tests.label.checks import answers
from tests.oracle import assert_equal, assert_same

pytestmark = pytest.mark.usefixtures("deep_trees")

LABELS = np.random.default_rng(0).integers(-1, 5, (6, 7), "i4")


def check(host, labels, index, chunks=3, label_chunks=None):
    """A label chunking of its own makes the call cut the labels again."""
    arguments = chunked(host, chunks), chunked(labels, label_chunks or chunks), index
    least, greatest, *positions, _ = answers(host, labels, index)
    shape = (*least.shape, max(host.ndim, labels.ndim))
    expected = least, greatest, *(np.array(x, "i8").reshape(shape) for x in positions)
    for result, answer in zip(computed(*ndimage.extrema(*arguments)), expected, strict=True):
        assert_same(result, answer)
    alone = ndimage.minimum, ndimage.maximum, ndimage.minimum_position, ndimage.maximum_position
    for result, answer in zip(computed(*(f(*arguments) for f in alone)), expected, strict=True):
        assert_equal(result, answer)


@settings(max_examples=10)
@given(seed=st.integers(0, 1000), chunks=chunkings((6, 7), 3), own=st.none() | chunkings((6, 7), 2))
@pytest.mark.sanitize
def test_any_chunking(seed, chunks, own):
    check(samples.tied("f4", (6, 7), seed).clip(-1, 1), LABELS, [3, 0, 99, -1, 3], chunks, own)


@pytest.mark.parametrize("index", [None, 2, 99, range(1, 7), [], [[4, 1], [9, 2]]], ids=str)
def test_forms_of_index(index):
    check(samples.tied("f4", (6, 7)), LABELS, index)


@samples.over(["float32", "bool", "uint8", "int64", "bfloat16"])
def test_an_absent_label_loses_to_the_most_extreme_values(dtype):
    """Each label is in one chunk, or two."""
    host = np.resize(samples.from_bits(samples.edge_bits(dtype), dtype), 40)
    check(host, np.arange(40, dtype="i4") // 2, range(21), 5)
    check(host, np.arange(40, dtype="i4"), range(41), 13)


@pytest.mark.parametrize("views", [(..., 0), (..., np.s_[:, :1]), (0, ...)], ids=str)
def test_labels_and_input_broadcast(views):
    check(samples.tied("f4", (6, 7))[views[0]], LABELS[views[1]], [0, 1, 2], 3, 2)


@pytest.mark.parametrize("shape", [(), (0, 5)], ids=str)
def test_a_scalar_or_nothing(shape):
    check(np.ones(shape, "f4"), np.ones(shape, "i4"), [1, 2])


def test_without_labels_the_input_is_one_region():
    a = chunked(np.array([[4, 1, 9], [9, 1, 2]], "f4"), 2)
    assert [x.tolist() for x in computed(*ndimage.extrema(a))] == [1, 9, [0, 1], [0, 2]]
    assert [x.tolist() for x in computed(ndimage.maximum(a), ndimage.maximum_position(a))] == [
        9,
        [0, 2],
    ]


def test_an_index_on_the_gpu_or_from_unique():
    host, present = samples.tied("f4", (6, 7)), np.unique(LABELS)
    a, labels = chunked(host, 3), chunked(LABELS, 3)
    _, greatest, _, at_greatest, _ = answers(host, LABELS, present)
    for index in (cupy.asarray(present), cupyprims.dask.unique(labels)):
        found = dask.compute(*ndimage.extrema(a, labels, index)[1::2])
        assert_same(found[0], greatest)
        assert_same(found[1], np.array(at_greatest))


def test_after_a_mask():
    host = np.arange(42, dtype="f4")
    a, labels = chunked(host, 9), chunked(LABELS.ravel(), 9)
    found = ndimage.minimum(a[a > 20], labels[a > 20], range(6)).compute()
    assert_same(found, answers(host[21:], LABELS.ravel()[21:], range(6))[0])


def test_chunks_of_unknown_sizes_that_differ_are_not_broadcast():
    a = of_unknown_sizes(chunked(np.array([5, 6, 7], "f4"), ((1, 2),)))
    labels = of_unknown_sizes(chunked(np.array([1, 2, 3], "i4"), ((2, 1),)))
    with pytest.raises(ValueError, match="not cut alike"):
        ndimage.minimum(a, labels, [1, 2, 3]).compute()
