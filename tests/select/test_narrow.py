"""Elements of one or two bytes, which the kernels take a word at a time."""

import numpy as np
import pytest

from tests import samples
from tests.samples import DTYPES, over
from tests.select import checks

pytestmark = pytest.mark.usefixtures("small_selection")

every_narrow_dtype = over([dtype for dtype in DTYPES if dtype.itemsize < 4])


def check_statistics(host, axis, array=None):
    checks.check_medians(host, axis, array)
    method = "nearest" if host.dtype.kind == "b" else "linear"
    checks.check_nanquantiles(host, [0, 0.3, 1], axis, method, array)


@pytest.mark.sanitize
@every_narrow_dtype
@pytest.mark.parametrize("shape", [(1, 3, 8), (2, 13, 140)], ids=str)
def test_columns_in_words(selections, dtype, shape):
    check_statistics(samples.hard(dtype, np.prod(shape)).reshape(shape), 1)
    assert {plan.launches[0].name for plan in selections} == {"select_columns"}


@over(["u1", "f2"])
def test_columns_that_do_not_fill_words(selections, dtype):
    host = samples.hard(dtype, 5 * 16).reshape(5, 16)
    for view in (host[:, :7], host[:, ::2], host[:, ::-1], host.reshape(16, 5)[:, :4]):
        checks.check_medians(view, 0)
    checks.check_medians(host, 0, samples.at_byte_offset(host, 2 if dtype == "u1" else 6))
    assert {plan.launches[0].name for plan in selections} == {"select_short"}


@pytest.mark.sanitize
@every_narrow_dtype
@pytest.mark.parametrize("length", [301, 515, 1023, 8193])
def test_rows_at_every_alignment(dtype, length):
    """The last length is for the sieve, and the others for a block."""
    host = samples.hard(dtype, 4 * length).reshape(4, length)
    host[0] = samples.tied(dtype, length)
    host[1] = np.where(checks.is_nan(host[1]), host[0, 0], host[1])
    check_statistics(host, 1)
    checks.check_top(host, 7, "largest")
    checks.check_top(host, length * 3 // 5, "smallest")


@over(["i1", "f2"])
@pytest.mark.parametrize("values", [[1], [0.0, -0.0], [-128, 127], [-np.nan, np.nan, 1]], ids=str)
def test_a_bracket_that_cuts_through_ties(dtype, values):
    with np.errstate(invalid="ignore"):
        host = np.random.default_rng(0).choice(values, (2, 12_288)).astype(dtype)
    check_statistics(host, 1)
    checks.check_top(host, 5000)
