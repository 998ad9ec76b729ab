"""`BorderWrap`: slices, gathers and values."""

import cupy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cupyprims import Border, BorderWrap
from cupyprims._border.borders import NUMPY_MODES
from tests import samples
from tests.border.test_pad import VIEWS, noise
from tests.oracle import assert_same, source_indices
from tests.samples import COMPLEX, DTYPES, every_border, on_device, over

INT64 = np.iinfo(np.int64)
FAR = [INT64.min, INT64.min + 1, -(2**32) - 1, -(2**31), 2**31, 2**32 + 1, INT64.max - 1, INT64.max]
MARGIN = 45


def check(host, key, border=Border.REFLECT, axes=None, value=0, offset=0):
    """Against NumPy's indexing of the array, extended by MARGIN on the active axes."""
    wrapped = BorderWrap(on_device(host, offset), border, value=value, axes=axes)
    active = wrapped.axes
    fill = np.expand_dims(
        np.broadcast_to(value, np.delete(host.shape, list(active))), active
    ).astype(host.dtype)
    extended = host
    for axis in active:
        length = host.shape[axis]
        indices = source_indices(np.arange(-MARGIN, length + MARGIN), length, border)
        outside = np.expand_dims(indices < 0, tuple(np.delete(range(host.ndim), axis)))
        extended = np.where(outside, fill, extended.take(indices, axis))

    items = key if isinstance(key, tuple) else (key,)
    result = wrapped[tuple(on_device(x) if type(x) is np.ndarray else x for x in items)]
    assert_same(result, extended[shifted(items, host.shape, active)])
    assert result.flags.c_contiguous


def shifted(items, shape, active):
    items = list(items) if any(item is ... for item in items) else [*items, ...]
    named = sum(item is not None and item is not ... for item in items)
    at = next(i for i, item in enumerate(items) if item is ...)
    items[at:at] = [slice(None)] * (len(shape) - named)
    axes = iter(range(len(shape)))
    for i, item in enumerate(items):
        if item is None or item is ... or (axis := next(axes)) not in active:
            continue
        if isinstance(item, slice):
            start, stop, step = item.indices(shape[axis])
            start = start if item.start is None else item.start
            stop = stop if item.stop is None else item.stop
            items[i] = slice(start + MARGIN, stop + MARGIN, step)
        else:
            items[i] = np.asarray(item, np.int64) + MARGIN
    return tuple(items)


def test_an_index_is_a_coordinate():
    wrapped = BorderWrap(cupy.asarray([10, 20, 30]), Border.REPLICATE)
    assert_same(wrapped[-1], 10)
    assert wrapped[:].tolist() == [10, 20, 30]
    assert wrapped[::-1].tolist() == [30, 20, 10]
    assert wrapped[-2:].tolist() == [10, 10, 10, 20, 30]
    assert wrapped[:-3:-1].tolist() == [30, 20, 10, 10, 10]
    assert wrapped[:-1].tolist() == wrapped[5:].tolist() == []


@every_border
def test_a_slice_is_a_pad(border):
    host = noise("f4", 5, 300)
    (mode,) = (name for name, member in NUMPY_MODES.items() if member is border)
    for given_border in (border, int(border), mode):
        wrapped = BorderWrap(cupy.asarray(host), given_border)
        assert wrapped.border is border
        assert_same(wrapped[-7:12, -7:307], np.pad(host, 7, mode))


coordinates = st.integers(-40, 40)
slices = st.builds(
    slice,
    st.none() | coordinates,
    st.none() | coordinates,
    st.sampled_from([None, None, 1, -1, 2, -3, 17]),
)


@every_border
@pytest.mark.usefixtures("border_regime")
@settings(max_examples=60)
@given(st.tuples(slices | coordinates, slices | coordinates), st.integers(1, 5), st.integers(1, 40))
def test_any_slice(border, key, height, width):
    check(noise("u1", height, width), key, border, value=9, offset=height)


@pytest.mark.parametrize(
    "key",
    [
        np.s_[-1, -2:9],
        np.s_[..., -2],
        np.s_[-9:9:2, 30:-30:-1, ::-1],
        np.s_[None, 1, ..., None, -3:, 1:],
        np.s_[np.int8(1), np.array(-3)],
        np.s_[:, 3:1],
        np.s_[1, 29, -29],
        (),
    ],
    ids=str,
)
def test_inactive_axes_index_as_usual(key):
    check(noise("i2", 3, 7, 29), key, axes=1)


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.sanitize
def test_views(view):
    host = VIEWS[view](noise("i2", 3, 7, 29))
    check(host, np.s_[-4:6, 1:, 33:-20:-1], Border.WRAP)
    check(host, np.s_[:, np.arange(-9, 9), np.arange(18)[::-1]], Border.WRAP)


@every_border
@pytest.mark.parametrize("length", [1, 2, 7])
def test_slices_at_any_distance(border, length):
    host = np.arange(1, length + 1, dtype=np.int32)
    wrapped = BorderWrap(cupy.asarray(host), border, value=-5)
    for start in [*FAR, -(10**30), 10**30]:
        for step in (1, -1, 3, -start // 2, -start + 1, 10**25):
            points = np.array([start + i * step for i in range(5)], object)
            indices = source_indices(points, length, border).astype(int)
            expected = np.where(indices < 0, np.int32(-5), host[indices])
            assert_same(wrapped[start : start + 5 * step : step], expected)
        assert_same(wrapped[start], expected[0])


@every_border
@pytest.mark.parametrize("length", [1, 2, 7])
@pytest.mark.sanitize
def test_gathers_at_any_int64(border, length):
    host = np.arange(1, length + 1, dtype=np.int32)
    points = np.array([*FAR, *range(-30, 30), *samples.random_bits(np.dtype("i8"), 600)])
    indices = source_indices(points.astype(object), length, border).astype(int)
    gathered = BorderWrap(cupy.asarray(host), border, value=-5)[cupy.asarray(points)]
    assert_same(gathered, np.where(indices < 0, np.int32(-5), host[indices]))


YS, XS = np.arange(-6, 9)[:, None], np.arange(-20, 25, 4)


@pytest.mark.parametrize(
    "key",
    [
        np.s_[:, YS, XS],
        np.s_[1, YS, XS, 2],
        np.s_[:, YS, XS, 2],
        np.s_[1, -2:6, XS],  # NumPy puts the gathered axis first
        np.s_[:, XS, None, 3],
        np.s_[:, XS, ..., 3, :],
        np.s_[::-1, 9:-9:-2, YS.T, 1:],
        np.s_[:, YS.astype("i1"), abs(XS).astype("u2")],
        np.s_[:, [0, -1], range(2)],
        np.s_[:, []],
    ],
    ids=range(10),
)
@pytest.mark.parametrize("border", [Border.CONSTANT, Border.REFLECT101], ids=["constant", "mirror"])
@pytest.mark.sanitize
def test_gathers(key, border):
    check(noise("u1", 2, 4, 5, 4), key, border, axes=(1, 2), value=[[1, 2, 3, 4], [5, 6, 7, 8]])


@over(["i1", "u1", "i2", "i4", "u4", "u8"])
def test_coordinates_of_any_integer_dtype(dtype):
    points = np.array([np.iinfo(dtype).min, 1, np.iinfo(dtype).max], dtype)
    wrapped = BorderWrap(cupy.asarray(np.arange(7)), Border.WRAP)
    for given_points in (points, points.byteswap().view(dtype.newbyteorder())):
        assert wrapped[given_points].tolist() == [int(point) % 7 for point in points]
    assert wrapped[on_device(points, offset=1)].tolist() == [int(point) % 7 for point in points]
    assert_same(wrapped[cupy.asarray(points)[1]], 1)


@every_border
def test_coordinates_beyond_int64(border):
    host = np.arange(1, 8)
    rows = BorderWrap(cupy.asarray(host[None]), border)

    def expected(points):
        indices = source_indices(np.array(points, object), 7, border).astype(int)
        return np.where(indices < 0, 0, host[indices])

    unsigned = [2**63, 2**64 - 1, 3]
    for points in (unsigned, np.array(unsigned, "u8"), cupy.asarray(np.array(unsigned, "u8"))):
        assert_same(rows[0, points], expected(unsigned))
        assert_same(rows[cupy.asarray([0], "i4"), points], expected(unsigned))
    for points in ([-1, 2**63], [10**30, -(10**30), 2]):
        assert_same(rows[0, points], expected(points))


@pytest.mark.sanitize
def test_a_gather_with_64_bit_indices_from_unaligned_elements(retune_border):
    retune_border(narrow_limit=0)
    check(noise("f4", 4, 5), np.s_[YS, XS[::-1]], offset=1)


@over(DTYPES + COMPLEX)
def test_every_dtype(dtype):
    host = noise(dtype, 6, 3)
    for value in (1, [1, 0, 1]):
        check(host, np.s_[-2:9], Border.CONSTANT, axes=0, value=value)
    check(host, np.s_[XS], Border.CONSTANT, axes=0, value=1)


@pytest.mark.parametrize(
    ("shape", "axes", "value_shape"),
    [
        ((4, 21, 3), (0, 1), (3,)),
        ((4, 21, 4), (0, 1), (4,)),
        ((3, 4, 21), (1, 2), (3,)),
        ((2, 21, 3), 1, (2, 3)),
        ((2, 21, 3), 1, (2, 1)),
        ((2, 5, 37), 0, (5, 1)),
        ((2, 5, 37), 0, (37,)),
        ((2, 5, 37), 0, (1,)),
    ],
)
@pytest.mark.usefixtures("border_regime")
@pytest.mark.sanitize
def test_values_broadcast_over_the_inactive_axes(shape, axes, value_shape):
    value = np.arange(1, 1 + np.prod(value_shape)).reshape(value_shape)
    for inactive in (slice(None), slice(1, None), slice(None, None, -1)):
        key = tuple(slice(-20, 42) if i in np.ravel(axes) else inactive for i in range(3))
        check(noise("u1", *shape), key, Border.CONSTANT, axes, value)


def test_only_a_constant_border_uses_the_value():
    check(noise("u1", 4, 3), np.s_[-3:9], Border.WRAP, axes=0, value=[1, 2, 3])


def test_nothing_is_copied():
    array, colour = cupy.asarray([[1, 2], [3, 4]]), cupy.asarray([5, 6])
    wrapped = BorderWrap(array, value=colour[::-1], axes=[-2])
    array[0, 0], colour[0] = 7, 8
    assert wrapped[-1:1].tolist() == [[6, 8], [7, 2]]
    assert wrapped[...].data.ptr != array.data.ptr


def test_attributes():
    array = cupy.empty((2, 3, 2), "f4")
    wrapped = BorderWrap(array)
    assert wrapped.array is array
    assert (wrapped.border, wrapped.value, wrapped.axes) == (Border.CONSTANT, 0, (0, 1, 2))
    wrapped = BorderWrap(array, Border.WRAP, value=(-0.0, 2), axes=(-2, 0))
    assert_same(cupy.asarray(wrapped.value), np.array([-0.0, 2], "f4"))
    assert (
        repr(wrapped) == "BorderWrap(<float32 array of shape (2, 3, 2)>, Border.WRAP, axes=(0, 1))"
    )
    with pytest.raises(AttributeError):
        wrapped.border = Border.REFLECT


def test_empty_and_0d_arrays():
    assert BorderWrap(cupy.empty((0, 2), "i4"), value=3)[-1:1, 1:].tolist() == [[3], [3]]
    assert BorderWrap(cupy.empty((0, 2), "i4"), value=3)[[0], [1]].tolist() == [3]
    assert BorderWrap(cupy.empty((0, 2), "i4"), Border.WRAP, axes=1)[:, -2:5].shape == (0, 7)
    assert_same(BorderWrap(cupy.asarray(5), Border.WRAP)[()], 5)


def test_windows_inside_the_array_share_a_template(traces):
    host = noise("f4", 20, 40)
    wrapped = BorderWrap(cupy.asarray(host), Border.WRAP)
    for y, x in ((1, 4), (5, 8), (12, 32)):
        assert_same(wrapped[y : y + 8, x : x + 8], host[y : y + 8, x : x + 8])
    assert len(traces) == 1


@pytest.mark.sanitize
def test_a_reversed_slice_of_reversed_channels():
    """Its pixels are aligned words, though the array's first element is not at one."""
    check(noise("u1", 9, 4)[:, ::-1], np.s_[-3:12, ::-1], axes=0)
    check(noise("u1", 9, 4)[:, ::-1], np.s_[XS, ::-1], axes=0)
