"""Sorting by several keys."""

import cupy
import numpy as np
import pytest

import cupyprims
from tests import samples
from tests.oracle import assert_same, ordered, stable_order, taken

pytestmark = pytest.mark.usefixtures("small_tiles")


def check(keys, axis=-1):
    expected = np.lexsort([ordered(key) for key in keys], axis)
    assert_same(cupyprims.lexsort([samples.on_device(key) for key in keys], axis), expected)


@pytest.mark.sanitize
@pytest.mark.parametrize("length", [1, 9, 200, 1500])
@pytest.mark.parametrize("count", [1, 3])
def test_an_array_of_keys(count, length):
    host = samples.tied("f4", (count, length))
    assert_same(cupyprims.lexsort(cupy.asarray(host)), np.lexsort(host))


@pytest.mark.parametrize("length", [200, 1700])
def test_keys_of_different_dtypes(length):
    dtypes = ["c16", "f8", "i8", samples.FLOATS[-1], "u1", "?"]
    check([samples.tied(dtype, length, seed) for seed, dtype in enumerate(dtypes)])


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_any_axis_of_views(axis):
    keys = samples.tied("f4", (3, 300, 2, 3))
    check(
        [keys[0][::-1], np.asfortranarray(keys[1]), np.broadcast_to(keys[2, :, :1], (300, 2, 3))],
        axis,
    )


@pytest.mark.sanitize
@pytest.mark.parametrize("length", [31, 33, 129, 600, 1501])
@pytest.mark.parametrize(
    "descending", [True, [True, False, True, False, True, True], [0, 1] * 3], ids=str
)
def test_directions(length, descending):
    """The keys are longer than a record's prefix, and each leaves many ties."""
    rng, dtypes = np.random.default_rng(0), ["f8", "i8", "f4", samples.FLOATS[-1], "i1", "?"]
    keys = [rng.choice(samples.hard(np.dtype(x), 5), length) for x in dtypes]
    order = np.arange(length)
    for key, descends in zip(keys, np.broadcast_to(descending, 6), strict=True):
        order = taken(order, stable_order(key[order], descends))
    assert_same(cupyprims.lexsort(list(map(cupy.asarray, keys)), descending=descending), order)


@pytest.mark.parametrize("count", [2, 16, 17, 40])
def test_short_keys_take_one_launch_unless_they_are_many_and_apart(watch_plans, count):
    host = np.random.default_rng(0).integers(-1, 1, (30, count), "i2").T[::-1]
    host[count // 2 :] = 0
    plans, array = watch_plans(), samples.on_device(host)
    assert_same(cupyprims.lexsort(array, descending=True), np.lexsort(-host))
    assert [len(plan.launches) for plan in plans] == [1]
    directions = np.arange(count) % 2 == 0
    expected = np.lexsort(np.where(directions[:, None], -host, host))
    assert_same(cupyprims.lexsort(array, descending=directions), expected)


def test_unaligned_keys_and_wide_indices(retune_sort):
    retune_sort(narrow_count_limit=0)
    host = samples.tied("f4", (2, 700))
    assert_same(cupyprims.lexsort(samples.at_byte_offset(host, 1)), np.lexsort(host))


@pytest.mark.usefixtures("forbid_launches")
@pytest.mark.parametrize("shape", [(3,), (2, 0), (2, 0, 3)])
def test_scalar_and_empty_keys(shape):
    host = np.ones(shape)
    assert_same(cupyprims.lexsort(cupy.asarray(host)), np.lexsort(host))


@pytest.mark.usefixtures("forbid_launches")
@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("lexsort([])", TypeError, "at least one key"),
        ("lexsort(a[:0])", TypeError, "at least one key"),
        ("lexsort(a[0, 0])", TypeError, "at least one key"),
        ("lexsort(a.get())", TypeError, r"cupy.asarray\(keys\)"),
        ("lexsort([a, a.get()])", TypeError, r"keys\[1\] must be an array on the GPU"),
        ("lexsort([a, a.T])", ValueError, r"keys\[1\] must have the shape of keys\[0\]"),
        ("lexsort(a, 1)", np.exceptions.AxisError, "axis"),
        ("lexsort(a, descending=[True])", ValueError, "one for each of 2 keys"),
        ("lexsort(a, descending='no')", TypeError, "descending must be a bool"),
        ("lexsort(a, None)", TypeError, "axis must be an integer"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        eval(call, {"lexsort": cupyprims.lexsort, "a": cupy.asarray(np.ones((2, 3)))})
