"""Kinds of data and of footprint, made by CuPy for the benchmark and by NumPy for the tests."""

import numpy as np

from cupyprims._select.regimes import sample_size


def scrambled(numbers):
    """As in cuda/common/scramble.cuh."""
    numbers = numbers * 0x9E3779B1 % 2**32
    return (numbers ^ numbers >> 15) * 0x9E3779B1 % 2**32


class Distributions:
    """Each public method makes one array. Floats are standard normal and integers uniform over all
    bits, unless it says otherwise.
    """

    def __init__(self, xp, dtype, size):
        self._xp, self._dtype, self._size = xp, np.dtype(dtype), size
        self._rng = xp.random.default_rng(0)

    def plain(self, size=None):
        dtype, size = self._dtype, size or self._size
        if dtype.kind == "c":
            return self._rng.standard_normal(2 * size, dtype.char.lower()).view(dtype)
        if dtype.kind == "f":
            return self._cast(self._rng.standard_normal(size, np.result_type(dtype, "f4")))
        return self._rng.integers(0, 256, size * dtype.itemsize, "u1").view(dtype)

    def uniform(self):
        return self._rng.random(self._size, self._dtype)

    def lognormal(self):
        return self._xp.exp(2 * self.plain())

    def cauchy(self):
        """Heavy tails on both sides. Integers have a scale of 1,000."""
        ratios = self._xp.tan(np.pi * (self._rng.random(self._size) - 0.5))
        return self._clipped(ratios if self._dtype.kind == "f" else 1000 * ratios)

    def power(self):
        """exp(uniform(0, 27)), truncated."""
        return self._clipped(self._xp.floor(self._xp.exp(27 * self._rng.random(self._size))))

    def counts(self):
        """Poisson counts, whose means are log-normal and about 5."""
        return self._cast(self._rng.poisson(self._xp.exp(1 + self._normal())))

    def zipf(self):
        """A power law of exponent 1.2: one key in eight is 1, and the tail fills the dtype."""
        return self._clipped((1 - self._rng.random(self._size)) ** -5)

    def below1e6(self):
        return self._rng.integers(0, 10**6, self._size, self._dtype)

    def and3(self):
        return self.plain() & self.plain() & self.plain()

    def mostly0(self):
        return self._replaced(0.9, self.plain(), self._dtype.type(0))

    def few(self):
        return self._among(16)

    def few100(self):
        return self._among(100)

    def few1000(self):
        return self._among(1000)

    def hot(self):
        """Half of the keys are rounded to thirtieths."""
        return self._replaced(0.5, self.plain(), self._xp.rint(30 * self.plain()) / 30)

    def rounded(self):
        """To thousandths."""
        return self._xp.rint(1000 * self.plain()) / 1000

    def prices(self):
        """Log-normal, and rounded to hundredths. Integers count the hundredths."""
        cents = self._xp.rint(100 * self._xp.exp(3 + self._normal()))
        return self._cast(cents / 100 if self._dtype.kind == "f" else cents)

    def missing(self):
        """A fifth of the keys are NaNs, or the greatest integer among ids below a billion."""
        if self._dtype.kind == "f":
            return self._replaced(0.2, self.plain(), self._dtype.type("nan"))
        ids = self._rng.integers(0, 10**9, self._size, self._dtype)
        return self._replaced(0.2, ids, self._dtype.type(np.iinfo(self._dtype).max))

    def stamps(self):
        """Seconds around 1.8e9, with a deviation of an hour, and 2% zeros."""
        return self._replaced(0.02, self._cast(1.8e9 + 3600 * self._normal()), self._dtype.type(0))

    def mixture(self):
        """Ten clusters, up to a billion from zero, whose widths go from 100 to ten million."""
        cluster = self._rng.integers(0, 10, self._size, "u1")
        centres = 2e9 * self._rng.random(10) - 1e9
        widths = self._xp.logspace(2, 7, 10)
        return self._cast(centres[cluster] + widths[cluster] * self._normal())

    def repeats20(self):
        return self._repeated(20)

    def repeats1000(self):
        return self._repeated(1000)

    def equal(self):
        return self._xp.full(self._size, self.plain(1).item(), self._dtype)

    def sorted(self):
        return self._xp.sort(self.plain())

    def reversed(self):
        return self.sorted()[::-1].copy()

    def nearly_sorted(self):
        """But for one key in a hundred."""
        return self._replaced(0.01, self.sorted(), self.plain())

    def sorted_but_last(self):
        """Which wastes the whole of the attempt to copy it."""
        return self._xp.roll(self.sorted(), -1)

    def cluster(self):
        """About a thousandth from 1, but for one key in 10,000 that is about 1e30 away."""
        return self._replaced(1e-4, 1 + self.plain() / 1000, 1e30 * self.plain())

    def timestamps(self):
        """Nanoseconds of events about a millisecond apart, in the order of their late arrival."""
        clock = self._xp.cumsum(self._rng.integers(0, 2 * 10**6, self._size))
        return self._cast(1_700_000_000 * 10**9 + clock - self._rng.integers(0, 10**9, self._size))

    def spikes(self):
        """In 100 runs of adjacent bit patterns, which are too many and too narrow for a curve."""
        bits = f"u{self._dtype.itemsize}"
        offsets = self._rng.integers(0, 1 << 3 * self._dtype.itemsize, self._size, bits)
        return (self._among(100).view(bits) ^ offsets).view(self._dtype)

    def fooling(self):
        """In 1,000 adjacent values, but for one plain key in 1,000: all that a sample at fixed
        places might see.
        """
        bits = f"u{self._dtype.itemsize}"
        keys = self._rng.integers(0, 1000, self._size, bits) + self.plain(1).view(bits)
        return self._replaced(1e-3, keys.view(self._dtype), self.plain())

    def fooling_bracket(self):
        """Plain wherever cuda/select/bracket.cu looks, and elsewhere in the 1,000 values up to the
        greatest of those.
        """
        xp, bits = self._xp, f"u{self._dtype.itemsize}"
        count = sample_size(self._size)
        places = [(i << 32 | scrambled(i)) * self._size // (count << 32) for i in range(count)]
        sample = self.plain(count)
        keys = sample.max(keepdims=True).view(bits) - self._rng.integers(0, 1000, self._size, bits)
        keys[xp.asarray(places)] = sample.view(bits)
        return keys.view(self._dtype)

    def _repeated(self, times):
        return self._among(self._size // times + 1)

    def _among(self, values):
        return self.plain(values)[self._rng.integers(0, values, self._size, "i4")]

    def _normal(self):
        return self._rng.standard_normal(self._size)

    def _clipped(self, values):
        limit = (np.finfo if self._dtype.kind == "f" else np.iinfo)(self._dtype).max // 2
        return self._cast(self._xp.clip(values, -float(limit), float(limit)))

    def _cast(self, values):
        return values.astype(self._dtype, copy=False)

    def _replaced(self, share, keys, others):
        return self._xp.where(self._rng.random(self._size, "f4") < share, others, keys)


_REPEATS = ("few", "few100", "few1000", "repeats20", "repeats1000", "mostly0", "missing")
_SKEWED = ("counts", "prices", "power", "zipf", "cauchy", "stamps", "mixture", "spikes", "fooling")
_ORDERED = ("equal", "reversed", "nearly_sorted", "sorted_but_last")
_ANY = (*_REPEATS, *_SKEWED, *_ORDERED)
_FLOATS = ("uniform", "lognormal", "cluster", "hot", "rounded", *_ANY)
HARD_FOR_SORTS = {
    "float32": _FLOATS,
    "float64": _FLOATS,
    "int32": ("below1e6", *_ANY),
    "int64": ("below1e6", "timestamps", *_ANY),
}


def ball(width, ndim=2):
    """The footprint of a disc, or of a ball with more axes."""
    offsets = np.indices((width,) * ndim) - (width - 1) / 2
    return (offsets**2).sum(axis=0) <= (width / 2) ** 2


def draw(xp, dtype, size, name):
    return getattr(Distributions(xp, dtype, size), name or "plain")()
