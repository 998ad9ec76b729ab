"""Find the brightest peaks of a photograph, after filtering out noise and sky. Plain CuPy."""

import argparse
from typing import Any

import cupy
import cupyx.scipy.ndimage
import numpy
import scipy.ndimage
from cupyx.profiler import benchmark
from numpy.typing import NDArray
from skimage.color import rgb2gray
from skimage.data import hubble_deep_field

PEAKS = 5
NOISE_WIDTH, PEAK_WIDTH, SKY_WIDTH = 3, 9, 15


def find_peaks(image: Any, ndimage: Any = cupyx.scipy.ndimage) -> tuple[Any, Any]:
    """The cleaned image, and the flat indices of its highest peaks. SciPy's `ndimage` works too."""
    smooth = ndimage.median_filter(image, NOISE_WIDTH)
    clean = smooth - ndimage.median_filter(smooth, SKY_WIDTH)
    is_peak = clean == ndimage.maximum_filter(clean, PEAK_WIDTH)
    return clean, (-clean * is_peak).argsort(axis=None, kind="stable")[:PEAKS]


def photograph() -> NDArray[Any]:
    """The Hubble deep field (NASA, from scikit-image), in grey."""
    return numpy.asarray(rgb2gray(hubble_deep_field()), numpy.float32)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, help="take only so many, from the top")
    pixels = photograph()[: parser.parse_args().rows]
    image = cupy.asarray(pixels)
    clean, peaks = (result.get() for result in find_peaks(image))
    numpy.testing.assert_equal((clean, peaks), find_peaks(pixels, scipy.ndimage))
    places = [divmod(peak, pixels.shape[1]) for peak in peaks.tolist()]
    print(f"The highest peaks are at {places}. The results match SciPy's and NumPy's.")
    print(benchmark(find_peaks, (image,), n_repeat=20))
