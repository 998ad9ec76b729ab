"""Sweep the filters over kinds and widths of window, beside CuPy. It prints Gpixel/s as CSV."""

import concurrent.futures
import csv
import functools
import itertools
import sys

import cupy
import cupyx.scipy.ndimage
import numpy as np

from benchmarks import distributions
from benchmarks.measure import seconds_per_call
from cupyprims import ndimage

WIDTHS = 2, 3, 4, 5, 7, 9, 11, 12, 15, 21, 31, 50, 71, 101
IMAGE, VOLUME, COLOUR = (4096, 4096), (256, 256, 256), (2160, 3840, 3)
# CuPy's median takes minutes on a whole image, so it gets a corner that still fills the GPU.
CORNERS = {IMAGE: (512, 512), VOLUME: (64, 64, 64), COLOUR: (256, 384, 3)}
LARGEST_ON_WHOLE_IMAGE = 100
LARGEST_FOR_CUPY = 31**3  # each of its threads keeps a copy of the window


def disc(width):
    y, x = np.indices((width, width)) - (width - 1) / 2
    return x**2 + y**2 <= (width / 2) ** 2


#: The dtype, the shape, the share of NaNs, and the window of a width.
KINDS = {
    "square": ("f4", IMAGE, 0, lambda n: np.ones((n, n))),
    "1% NaN": ("f4", IMAGE, 0.01, lambda n: np.ones((n, n))),
    "float64": ("f8", IMAGE, 0, lambda n: np.ones((n, n))),
    "RGB uint8": ("u1", COLOUR, 0, lambda n: np.ones((n, n, 1))),
    "oblong 3:1": ("f4", IMAGE, 0, lambda n: np.ones((n, -(-n // 3)))),
    "disc": ("f4", IMAGE, 0, disc),
    "along rows": ("f4", IMAGE, 0, lambda n: np.ones((1, n))),
    "along columns": ("f4", IMAGE, 0, lambda n: np.ones((n, 1))),
    "cube": ("f4", VOLUME, 0, lambda n: np.ones((n, n, n))),
}


@functools.cache
def image_of(dtype, shape, nans):
    image = distributions.draw(cupy, dtype, np.prod(shape).item(), "").reshape(shape)
    if nans:
        image[cupy.random.default_rng(1).random(shape) < nans] = np.nan
    return image


def contenders(name, kind, width):
    """Each function with its image."""
    dtype, shape, nans, window_of = KINDS[kind]
    image, footprint = image_of(dtype, shape, nans), window_of(width)
    window = dict(size=footprint.shape) if footprint.all() else dict(footprint=footprint)
    ours, theirs = (
        functools.partial(getattr(module, f"{name}_filter"), **window)
        for module in (ndimage, cupyx.scipy.ndimage)
    )
    if name == "maximum" or footprint.sum() <= LARGEST_ON_WHOLE_IMAGE:
        return [(ours, image), (theirs, image)]
    corner = image[tuple(map(slice, CORNERS[shape]))].copy()
    return [(ours, image)] + [(theirs, corner)] * (footprint.size <= LARGEST_FOR_CUPY)


def compile_for(case):
    for function, image in contenders(*case):
        function(image[(slice(2),) * (image.ndim - 2) + (slice(32),) * 2].copy())


def rate(function, image):
    call = functools.partial(function, image)
    seconds = seconds_per_call(call, 1)
    if seconds < 0.1:
        seconds = sorted(seconds_per_call(call, 1 + int(0.002 / seconds)) for _ in range(3))[1]
    return f"{image.size / seconds / 1e9:.3g}"


def measure(case):
    (ours, _), *peers = pairs = contenders(*case)
    for theirs, image in peers if "NaN" not in case[1] else ():
        assert cupy.array_equal(ours(image), theirs(image)), case
    return [*case, *itertools.starmap(rate, pairs)]


if __name__ == "__main__":
    cases = list(itertools.product(("median", "maximum"), KINDS, WIDTHS))
    with concurrent.futures.ThreadPoolExecutor() as pool:
        list(pool.map(compile_for, cases))
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["filter", "kind", "width", "ours", "CuPy"])
    table.writerows(map(measure, cases))
