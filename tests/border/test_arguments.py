"""Bad input gets a clear error before any launch."""

import cupy
import numpy as np
import pytest
from numpy.exceptions import AxisError

import cupyprims
from cupyprims import Border, BorderWrap
from tests import samples

pytestmark = pytest.mark.usefixtures("forbid_launches")

MODES = ["edge", "reflect", "symmetric", "wrap", "linear_ramp", "maximum", "mean", "median"]


@pytest.fixture
def array():
    return cupy.empty((3, 4), "i2")


@pytest.mark.parametrize("mode", ["constant", "mean", "empty", print])
@pytest.mark.parametrize(
    ("widths", "error", "message"),
    [
        (-1, ValueError, "negative"),
        (((1, 2), (3, -4)), ValueError, "negative"),
        ({0: -1}, ValueError, "negative"),
        (1.5, TypeError, "integers"),
        (1.0, TypeError, "integers"),
        (((1, 1), (1, 1.0)), TypeError, "integers"),
        ({0: 0.5}, TypeError, "integers"),
        (True, TypeError, "integers"),
        ("1", TypeError, "integers"),
        (None, TypeError, "integers"),
        ((), TypeError, "integers"),
        ((1, 2, 3), ValueError, "each of the 2 axes"),
        (((1, 1),) * 3, ValueError, "each of the 2 axes"),
        (((1, 2), 3), ValueError, "ragged"),
        ({2: 1}, AxisError, "out of bounds"),
        ({"x": 1}, TypeError, "integer"),
        (10**30, ValueError, "too large"),
        (2**63, ValueError, "too large"),
    ],
)
def test_pad_width(array, mode, widths, error, message):
    with pytest.raises(error, match=f"pad_width.*{message}"):
        cupyprims.pad(array, widths, mode)


@pytest.mark.parametrize("mode", ["constant", "wrap", "mean"])
@pytest.mark.parametrize("width", [2**31, 2**62, 2**63 - 1])
def test_a_result_too_large_to_address(array, mode, width):
    with pytest.raises(ValueError, match="too large to address"):
        cupyprims.pad(array, width, mode)
    with pytest.raises(ValueError, match="too large to address"):
        BorderWrap(array)[-width:width, -width:width]


@pytest.mark.parametrize("mode", ["mirror", "REFLECT", 2, True, None, ["edge"]], ids=repr)
def test_an_unknown_mode(array, mode):
    with pytest.raises(ValueError, match=r"mode .* is not supported.*'reflect'"):
        cupyprims.pad(array, 1, mode)


@pytest.mark.parametrize(
    ("mode", "keywords", "error", "message"),
    [
        ("edge", {"constant_values": 0}, ValueError, "'edge': constant_values; it takes none"),
        (Border.WRAP, {"reflect_type": "even"}, ValueError, "'wrap': reflect_type"),
        ("constant", {"end_values": 0}, ValueError, "it takes constant_values"),
        ("mean", {"out": None}, ValueError, "it takes stat_length"),
        ("reflect", {"reflect_type": "Odd"}, ValueError, "reflect_type must be"),
        ("constant", {"constant_values": 70_000}, OverflowError, "constant_values.*int16"),
        ("constant", {"constant_values": np.nan}, ValueError, "constant_values.*int16"),
        ("constant", {"constant_values": (1, 2, 3)}, ValueError, "constant_values must be one"),
        ("linear_ramp", {"end_values": "x"}, TypeError, "end_values must be numbers"),
        ("linear_ramp", {"end_values": 1j}, TypeError, "end_values must be numbers"),
        ("linear_ramp", {"end_values": (1, 2, 3)}, ValueError, "end_values must be one"),
        ("maximum", {"stat_length": (1, 0)}, ValueError, "stat_length must be at least 1"),
        ("mean", {"stat_length": -1}, ValueError, "stat_length must be at least"),
        ("median", {"stat_length": "x"}, TypeError, "stat_length must hold numbers"),
    ],
)
def test_keywords(array, mode, keywords, error, message):
    with pytest.raises(error, match=message):
        cupyprims.pad(array, 1, mode, **keywords)


@pytest.mark.parametrize("mode", MODES)
def test_an_empty_axis_cannot_grow(mode):
    with pytest.raises(ValueError, match="axis 1 of array is empty"):
        cupyprims.pad(cupy.empty((2, 0)), ((0, 0), (0, 1)), mode)


@pytest.mark.parametrize("border", list(Border)[1:])
def test_an_empty_axis_cannot_be_wrapped(border):
    with pytest.raises(ValueError, match="empty axis"):
        BorderWrap(cupy.empty((2, 0)), border)


@pytest.mark.parametrize(
    "call",
    [
        BorderWrap,
        lambda a: cupyprims.pad(a, 1),
        lambda a: cupyprims.pad(a, 1, constant_values=1),
        lambda a: cupyprims.pad(a, 1, "mean"),
    ],
)
def test_arrays_that_are_not_taken(call):
    with pytest.raises(TypeError, match=r"cupy\.asarray\(array\)"):
        call(np.ones(3))
    with pytest.raises(TypeError, match="unsupported dtype"):
        call(cupy.empty(3, np.dtype([("a", "u1"), ("b", "i2")])))


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"border": 5}, ValueError, "border must be"),
        ({"border": "mean"}, ValueError, "border must be"),
        ({"border": 1.0}, ValueError, "border must be"),
        ({"axes": 2}, AxisError, "axes"),
        ({"axes": (0, -2)}, ValueError, "repeated axis"),
        ({"axes": 0.5}, TypeError, "integer"),
        ({"value": (1, 2, 3, 4)}, ValueError, "leave the channels out of `axes`"),
        ({"value": (1, 2, 3), "axes": 0}, ValueError, r"broadcast to the inactive axes' \(4,\)"),
        ({"value": 70_000}, OverflowError, "value.*int16"),
        ({"value": (1, 2, 3, 70_000), "axes": 0}, OverflowError, "value.*int16"),
    ],
)
def test_border_wrap(array, keywords, error, message):
    with pytest.raises(error, match=message):
        BorderWrap(array, **keywords)


@pytest.mark.parametrize(
    ("key", "error", "message"),
    [
        (np.s_[0, 0, 0, 0, 0], IndexError, "too many indices"),
        (np.s_[..., ...], IndexError, "one ellipsis"),
        (np.s_[0, 0, 0, 2], IndexError, "axis 3, which has length 2 and no border"),
        (np.s_[0, 0, 0, -3], IndexError, "axis 3"),
        (1.0, IndexError, "must be an integer"),
        (True, IndexError, "must be an integer"),
        ([0.5], IndexError, "must hold integers"),
        ([True, False], IndexError, "must hold integers"),
        (np.s_[[0], :, [0]], IndexError, "only adjacent axes"),
        (np.s_[..., [0]], IndexError, "that have a border"),
        (np.s_[[0, 1], [0, 1, 2]], IndexError, "do not broadcast"),
        (np.s_[::0], ValueError, "step cannot be zero"),
        (np.s_[0.5:], TypeError, "integers"),
    ],
    ids=str,
)
def test_indices(key, error, message):
    with pytest.raises(error, match=message):
        BorderWrap(cupy.empty((2, 2, 2, 2)), axes=(0, 1, 2))[key]


@pytest.mark.parametrize("use", [iter, list, reversed, len, lambda wrapped: 1 in wrapped])
def test_it_is_not_iterable(array, use):
    with pytest.raises(TypeError):
        use(BorderWrap(array))


def test_a_kernel_is_not_given_unaligned_elements():
    with pytest.raises(ValueError, match="not aligned"):
        BorderWrap(samples.at_byte_offset(np.ones(3, "f4"), 1)).kernel_arg()


@pytest.mark.emulator("it needs a second device")
def test_another_device(array):
    wrapped = BorderWrap(array)
    for call in (lambda: cupyprims.pad(array, 1), lambda: wrapped[0], wrapped.kernel_arg):
        with cupy.cuda.Device(1), pytest.raises(ValueError, match="array is on device 0"):
            call()
