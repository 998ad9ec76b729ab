"""SciPy's statistics by label, with their values on the device."""

import cupy
import scipy.ndimage


def _like_cupys(name, arrays):
    def call(input, labels=None, index=None):
        found = getattr(scipy.ndimage, name)(*map(cupy._host_of, (input, labels, index)))
        if name == "extrema":
            return *map(cupy.asarray, found[:2]), *found[2:]
        return cupy.asarray(found) if arrays else found

    return call


minimum, maximum, median, extrema = (
    _like_cupys(x, True) for x in ("minimum", "maximum", "median", "extrema")
)
minimum_position, maximum_position = (
    _like_cupys(f"{x}_position", False) for x in ("minimum", "maximum")
)


def label(input):
    labels, count = scipy.ndimage.label(input.get())
    return cupy.asarray(labels), count
