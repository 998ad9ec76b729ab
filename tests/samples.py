"""Inputs that are hard to order, and devices to plan for."""

import ctypes

import cupy
import numpy as np
import pytest
from hypothesis import strategies as st
from numpy.lib.array_utils import byte_bounds

from cupyprims import Border
from cupyprims._core.dtypes import FORMATS
from cupyprims._core.specs import DeviceFacts

DTYPES = [dtype for dtype in FORMATS if dtype.kind != "c"]
COMPLEX = [dtype for dtype in FORMATS if dtype.kind == "c"]
FLOATS = [dtype for dtype in DTYPES if FORMATS[dtype].is_float]
INTEGERS = [dtype for dtype in DTYPES if dtype.kind in "iu"]

DEVICES = {
    "sm_75": DeviceFacts(40, 1024, 64 << 10, 64 << 10, 16),  # T4
    "sm_80": DeviceFacts(108, 2048, 164 << 10, 163 << 10, 32),  # A100
    "sm_89": DeviceFacts(128, 1536, 100 << 10, 99 << 10, 24),  # RTX 4090
    "sm_90": DeviceFacts(132, 2048, 228 << 10, 227 << 10, 32),  # H100
    "sm_120": DeviceFacts(170, 1536, 100 << 10, 99 << 10, 24),  # RTX 5090
}


def over(dtypes):
    return pytest.mark.parametrize("dtype", [np.dtype(dtype) for dtype in dtypes], ids=str)


both_directions = pytest.mark.parametrize("descending", [False, True], ids=["up", "down"])


every_border = pytest.mark.parametrize("border", list(Border), ids=lambda border: border.name)


def from_bits(bits, dtype):
    words = np.array(bits, f"u{dtype.itemsize}")
    return (words & 1 if dtype.kind == "b" else words).view(dtype)


def edge_bits(dtype):
    """Zeros, subnormals, infinities, quiet and signalling NaNs, and the integers' limits."""
    sign = 1 << 8 * dtype.itemsize - 1
    mantissa = (1 << FORMATS[dtype].mantissa_bits) - 1
    infinity = sign - 1 - mantissa
    magnitudes = {0, 1, mantissa, mantissa + 1, infinity - 1, infinity, sign - 1}
    if mantissa:
        magnitudes |= {infinity + 1, infinity + mantissa // 2 + 1}
    return sorted(magnitudes | {magnitude | sign for magnitude in magnitudes})


def random_bits(dtype, length, seed=0):
    raw = np.random.default_rng(seed).bytes(length * dtype.itemsize)
    return from_bits(np.frombuffer(raw, f"u{dtype.itemsize}"), dtype)


def hard(dtype, length, seed=0):
    """Half random bit patterns and half edge values, which tie heavily."""
    if dtype.kind == "c":
        return hard(np.dtype(f"f{dtype.itemsize // 2}"), 2 * length, seed).view(dtype)
    rng = np.random.default_rng(seed)
    values, edges = random_bits(dtype, length, seed), from_bits(edge_bits(dtype), dtype)
    chosen = rng.random(length) < 0.5
    values[chosen] = rng.choice(edges, chosen.sum())
    return values


@st.composite
def arrays(draw, dtype, max_length, min_length=1):
    """Arrays drawn from a few values, sometimes with random ones between them."""
    length = draw(
        st.integers(min_length, max(min_length, min(40, max_length)))
        | st.integers(min_length, max_length)
    )
    if dtype.kind == "c":
        return draw(arrays(np.dtype(f"f{dtype.itemsize // 2}"), 2 * length, 2 * length)).view(dtype)
    patterns = st.sampled_from(edge_bits(dtype)) | st.integers(0, 256**dtype.itemsize - 1)
    palette = from_bits(draw(st.lists(patterns, min_size=1, max_size=6)), dtype)
    seed = draw(st.integers(0, 1000))
    rng = np.random.default_rng(seed)
    values = random_bits(dtype, length, seed)
    chosen = rng.random(length) < draw(st.sampled_from([1, 0.9, 0.1]))
    values[chosen] = rng.choice(palette, chosen.sum())
    return values


def at_byte_offset(host, offset):
    """A device copy that starts `offset` bytes into an allocation, and ends where it does."""
    raw = np.concatenate([np.zeros(offset, np.uint8), host.reshape(-1).view(np.uint8)])
    return cupy.ndarray(host.shape, host.dtype, cupy.asarray(raw).data + offset)


def on_device(view, offset=0):
    """A device array with a host view's strides, in an allocation that ends with its last byte."""
    low, high = byte_bounds(view)
    memory = np.frombuffer(bytes(offset) + ctypes.string_at(low, high - low), np.uint8)
    first = cupy.asarray(memory).data + (offset + view.ctypes.data - low)
    return cupy.ndarray(view.shape, view.dtype, first, view.strides)


def tied(dtype, shape, seed=0):
    """Many ties for each extreme, among the two zeros too, and now and then a NaN."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    size = int(np.prod(shape))
    if dtype.kind == "c":
        return tied(f"f{dtype.itemsize // 2}", 2 * size, seed).view(dtype).reshape(shape)
    # Skewed, so that slices of any length have a few copies of their extremes, far apart.
    values = np.minimum(rng.geometric(0.4, size) - 1, 100).astype(np.float32)
    values *= rng.choice(np.array([-1, 1], np.float32), size)
    if not FORMATS[dtype].is_float:
        return (values + 100 * (dtype.kind == "u")).astype(dtype).reshape(shape)
    values[rng.integers(0, size, rng.integers(0, 3))] = rng.choice([np.nan, -np.nan])
    return values.astype(dtype).reshape(shape)
