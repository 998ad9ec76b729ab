"""Kinds of data that sorts meet, made by CuPy for the benchmark and by NumPy for the tests."""

import numpy as np

from cupyprims._select.regimes import sample_size
from cupyprims._sort import tuning
from cupyprims._sort.regimes import bucket_layout


def _scrambled(numbers):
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

    def zipf(self):
        """A power law of exponent 1.2: one key in eight is 1, and the tail fills the dtype."""
        ranks = (1 - self._rng.random(self._size)) ** -5
        return self._cast(self._xp.minimum(ranks, np.iinfo(self._dtype).max // 2))

    def below1e6(self):
        return self._rng.integers(0, 10**6, self._size, self._dtype)

    def and3(self):
        return self.plain() & self.plain() & self.plain()

    def mostly0(self):
        return self._replaced(0.9, self.plain(), self._dtype.type(0))

    def few(self):
        """Of 100 distinct values."""
        return self.plain(100)[self._rng.integers(0, 100, self._size, "u1")]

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

    def fooling(self):
        """Plain wherever the sort takes its sample, and in 1,000 adjacent values elsewhere."""
        xp, bits = self._xp, f"u{self._dtype.itemsize}"
        tuned = tuning.BUCKETS[self._dtype.itemsize, 0]
        spacing = bucket_layout.sample_spacing(self._size, tuned)
        numbers = xp.arange(self._size // spacing, dtype="u8")
        keys = self._rng.integers(0, 1000, self._size, bits) + self.plain(1).view(bits)
        looked_at = numbers * spacing + (_scrambled(numbers) * spacing >> 32)
        keys[looked_at] = self.plain(numbers.size).view(bits)
        return keys.view(self._dtype)

    def fooling_bracket(self):
        """Plain wherever cuda/select/bracket.cu looks, and elsewhere in the 1,000 values up to the
        greatest of those.
        """
        xp, bits = self._xp, f"u{self._dtype.itemsize}"
        count = sample_size(self._size)
        places = [(i << 32 | _scrambled(i)) * self._size // (count << 32) for i in range(count)]
        sample = self.plain(count)
        keys = sample.max(keepdims=True).view(bits) - self._rng.integers(0, 1000, self._size, bits)
        keys[xp.asarray(places)] = sample.view(bits)
        return keys.view(self._dtype)

    def _repeated(self, times):
        values = self._size // times + 1
        return self.plain(values)[self._rng.integers(0, values, self._size, "i4")]

    def _cast(self, values):
        return values.astype(self._dtype, copy=False)

    def _replaced(self, share, keys, others):
        return self._xp.where(self._rng.random(self._size, "f4") < share, others, keys)


TIED_OR_FOOLING = ("few", "repeats20", "repeats1000", "fooling")
_ANY = ("equal", "reversed", "nearly_sorted", "sorted_but_last", *TIED_OR_FOOLING)
_FLOATS = ("uniform", "lognormal", "cluster", *_ANY)
HARD_FOR_SORTS = {
    "float32": _FLOATS,
    "float64": _FLOATS,
    "int32": ("zipf",),
    "int64": ("zipf", "timestamps", *_ANY),
}


def draw(xp, dtype, size, name):
    return getattr(Distributions(xp, dtype, size), name or "plain")()
