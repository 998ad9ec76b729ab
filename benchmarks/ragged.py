"""Kinds of segments and of labels, made on the host."""

import numpy as np


def _lengths(rng, size, name):
    """At least enough to fill the size."""
    if name == "power":  # Pareto(1) times 4: each octave of lengths has as many elements
        return np.minimum(4 * rng.pareto(1, size // 8), size // 8).astype("i8")
    if name == "mostly_empty":  # nine in ten, and about 15 otherwise
        lengths = _lengths(rng, size, "about15").repeat(10)
        return lengths * (rng.random(lengths.size) < 0.1)
    if name == "one_half":  # one segment holds half of the elements, among others of about 15
        others = _lengths(rng, size, "about15")
        return np.insert(others, size // 60, size // 2)
    mean = int(name.removeprefix("about"))
    return rng.integers(0, 2 * mean + 1, int(size / mean * 15 / 14) + 50)


def offsets(size, name):
    """``about15`` has lengths uniform from 0 to 30. The last segment is cut to fit."""
    ends = np.cumsum(_lengths(np.random.default_rng(0), size, name))
    return np.concatenate([[0], ends[ends < size], [size]])


def labels(shape, name):
    """Returns int32 labels and an index of them.

    ``cells`` are discs of 529 pixels on a background of 0, one in each square of 32 x 32.
    ``scattered1000`` is that many labels at random.
    """
    if name == "cells":
        rows, columns = np.indices(shape, "i4")
        inside = (rows % 32 - 16) ** 2 + (columns % 32 - 16) ** 2 <= 13**2
        image = np.where(inside, rows // 32 * (shape[1] // 32) + columns // 32 + 1, 0)
    else:
        image = (
            np.random.default_rng(0).integers(int(name.removeprefix("scattered")), size=shape) + 1
        )
    return image.astype("i4"), np.arange(1, image.max() + 1)
