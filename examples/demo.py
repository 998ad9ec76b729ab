"""Find a picture's darkest and brightest pixels and rank all of them, checked against NumPy."""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cupy
import numpy
from numpy.typing import NDArray
from skimage.data import hubble_deep_field
from skimage.io import imread

import cupyprims

LUMA = numpy.array([0.2126, 0.7152, 0.0722], numpy.float32)  # of red, green and blue; BT.709


def read_brightness(path: Path | None) -> NDArray[Any]:
    """A .npy file's array as it is, or an image with its colours reduced to luma."""
    if path and path.suffix.lower() == ".npy":
        pixels = numpy.load(path)
    else:
        pixels = imread(path) if path else hubble_deep_field()
        if pixels.ndim > 2 and pixels.shape[-1] <= 4:  # grey or colour, perhaps with alpha
            pixels = pixels[..., :3] @ LUMA if pixels.shape[-1] >= 3 else pixels[..., 0]
    if pixels.dtype.kind not in "biuf" or pixels.itemsize > 8:
        raise ValueError(f"it holds {pixels.dtype}, not bools, integers or floats up to 64 bits")
    if numpy.isnan(pixels).all():
        raise ValueError("it holds no numbers")
    return numpy.ascontiguousarray(pixels, pixels.dtype.newbyteorder("="))


def microseconds(call: Callable[[], object], repeats: int = 20) -> float:
    """The median over batches of back-to-back calls."""
    batches = []
    for _ in range(8):
        cupy.cuda.runtime.deviceSynchronize()
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        cupy.cuda.runtime.deviceSynchronize()
        batches.append((time.perf_counter() - start) / repeats * 1e6)
    return statistics.median(batches[1:])  # the first warms up


def compare_times(image: cupy.ndarray) -> None:
    jobs = {
        "extremes": (
            lambda: cupyprims.minmax_with_indices(image, ignore_nan=True),
            lambda: (image.min(), image.argmin(), image.max(), image.argmax()),
        ),
        "ranking": (
            lambda: cupyprims.argsort(image, axis=None),
            lambda: cupy.argsort(image, axis=None),
        ),
    }
    print(f"\n{'':<10}{'cupyprims':>12}{'CuPy':>12}")
    for name, calls in jobs.items():
        ours, theirs = map(microseconds, calls)
        print(f"{name:<10}{ours:>9.0f} us{theirs:>9.0f} us{theirs / ours:>7.1f} x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="an image or a .npy file")
    path = parser.parse_args().file
    name = path or "Hubble deep field (NASA, from scikit-image)"
    try:
        pixels = read_brightness(path)
    except (OSError, ValueError, EOFError) as error:
        sys.exit(f"Cannot use {name}: {error}")

    emulated = hasattr(cupy, "emulated")
    print(f"{name}: {' x '.join(map(str, pixels.shape))} pixels of {pixels.dtype}")
    if emulated:
        print("No GPU: the same CUDA kernels run on the CPU emulator, so there are no times.")

    image = cupy.asarray(pixels)
    darkest, darkest_at, brightest, brightest_at = (
        result.get() for result in cupyprims.minmax_with_indices(image, ignore_nan=True)
    )
    order = cupyprims.argsort(image, axis=None).get()

    middle = order[numpy.count_nonzero(~numpy.isnan(pixels)) // 2]  # NaNs rank last
    for label, value, index in (
        ("darkest", darkest, darkest_at),
        ("median", pixels.flat[middle], middle),
        ("brightest", brightest, brightest_at),
    ):
        position = tuple(map(int, numpy.unravel_index(index, pixels.shape)))
        print(f"{label:<10}{value.item():>12.6g} at {position}")

    if not (
        darkest_at == numpy.argmax(pixels == numpy.nanmin(pixels))
        and brightest_at == numpy.argmax(pixels == numpy.nanmax(pixels))
        and (darkest, brightest) == (pixels.flat[darkest_at], pixels.flat[brightest_at])
        and numpy.array_equal(order, numpy.argsort(pixels, axis=None, stable=True))
    ):
        sys.exit("The results differ from NumPy's. Please report this, with show_config().")
    print(f"The extremes and the ranks of all {pixels.size:,} pixels match NumPy.")
    if not emulated:
        compare_times(image)


if __name__ == "__main__":
    main()
