"""``initial`` and ``where``."""

import warnings

import cupy
import numpy as np
import pytest

import cupyprims
from tests import samples
from tests.oracle import assert_equal, assert_same, ordered
from tests.samples import COMPLEX, DTYPES, over
from tests.select.checks import device_copy

NAN = float("nan")
NAMES = ("min", "max", "nanmin", "nanmax")


def check(host, axis=None, keepdims=False, names=NAMES, **options):
    for name in names:
        with warnings.catch_warnings(action="ignore"):  # of a slice of NaNs
            expected = getattr(np, name)(ordered(host), axis, keepdims=keepdims, **options)
        found = getattr(cupyprims, name)(device_copy(host), axis, keepdims=keepdims, **options)
        assert_equal(found, np.asarray(expected).astype(host.dtype))


@over(DTYPES + COMPLEX)
def test_every_dtype(dtype):
    host, mask = samples.tied(dtype, (30, 3)), np.random.default_rng(0).random((30, 3)) < 0.5
    check(host, 1, names=["min", "nanmax"], initial=1, where=mask)


@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2), ()], ids=str)
@pytest.mark.parametrize("where", [True, False, [True, False, True, True]], ids=str)
def test_any_axes_and_a_mask_that_broadcasts(axis, where):
    check(samples.tied("f4", (2, 3, 4))[::-1], axis, True, ["max"], initial=-0.5, where=where)


@pytest.mark.parametrize("initial", [NAN, 1e-45, -np.inf, np.float16(2), True])
def test_nans_and_subnormals(initial):
    host = np.array([[NAN, NAN], [NAN, 3], [2e-45, 3e-45], [0, 0]], "f4")
    check(host, 1, initial=initial)
    check(host, 1, initial=initial, where=host != 3)


@pytest.mark.parametrize(("shape", "axis"), [((0,), None), ((3, 0), 1), ((0, 3), 1), ((), 0)])
def test_empty_axes_and_scalars(shape, axis):
    check(np.ones(shape, "i4"), axis, initial=5)


def test_out_and_arguments_on_the_device():
    host = np.array([[2**63 + 1, 2**63 + 3], [5, 2**63 + 4]], "u8")
    a, out = samples.at_byte_offset(host, 1), cupy.empty(2, "u8")
    options = dict(initial=cupy.asarray(host[0, 0] + 1), where=cupy.asarray(host > 5))
    assert cupyprims.min(a, 1, out, **options) is out
    assert_same(out, np.array([2**63 + 1, 2**63 + 2], "u8"))


@pytest.mark.usefixtures("forbid_launches")
@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        (dict(where=[True] * 3), ValueError, "where needs an initial"),
        (dict(initial=0, where=[1] * 3), TypeError, "where must hold bools"),
        (dict(initial=0, where=[[True]] * 2), ValueError, "must broadcast"),
        (dict(initial=[0]), TypeError, "initial must be a number"),
        (dict(initial="0"), TypeError, "initial must be a number"),
        (dict(initial=256), OverflowError, "that uint8 holds"),
        (dict(initial=NAN), ValueError, "that uint8 holds"),
        (dict(initial=0, axis=1), np.exceptions.AxisError, "axis"),
    ],
)
def test_errors(options, error, message):
    with pytest.raises(error, match=message):
        cupyprims.min(cupy.empty(3, "u1"), **options)
