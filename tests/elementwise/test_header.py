"""The "float4" header, in a user's own kernel."""

import cupy
import numpy as np
import pytest

import cupyprims
from tests import samples
from tests.oracle import assert_same, assert_same_but_nans

COUNT = 256


def source(alignment):
    """All twelve operators, from inside a namespace, and then a product and a sum."""
    return (
        cupyprims.device_source("float4")
        + f"constexpr int kAlignment = {alignment};"
        + """
        namespace theirs {
        __device__ void fill(float4 a, float4 b, float* out) {
          const float s = b.y;
          const float4 results[] = {a + b, a + s, s + a, a - b, a - s, s - a, a * b,
                                    a * s, s * a, a / b, a / s, s / a, a * b + a};
          for (int i = 0; i < 13; ++i) cupyprims::store<kAlignment>(out + 4 * i, results[i]);
        }
        }
        extern "C" __global__ void operators(const float* a, const float* b, float* out) {
          using cupyprims::load;
          const int i = 4 * threadIdx.x;
          theirs::fill(load<kAlignment>(a + i), load<kAlignment>(b + i), out + 13 * i);
        }"""
    )


def results(a, b, alignment):
    out = np.zeros((COUNT, 13, 4), "f4")
    arrays = tuple(samples.at_byte_offset(x, alignment) for x in (a, b, out))
    cupy.RawKernel(source(alignment), "operators")((1,), (COUNT,), arrays)
    return arrays[-1]


@pytest.mark.sanitize
@pytest.mark.parametrize("alignment", [4, 8, 16])
def test_the_operators_are_numpys(alignment):
    a, b = (samples.hard(np.dtype("f4"), 4 * COUNT, seed).reshape(-1, 4) for seed in (0, 1))
    pairs = [(a, b), (a, b[:, 1:2]), (b[:, 1:2], a)]
    with np.errstate(all="ignore"):
        expected = [
            f(*pair) for f in (np.add, np.subtract, np.multiply, np.divide) for pair in pairs
        ]
        expected.append(a * b + a)
    assert_same_but_nans(results(a, b, alignment), np.stack(expected, 1))


def test_a_product_and_a_sum_are_not_fused():
    a, b = np.random.default_rng(0).standard_normal((2, COUNT, 4), np.float32)
    assert ((a.astype("f8") * b + a).astype("f4") != a * b + a).any()
    assert_same(results(a, b, 16)[:, 12], a * b + a)


def test_another_alignment_does_not_compile():
    with pytest.raises(Exception, match="must be 4, 8 or 16"):
        results(*np.zeros((2, COUNT, 4), "f4"), 2)
