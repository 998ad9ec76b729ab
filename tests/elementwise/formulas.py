"""Each intrinsic's types, and its value in Python's unbounded integers."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cupyprims import intrinsics


def signed(value, bits):
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def wrapped(value, dtype):
    bits = 8 * dtype.itemsize
    return signed(value, bits) if dtype.kind == "i" else value % (1 << bits)


class Formula(NamedTuple):
    name: str
    types: str
    value: Callable

    def __str__(self):
        return f"{self.name} {self.types}"

    @property
    def function(self):
        return getattr(intrinsics, self.name)

    @property
    def parameters(self):
        return [np.dtype(name) for name in self.types.split()[:-2]]

    def __call__(self, *operands):
        """On host arrays and integers, which convert as in C."""
        result, parameters = np.dtype(self.types[-2:]), self.parameters

        def each(*values):
            return wrapped(self.value(*map(wrapped, map(int, values), parameters)), result)

        objects = (np.asarray(x).astype(object) for x in operands)
        return np.asarray(np.frompyfunc(each, len(operands), 1)(*objects), result)


def _reversed(bits):
    return lambda x: int(f"{x:0{bits}b}"[::-1], 2)


def _leading_zeros(bits):
    return lambda x: bits - (x % 2**bits).bit_length()


def _lowest_bit(x):
    return (x & -x).bit_length()


def _byte_perm(x, y, s):
    return sum(((y << 32 | x) >> 8 * (s >> 4 * i & 7) & 255) << 8 * i for i in range(4))


def _nth_set(mask, base, n):
    places = range(base, 32) if n > 0 else range(base, -1, -1) if n < 0 else [base]
    found = [place for place in places if mask >> place & 1] if base < 32 else []
    wanted = max(abs(n), 1)
    return found[wanted - 1] if wanted <= len(found) else -1


def _dot(kind, size, skipped):
    def value(x, y, z):
        left, right = np.dtype(f"{kind}{size}"), np.dtype(f"{kind}1")
        return z + sum(
            wrapped(x >> 8 * size * i, left) * wrapped(y >> 8 * (skipped + i), right)
            for i in range(4 // size)
        )

    return value


FORMULAS = [
    Formula("brev", "u4 -> u4", _reversed(32)),
    Formula("brevll", "u8 -> u8", _reversed(64)),
    Formula("byte_perm", "u4 u4 u4 -> u4", _byte_perm),
    Formula("clz", "i4 -> i4", _leading_zeros(32)),
    Formula("clzll", "i8 -> i4", _leading_zeros(64)),
    Formula("ffs", "i4 -> i4", _lowest_bit),
    Formula("ffsll", "i8 -> i4", _lowest_bit),
    Formula("popc", "u4 -> i4", int.bit_count),
    Formula("popcll", "u8 -> i4", int.bit_count),
    Formula("hadd", "i4 i4 -> i4", lambda x, y: (x + y) >> 1),
    Formula("rhadd", "i4 i4 -> i4", lambda x, y: (x + y + 1) >> 1),
    Formula("uhadd", "u4 u4 -> u4", lambda x, y: (x + y) >> 1),
    Formula("urhadd", "u4 u4 -> u4", lambda x, y: (x + y + 1) >> 1),
    Formula("mul24", "i4 i4 -> i4", lambda x, y: signed(x, 24) * signed(y, 24)),
    Formula("umul24", "u4 u4 -> u4", lambda x, y: (x % 2**24) * (y % 2**24)),
    Formula("mulhi", "i4 i4 -> i4", lambda x, y: x * y >> 32),
    Formula("umulhi", "u4 u4 -> u4", lambda x, y: x * y >> 32),
    Formula("mul64hi", "i8 i8 -> i8", lambda x, y: x * y >> 64),
    Formula("umul64hi", "u8 u8 -> u8", lambda x, y: x * y >> 64),
    Formula("sad", "i4 i4 u4 -> u4", lambda x, y, z: abs(x - y) + z),
    Formula("usad", "u4 u4 u4 -> u4", lambda x, y, z: abs(x - y) + z),
    *(
        Formula(f"funnelshift_{name}", "u4 u4 u4 -> u4", value)
        for name, value in {
            "l": lambda lo, hi, n: (hi << 32 | lo) << n % 32 >> 32,
            "r": lambda lo, hi, n: (hi << 32 | lo) >> n % 32,
            "lc": lambda lo, hi, n: (hi << 32 | lo) << min(n, 32) >> 32,
            "rc": lambda lo, hi, n: (hi << 32 | lo) >> min(n, 32),
        }.items()
    ),
    Formula("fns", "u4 u4 i4 -> u4", _nth_set),
    *(
        Formula(name, f"{kind}4 {kind}4 {kind}4 -> {kind}4", _dot(kind, size, skipped))
        for name, size, skipped in (("dp4a", 1, 0), ("dp2a_lo", 2, 0), ("dp2a_hi", 2, 2))
        for kind in "iu"
    ),
]
BY_NAME = {formula.name: formula for formula in reversed(FORMULAS)}  # the signed dot products
