"""``index_dtype`` means the same in every function that has it."""

import cupy
import numpy as np
import pytest

import cupyprims
from tests import samples
from tests.oracle import assert_same

pytestmark = pytest.mark.usefixtures("small_selection")

CALLS = [
    "top_k(a, 3, {})",
    "top_k(a, a.size // 5, {})",
    "top_k(a, a.size - 1, {})",
    "top_k(a.reshape(-1, 2), 2, axis=0, {})",
    "argpartition(a, 5, {})[5]",
    "argpartition(a.reshape(-1, 2), 5, 0, {})[5]",
    "argpartition(a, [1, 5], {})",
    "min_with_indices(a, {})",
    "max_with_indices(a.reshape(-1, 2), 0, {})",
    "minmax_with_indices(a, ignore_nan=True, {})",
    "lexsort([a], {})",
    "lexsort([a, a[::-1]], {})",
    "segmented.argmin(a, [0, 0, 5, a.size], {})",
    "segmented.argmax(a, [0, 0, 5, a.size], {})",
    "segmented.min_with_indices(a, [0, 0, a.size], {})",
    "segmented.max_with_indices(a, [0, 0, a.size], {})",
    "segmented.minmax_with_indices(a, [0, 0, a.size], {})",
    "segmented.top_k(a, [0, 2, a.size], 3, {})",
    "segmented.top_k(a, [0, 2, a.size], 30, {})",
]


def results(call, a, keyword=""):
    found = eval(call.format(keyword), {**vars(cupyprims), "a": a})
    return found if isinstance(found, tuple) else [found]


@pytest.mark.parametrize(("length", "dtype"), [(14, "i1"), (300, "i4"), (2000, "i2")])
@pytest.mark.parametrize("call", CALLS)
def test_only_the_dtype_changes(call, length, dtype):
    a = cupy.asarray(samples.tied("f4", length))
    for usual, narrow in zip(
        results(call, a), results(call, a, f"index_dtype={dtype!r}"), strict=True
    ):
        assert_same(narrow, usual.get().astype(dtype if usual.dtype == "i8" else "f4"))


@pytest.mark.usefixtures("forbid_launches")
@pytest.mark.parametrize("dtype", ["i1", "u4"])
@pytest.mark.parametrize("call", CALLS)
def test_a_dtype_that_cannot_hold_the_length_is_refused(call, dtype):
    with pytest.raises(ValueError, match="index_dtype must be a signed integer dtype"):
        results(call, cupy.asarray(np.ones(256, "f4")), f"index_dtype={dtype!r}")
