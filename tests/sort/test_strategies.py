"""One long row: which strategy the device chooses, and that each is exact."""

import cupy
import numpy as np
import pytest

import cupyprims
from benchmarks import distributions
from tests import samples
from tests.oracle import assert_same, check_sorts

pytestmark = pytest.mark.usefixtures("small_strategies")

@pytest.mark.parametrize(("dtype", "name"), [(d, n) for d, names in distributions.HARD_FOR_SORTS.items() for n in ("", "sorted", *names)])
@pytest.mark.parametrize("n",[5000,12000])
def test_dist(dtype, name, chosen,n):
    host = distributions.draw(np, dtype, n, name)
    check_sorts(host)
    print(dtype, name, chosen())

@samples.over(["u1","i1","?","f2","i2"])
def test_count(dtype):
    check_sorts(samples.hard(dtype, 9001))
