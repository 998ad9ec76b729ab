"""Views as the input, and every kind of `output`."""

import cupy
import numpy as np
import pytest

from cupyprims import ndimage
from tests import oracle, samples
from tests.filter import checks

VIEWS = {
    "transposed": lambda a: a.transpose(2, 0, 1),
    "reversed": lambda a: a[::-1, :, ::-1],
    "stepped": lambda a: a[:, ::2, 1::3],
    "cropped": lambda a: a[1:, 1:, 4:],
    "broadcast": lambda a: np.broadcast_to(a[:, :1], a.shape),
}
# One pass, and for a box's extremes two, and three.
CALLS = [("median", (1, 3, 3)), ("median", (3, 1, 70)), ("maximum", (1, 70, 70)), ("minimum", 70)]
each_call = pytest.mark.parametrize(("name", "size"), CALLS, ids=str)


def volume(dtype="i2", shape=(3, 5, 40)):
    return samples.random_bits(np.dtype(dtype), int(np.prod(shape))).reshape(shape)


def expected(name, host, size):
    """A box's extremes are taken an axis at a time, as its windows would fill the memory."""
    if name == "median":
        return checks.expected(name, host, size=size)
    for sizes in np.diag(np.broadcast_to(size, host.ndim)).clip(1):
        host = checks.expected(name, host, size=sizes)
    return host


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize(("name", "size"), [CALLS[0], ("maximum", (2, 1, 5))], ids=str)
@samples.over(["u1", "f4"])
def test_any_view(dtype, name, size, view):
    checks.check(name, VIEWS[view](volume(dtype)), size=size)


@pytest.mark.sanitize
@pytest.mark.parametrize("offset", [1, 2])
@samples.over(["u1", "f4", "i8"])
def test_arrays_at_any_byte(dtype, offset):
    host = volume(dtype, (5, 40))
    output = samples.at_byte_offset(np.zeros_like(host), 3 - offset)
    ndimage.median_filter(samples.on_device(host, offset), 3, output=output)
    oracle.assert_equal(output, checks.expected("median", host, size=3))


@pytest.mark.sanitize
@each_call
def test_the_output_may_be_the_input(name, size):
    host = volume(shape=(75, 2, 40) if size == 70 else (3, 75, 40))
    image = cupy.asarray(host)
    assert checks.run(name, image, size, output=image) is image
    oracle.assert_same(image, expected(name, host, size))


@each_call
def test_an_output_that_overlaps_the_input_in_part(name, size):
    host = volume(shape=(4, 5, 40))
    both = cupy.asarray(host)
    checks.run(name, both[:3], size, output=both[:0:-1])
    oracle.assert_same(both, np.concatenate([host[:1], expected(name, host[:3], size)[::-1]]))


@each_call
@pytest.mark.parametrize("out_dtype", ["f4", "f2", "c16"])
def test_an_output_with_gaps_another_order_and_another_dtype(name, size, out_dtype):
    host = checks.with_nans(volume("i1").astype("f4") / 7, 0.2)
    whole = np.full((80, 5, 3), 9, out_dtype)
    output = cupy.asarray(whole)
    checks.run(name, cupy.asarray(host), size, output=output[::2].T)
    whole[::2] = expected(name, host, size).T
    np.testing.assert_array_equal(output.get(), whole)


@pytest.mark.parametrize("output", [np.float64, "f8", np.dtype("i4"), int, bool, "i1"], ids=str)
def test_the_output_as_a_dtype(output):
    host = volume("i1").astype("i2")
    found = ndimage.median_filter(cupy.asarray(host), (1, 1, 3), output=output)
    oracle.assert_same(found, checks.expected("median", host, size=(1, 1, 3)).astype(output))


@pytest.mark.parametrize("value", [256, -1, np.nan])
def test_an_output_that_cannot_hold_a_result_is_refused_and_unchanged(value):
    output = cupy.asarray([7, 7, 7], "u1")
    with pytest.raises(ValueError, match="output has dtype uint8, which cannot hold"):
        ndimage.median_filter(cupy.asarray([1, value, value], "f4"), 3, output=output)
    assert output.tolist() == [7, 7, 7]


@pytest.mark.parametrize("shape", [(), (1,), (0,), (3, 0), (1,) * 40], ids=str)
@pytest.mark.parametrize("name", ["median", "maximum"])
def test_arrays_of_one_element_or_none(name, shape):
    host = np.full(shape, 5, "i4")
    oracle.assert_same(checks.run(name, cupy.asarray(host), 3, axes=range(len(shape))[:2]), host)
