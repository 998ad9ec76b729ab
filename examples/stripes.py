"""Remove the stripes from a tomography sinogram by sorting along the angle. Plain CuPy.

The method is Vo, Atwood and Drakopoulos's (2018). Sorted, the columns of neighbouring detector
pixels look alike, so a median across them removes a faulty pixel's error and keeps the detail.
"""

import argparse
from typing import Any

import cupy
import numpy
import scipy.ndimage
from cupyx.profiler import benchmark
from cupyx.scipy import ndimage
from numpy.typing import NDArray

WINDOW = (1, 11)  # angles, detector pixels


def remove_stripes(sinogram: cupy.ndarray) -> cupy.ndarray:
    order = sinogram.argsort(axis=0)
    smoothed = ndimage.median_filter(cupy.take_along_axis(sinogram, order, axis=0), WINDOW)
    return cupy.take_along_axis(smoothed, order.argsort(axis=0), axis=0)


def expected(sinogram: NDArray[Any]) -> NDArray[Any]:
    smoothed = scipy.ndimage.median_filter(numpy.sort(sinogram, axis=0), WINDOW)
    result = numpy.empty_like(sinogram)
    numpy.put_along_axis(result, sinogram.argsort(axis=0, stable=True), smoothed, axis=0)
    return result


def scan(angles: int = 1801, pixels: int = 2560) -> tuple[NDArray[Any], NDArray[Any]]:
    """A simulated scan of 20 discs, with noise: as a perfect detector sees it, and a faulty one."""
    rng = numpy.random.default_rng(0)
    angle, position = numpy.linspace(0, numpy.pi, angles)[:, None], numpy.linspace(-1, 1, pixels)
    perfect = rng.normal(0, 0.002, (angles, pixels))
    for distance, phase, radius in rng.uniform((0, 0, 0.05), (0.7, 2 * numpy.pi, 0.25), (20, 3)):
        offset = position - distance * numpy.cos(angle - phase)
        perfect += 2 * numpy.sqrt(numpy.maximum(radius**2 - offset**2, 0))
    faults = rng.normal(0, 0.2, pixels) * (rng.random(pixels) < 0.05)
    return perfect.astype(numpy.float32), (perfect + faults).astype(numpy.float32)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--angles", type=int, default=1801)
    parser.add_argument("--pixels", type=int, default=2560)
    perfect, striped = scan(**vars(parser.parse_args()))
    sinogram = cupy.asarray(striped)
    cleaned = remove_stripes(sinogram).get()
    numpy.testing.assert_array_equal(cleaned, expected(striped))
    before, after = ((x - perfect).std() for x in (striped, cleaned))
    print(f"The error falls from {before:.4f} to {after:.4f}. The result matches SciPy's.")
    print(benchmark(remove_stripes, (sinogram,), n_repeat=20))
