import cupy
import numpy as np
import pytest
import scipy.ndimage
from hypothesis import given
from hypothesis import strategies as st

from cupyprims import ndimage
from tests import samples
from tests.label import checks
from tests.oracle import assert_equal
from tests.samples import DTYPES, INTEGERS, over

pytestmark = pytest.mark.usefixtures("small_regions")

F4, SHAPE = np.dtype("f4"), (41, 53)


def patches(count, shape=SHAPE, dtype="i4"):
    """Runs of each label, some scattered ones, and a background of zeros."""
    rng, size = np.random.default_rng(count), int(np.prod(shape))
    labels = np.repeat(rng.integers(-count, count + 1, size).clip(0), rng.geometric(0.1, size))[
        :size
    ]
    labels[: size // 4] = rng.integers(0, count + 1, size // 4)
    return labels.reshape(shape).astype(dtype)


def run_each_kernel():
    """For the tests that list the kernel files, or remove a barrier."""
    checks.check(samples.tied(F4, SHAPE), patches(150), np.arange(150)[::-1])


@pytest.mark.sanitize
def test_each_kernel(retune_sort):
    run_each_kernel()
    retune_sort(narrow_count_limit=0)
    run_each_kernel()


@over(DTYPES)
def test_dtypes(dtype):
    for host in (samples.tied(dtype, SHAPE), samples.hard(dtype, 41 * 53).reshape(SHAPE)):
        checks.check(host, patches(60), range(63))


@over(("u4", "f4", "u1", "i8"))
def test_a_region_of_the_worst_value_is_not_absent(dtype):
    for limit in (
        (-np.inf, np.inf) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    ):
        checks.check(np.full(SHAPE, limit, dtype), patches(20), range(23))


@pytest.mark.parametrize(
    "index",
    [
        *(None, 0, 5, np.uint8(5), True, 99, -1, 2**70, -(2**70)),
        *([], [5], [3, 4, 5], [9, 0, 9, 99, -4, 2, 9], [[1, 2], [7, 0]], np.array(4)),
        *(range(0), range(3, 40), range(-2, 5), range(20, 0, -3)),
    ],
    ids=repr,
)
def test_forms_of_the_index(index):
    checks.check(samples.tied(F4, SHAPE), patches(20), index)


@over(INTEGERS)
def test_labels_and_indices_of_any_integer_dtype(dtype):
    """The extreme labels of one dtype have the bits of other labels in another."""
    limits = np.iinfo(dtype)
    names = np.array([0, 1, limits.min, limits.max, limits.max - 1, limits.max // 2 + 1], dtype)
    host, labels = samples.tied(F4, SHAPE), names[patches(5)]
    for index in (names[::-1].copy(), names.astype("i8"), names.astype("u8"), names.astype("i1")):
        checks.check(host, labels, index, cupy.asarray(index))
    for index in (None, -1, 2**64 - 1, limits.min):
        checks.check(host, labels, index)


def test_labels_whose_low_bits_are_equal():
    names = np.arange(40) << 40
    checks.check(samples.tied(F4, SHAPE), names[patches(39)], names)


def test_bool_labels():
    host, raw = samples.tied(F4, SHAPE), patches(3, dtype="u1") * 85
    for index in (None, 1, [True, False], [0, 1, 85]):
        expected = checks.answers(host, raw != 0, index)
        arguments = cupy.asarray(host), cupy.asarray(raw).view(bool), index
        assert_equal(ndimage.maximum(*arguments), expected[1])
        assert_equal(ndimage.median(*arguments), expected[4])


@pytest.mark.parametrize(
    ("shape", "label_shape"),
    [
        ((9, 30), (30,)),
        ((9, 1), (9, 30)),
        ((4, 1, 9), (5, 1)),
        ((7,), ()),
        ((), ()),
        ((0, 3), (3,)),
    ],
)
def test_broadcasting(shape, label_shape):
    host = np.random.default_rng(0).integers(0, 5, shape).astype(F4)
    for index in (None, [0, 1, 2]):
        checks.check(host, patches(3, label_shape), index)


@pytest.mark.parametrize("view", [np.s_[1:], np.s_[::-1, ::2], np.s_[:, 3:]], ids=str)
def test_positions_in_views_follow_c_order(view):
    host, labels = samples.tied(F4, SHAPE)[view], patches(9)[view]
    checks.check(host, labels, range(10))
    checks.check(host.T, labels.T, range(10))


@given(data=st.data())
def test_any_labels(data):
    host = data.draw(samples.arrays(F4, 1500))
    labels = data.draw(samples.arrays(np.dtype("i8"), host.size, host.size))
    index = data.draw(st.lists(st.sampled_from(labels.tolist()) | st.integers(-2, 2), max_size=12))
    checks.check(host, labels, index)


@pytest.mark.parametrize(
    "name", ["minimum", "maximum", "median", "minimum_position", "maximum_position", "extrema"]
)
def test_against_scipy(name):
    """It is defined where there are no NaNs, ties or absent labels."""
    host, labels = (
        np.random.default_rng(0).permutation(41 * 53).reshape(SHAPE).astype("f8"),
        patches(9),
    )
    for arguments in ((), (labels,), (labels, 3), (labels, [0, 7, 2]), (labels, np.arange(1, 10))):
        on_device = [
            cupy.asarray(x) if isinstance(x, np.ndarray) else x for x in (host, *arguments)
        ]
        found, expected = (
            getattr(ndimage, name)(*on_device),
            getattr(scipy.ndimage, name)(host, *arguments),
        )
        for result, answer in (
            zip(found, expected, strict=True) if name == "extrema" else [(found, expected)]
        ):
            np.testing.assert_array_equal(
                result.get() if isinstance(result, cupy.ndarray) else result, answer
            )


@pytest.mark.parametrize("name", ["minimum", "median", "extrema"])
@pytest.mark.parametrize(
    ("image", "labels", "index", "error", "message"),
    [
        (("f4", 6), ("f4", 6), None, TypeError, "labels must hold integers"),
        (("f4", 6), ("i4", 5), None, ValueError, "do not broadcast"),
        (("c8", 6), ("i4", 6), None, TypeError, "input must be real"),
        (("f4", 6), ("i4", 6), 1.0, TypeError, "index must hold integers"),
        (("f4", 6), ("i4", 6), [1, 2**70], TypeError, "index must hold integers of up to 64 bits"),
        (("f4", 6), ("i4", 6), [[1], [2, 3]], ValueError, "index must not be ragged"),
        (("f4", 0), None, None, ValueError, "is empty"),
    ],
)
def test_errors_come_before_any_launch(forbid_launches, name, image, labels, index, error, message):
    with pytest.raises(error, match=message):
        getattr(ndimage, name)(
            cupy.empty(*image[::-1]), labels and cupy.empty(*labels[::-1]), index
        )
