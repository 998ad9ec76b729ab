"""Sweep the filters over kinds and widths of window, beside CuPy. It prints Gpixel/s as CSV."""

import csv
import functools
import itertools
import multiprocessing
import os
import sys

import cupy
import cupyx.scipy.ndimage
import numpy as np

from benchmarks import distributions
from benchmarks.clock import seconds_per_call
from cupyprims import ndimage

WIDTHS = 2, 3, 4, 5, 7, 9, 11, 12, 15, 21, 31, 50, 71, 101
IMAGE, VOLUME, COLOUR = (4096, 4096), (256, 256, 256), (2160, 3840, 3)
# CuPy's median would take minutes on a whole image, so it gets a corner that still fills the GPU.
CORNERS = {IMAGE: (512, 512), VOLUME: (64, 64, 64), COLOUR: (256, 384, 3)}
LARGEST_ON_WHOLE_IMAGE = 100
# Each thread of CuPy's median keeps a copy of the window, so a process reserves about a megabyte
# for each of the window's elements. Many processes at once can afford only the smaller limit.
LARGEST_FOR_CUPY, LARGEST_IN_A_POOL = 2500, 1000


#: The dtype, the shape, the share of NaNs, and the window of a width.
KINDS = {
    "square": ("f4", IMAGE, 0, lambda n: np.ones((n, n))),
    "1% NaN": ("f4", IMAGE, 0.01, lambda n: np.ones((n, n))),
    "float64": ("f8", IMAGE, 0, lambda n: np.ones((n, n))),
    "RGB uint8": ("u1", COLOUR, 0, lambda n: np.ones((n, n, 1))),
    "oblong 3:1": ("f4", IMAGE, 0, lambda n: np.ones((n, -(-n // 3)))),
    "disc": ("f4", IMAGE, 0, distributions.ball),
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


def functions_of(name, kind, width, largest_for_cupy):
    """The window's area, and then our function and perhaps CuPy's."""
    footprint = KINDS[kind][-1](width)
    window = dict(size=footprint.shape) if footprint.all() else dict(footprint=footprint)
    has_peer = name == "maximum" or footprint.size <= largest_for_cupy
    modules = (ndimage, cupyx.scipy.ndimage) if has_peer else (ndimage,)
    functions = (functools.partial(getattr(x, f"{name}_filter"), **window) for x in modules)
    return footprint.sum(), *functions


def compile_for(case):
    dtype, shape, *_ = KINDS[case[1]]
    small = (2,) * (len(shape) - 2) + tuple(min(length, 32) for length in shape[-2:])
    for function in functions_of(*case, LARGEST_IN_A_POOL)[1:]:
        function(cupy.asarray(np.zeros(small, dtype)))


def rate(function, image):
    call = functools.partial(function, image)
    call()
    seconds = seconds_per_call(call, 1)
    if seconds < 0.002:
        seconds = np.median([seconds_per_call(call, 1 + int(0.002 / seconds)) for _ in range(5)])
    return f"{image.size / seconds / 1e9:.3g}"


def measure(name, kind, width):
    dtype, shape, nans, _ = KINDS[kind]
    image = part = image_of(dtype, shape, nans)
    area, ours, *peers = functions_of(name, kind, width, LARGEST_FOR_CUPY)
    if name == "median" and area > LARGEST_ON_WHOLE_IMAGE:
        part = image[tuple(map(slice, CORNERS[shape]))].copy()
    for theirs in () if nans else peers:
        assert cupy.array_equal(ours(part), theirs(part)), (name, kind, width)
    return name, kind, width, rate(ours, image), *(rate(theirs, part) for theirs in peers)


if __name__ == "__main__":
    cases = list(itertools.product(("median", "maximum"), KINDS, WIDTHS))
    # The workers leave some 500 kernels in CuPy's cache on disk.
    with multiprocessing.get_context("spawn").Pool(min(os.cpu_count(), 16)) as pool:
        pool.map(compile_for, cases, chunksize=1)
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["filter", "kind", "width", "ours", "CuPy"])
    table.writerows(itertools.starmap(measure, cases))
