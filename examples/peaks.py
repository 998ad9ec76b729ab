"""Clean a photograph with a 3 x 3 median filter, and find its brightest peaks. Plain CuPy."""

import argparse
from typing import Any

import cupy
import numpy
import scipy.ndimage
from cupyx.profiler import benchmark
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from skimage.color import rgb2gray
from skimage.data import hubble_deep_field

PEAKS = 5
MIDDLE = 4  # of nine


def neighbours(image: cupy.ndarray) -> cupy.ndarray:
    height, width = image.shape
    padded = cupy.pad(image, 1, "symmetric")
    return cupy.stack([padded[y : y + height, x : x + width] for y in range(3) for x in range(3)])


def find_peaks(image: cupy.ndarray) -> tuple[cupy.ndarray, cupy.ndarray]:
    """The filtered image, and the flat indices of its highest peaks."""
    smooth = cupy.sort(neighbours(image), axis=0)[MIDDLE]
    is_peak = neighbours(smooth).argmax(axis=0) == MIDDLE  # a plateau counts at its first pixel
    return smooth, cupy.where(is_peak, -smooth, 0).argsort(axis=None)[:PEAKS]


def expected(image: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    smooth = scipy.ndimage.median_filter(image, 3)
    windows = sliding_window_view(numpy.pad(smooth, 1, "symmetric"), (3, 3)).reshape(-1, 9)
    peaks = numpy.flatnonzero(windows.argmax(axis=1) == MIDDLE)
    return smooth, peaks[(-smooth.flat[peaks]).argsort(stable=True)[:PEAKS]]


def photograph() -> NDArray[Any]:
    """The Hubble deep field (NASA, from scikit-image), in grey."""
    return numpy.asarray(rgb2gray(hubble_deep_field()), numpy.float32)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, help="take only so many, from the top")
    pixels = photograph()[: parser.parse_args().rows]
    image = cupy.asarray(pixels)
    smooth, peaks = (result.get() for result in find_peaks(image))
    numpy.testing.assert_equal((smooth, peaks), expected(pixels))
    places = [divmod(peak, pixels.shape[1]) for peak in peaks.tolist()]
    print(f"The highest peaks are at {places}. The results match SciPy's and NumPy's.")
    print(benchmark(find_peaks, (image,), n_repeat=20))
