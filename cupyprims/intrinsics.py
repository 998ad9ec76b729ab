"""CUDA's integer intrinsics, elementwise.

Operands are arrays on the GPU or integers, and they broadcast. One of the stated width may have
either sign, and is read as the same bits. A narrower one widens by value, as in C. ``out`` is any
view with the result's shape and dtype, and may be an operand.
"""

from cupyprims._core.arrays import Array as _Array
from cupyprims._elementwise.integers import function as _function
from cupyprims._elementwise.run import Operand as _Operand
from cupyprims._elementwise.run import apply as _apply


def brev(x: _Operand, /, *, out: _Array | None = None) -> _Array:
    """Reverse the order of 32 bits: ``uint32 -> uint32``.

    Examples
    --------
    >>> [hex(n) for n in intrinsics.brev(cupy.asarray([1, 0xF0], "uint32")).tolist()]
    ['0x80000000', '0xf000000']
    """
    return _apply(_function("brev"), (x,), out)


def brevll(x: _Operand, /, *, out: _Array | None = None) -> _Array:
    """Reverse the order of 64 bits: ``uint64 -> uint64``.

    Examples
    --------
    >>> hex(int(intrinsics.brevll(0b11)))
    '0xc000000000000000'
    """
    return _apply(_function("brevll"), (x,), out)


def byte_perm(x: _Operand, y: _Operand, s: _Operand, /, *, out: _Array | None = None) -> _Array:
    """Pick four of eight bytes: ``uint32, uint32, uint32 -> uint32``.

    Byte ``i`` of the result is byte ``(s >> 4 * i) & 7`` of ``y << 32 | x``. Bit 3 of each selector
    is ignored, and so is the upper half of ``s``.

    Examples
    --------
    >>> hex(int(intrinsics.byte_perm(0x33221100, 0x77665544, 0x7205)))
    '0x77220055'
    """
    return _apply(_function("byte_perm"), (x, y, s), out)


def clz(x: _Operand, /, *, out: _Array | None = None) -> _Array:
    """Count the leading zeros of 32 bits: ``int32 -> int32``. Zero has 32.

    Examples
    --------
    >>> intrinsics.clz(cupy.asarray([0, 1, 255, -1], "int32")).tolist()
    [32, 31, 24, 0]
    """
    return _apply(_function("clz"), (x,), out)


def clzll(x: _Operand, /, *, out: _Array | None = None) -> _Array:
    """Count the leading zeros of 64 bits: ``int64 -> int32``. Zero has 64.

    Examples
    --------
    >>> intrinsics.clzll(cupy.asarray([0, 1, 2**40, -1], "int64")).tolist()
    [64, 63, 23, 0]
    """
    return _apply(_function("clzll"), (x,), out)


def ffs(x: _Operand, /, *, out: _Array | None = None) -> _Array:
    """Find the lowest set bit of 32, counting from 1: ``int32 -> int32``. Zero gives 0.

    Examples
    --------
    >>> intrinsics.ffs(cupy.asarray([0, 1, 12, -(2**31)], "int32")).tolist()
    [0, 1, 3, 32]
    """
    return _apply(_function("ffs"), (x,), out)


def ffsll(x: _Operand, /, *, out: _Array | None = None) -> _Array:
    """Find the lowest set bit of 64, counting from 1: ``int64 -> int32``. Zero gives 0.

    Examples
    --------
    >>> intrinsics.ffsll(cupy.asarray([0, 1, 2**40], "int64")).tolist()
    [0, 1, 41]
    """
    return _apply(_function("ffsll"), (x,), out)


def popc(x: _Operand, /, *, out: _Array | None = None) -> _Array:
    """Count the set bits among 32: ``uint32 -> int32``.

    A negative number has those of its two's complement, where `cupyprims.bitwise_count` counts
    those of its absolute value.

    Examples
    --------
    >>> intrinsics.popc(cupy.asarray([0, 7, -1], "int32")).tolist()
    [0, 3, 32]
    """
    return _apply(_function("popc"), (x,), out)


def popcll(x: _Operand, /, *, out: _Array | None = None) -> _Array:
    """Count the set bits among 64: ``uint64 -> int32``.

    Examples
    --------
    >>> intrinsics.popcll(cupy.asarray([0, 2**40 - 1, -1], "int64")).tolist()
    [0, 40, 64]
    """
    return _apply(_function("popcll"), (x,), out)


def hadd(x: _Operand, y: _Operand, /, *, out: _Array | None = None) -> _Array:
    """Average, rounding down and without overflow: ``int32, int32 -> int32``.

    The value is ``(x + y) >> 1``.

    Examples
    --------
    >>> intrinsics.hadd(cupy.asarray([-1, 1, 6], "int32"), 0).tolist()
    [-1, 0, 3]
    """
    return _apply(_function("hadd"), (x, y), out)


def rhadd(x: _Operand, y: _Operand, /, *, out: _Array | None = None) -> _Array:
    """Average, rounding up and without overflow: ``int32, int32 -> int32``.

    The value is ``(x + y + 1) >> 1``.

    Examples
    --------
    >>> intrinsics.rhadd(cupy.asarray([-1, 1, 6], "int32"), 0).tolist()
    [0, 1, 3]
    """
    return _apply(_function("rhadd"), (x, y), out)


def uhadd(x: _Operand, y: _Operand, /, *, out: _Array | None = None) -> _Array:
    """Average, rounding down and without overflow: ``uint32, uint32 -> uint32``.

    The value is ``(x + y) >> 1``.

    Examples
    --------
    >>> hex(int(intrinsics.uhadd(0xFFFFFFFF, 0xFFFFFFFE)))
    '0xfffffffe'
    """
    return _apply(_function("uhadd"), (x, y), out)


def urhadd(x: _Operand, y: _Operand, /, *, out: _Array | None = None) -> _Array:
    """Average, rounding up and without overflow: ``uint32, uint32 -> uint32``.

    The value is ``(x + y + 1) >> 1``.

    Examples
    --------
    >>> hex(int(intrinsics.urhadd(0xFFFFFFFF, 0xFFFFFFFE)))
    '0xffffffff'
    """
    return _apply(_function("urhadd"), (x, y), out)


def mul24(x: _Operand, y: _Operand, /, *, out: _Array | None = None) -> _Array:
    """Multiply the low 24 bits, with bit 23 as their sign: ``int32, int32 -> int32``.

    The result is the low 32 bits of the product.

    Examples
    --------
    >>> intrinsics.mul24(cupy.asarray([5, 0x1000005, 0x800000], "int32"), 1).tolist()
    [5, 5, -8388608]
    """
    return _apply(_function("mul24"), (x, y), out)


def umul24(x: _Operand, y: _Operand, /, *, out: _Array | None = None) -> _Array:
    """Multiply the low 24 bits: ``uint32, uint32 -> uint32``.

    The result is the low 32 bits of the product.

    Examples
    --------
    >>> intrinsics.umul24(cupy.asarray([5, 0x1000005, 0x800000], "uint32"), 1).tolist()
    [5, 5, 8388608]
    """
    return _apply(_function("umul24"), (x, y), out)


def mulhi(x: _Operand, y: _Operand, /, *, out: _Array | None = None) -> _Array:
    """Return the high half of the product, ``x * y >> 32``: ``int32, int32 -> int32``.

    Examples
    --------
    >>> intrinsics.mulhi(cupy.asarray([2**30, -1], "int32"), 12).tolist()
    [3, -1]
    """
    return _apply(_function("mulhi"), (x, y), out)


def umulhi(x: _Operand, y: _Operand, /, *, out: _Array | None = None) -> _Array:
    """Return the high half of the product, ``x * y >> 32``: ``uint32, uint32 -> uint32``.

    Examples
    --------
    >>> intrinsics.umulhi(cupy.asarray([2**30, 2**32 - 1], "uint32"), 12).tolist()
    [3, 11]
    """
    return _apply(_function("umulhi"), (x, y), out)


def mul64hi(x: _Operand, y: _Operand, /, *, out: _Array | None = None) -> _Array:
    """Return the high half of the product, ``x * y >> 64``: ``int64, int64 -> int64``.

    Examples
    --------
    >>> intrinsics.mul64hi(cupy.asarray([2**62, -1], "int64"), 12).tolist()
    [3, -1]
    """
    return _apply(_function("mul64hi"), (x, y), out)


def umul64hi(x: _Operand, y: _Operand, /, *, out: _Array | None = None) -> _Array:
    """Return the high half of the product, ``x * y >> 64``: ``uint64, uint64 -> uint64``.

    Examples
    --------
    >>> intrinsics.umul64hi(cupy.asarray([2**62, 2**64 - 1], "uint64"), 12).tolist()
    [3, 11]
    """
    return _apply(_function("umul64hi"), (x, y), out)


def sad(x: _Operand, y: _Operand, z: _Operand, /, *, out: _Array | None = None) -> _Array:
    """Add an absolute difference, ``abs(x - y) + z``: ``int32, int32, uint32 -> uint32``.

    The difference cannot overflow, and the sum wraps.

    Examples
    --------
    >>> intrinsics.sad(cupy.asarray([-2, 9], "int32"), 3, 100).tolist()
    [105, 106]
    """
    return _apply(_function("sad"), (x, y, z), out)


def usad(x: _Operand, y: _Operand, z: _Operand, /, *, out: _Array | None = None) -> _Array:
    """Add an absolute difference, ``abs(x - y) + z``: ``uint32, uint32, uint32 -> uint32``.

    The sum wraps.

    Examples
    --------
    >>> intrinsics.usad(cupy.asarray([2, 9], "uint32"), 3, 100).tolist()
    [101, 106]
    """
    return _apply(_function("usad"), (x, y, z), out)


def funnelshift_l(
    lo: _Operand, hi: _Operand, n: _Operand, /, *, out: _Array | None = None
) -> _Array:
    """Shift two words left by ``n & 31``: ``uint32, uint32, uint32 -> uint32``.

    The result is the high word of the shifted ``hi << 32 | lo``, so equal words rotate.

    Examples
    --------
    >>> hex(int(intrinsics.funnelshift_l(0xAABBCCDD, 0x11223344, 8)))
    '0x223344aa'
    """
    return _apply(_function("funnelshift_l"), (lo, hi, n), out)


def funnelshift_r(
    lo: _Operand, hi: _Operand, n: _Operand, /, *, out: _Array | None = None
) -> _Array:
    """Shift two words right by ``n & 31``: ``uint32, uint32, uint32 -> uint32``.

    The result is the low word of the shifted ``hi << 32 | lo``, so equal words rotate.

    Examples
    --------
    >>> hex(int(intrinsics.funnelshift_r(0xAABBCCDD, 0x11223344, 8)))
    '0x44aabbcc'
    """
    return _apply(_function("funnelshift_r"), (lo, hi, n), out)


def funnelshift_lc(
    lo: _Operand, hi: _Operand, n: _Operand, /, *, out: _Array | None = None
) -> _Array:
    """Shift two words left by ``min(n, 32)``: ``uint32, uint32, uint32 -> uint32``.

    The result is the high word of the shifted ``hi << 32 | lo``.

    Examples
    --------
    >>> hex(int(intrinsics.funnelshift_lc(0xAABBCCDD, 0x11223344, 40)))
    '0xaabbccdd'
    """
    return _apply(_function("funnelshift_lc"), (lo, hi, n), out)


def funnelshift_rc(
    lo: _Operand, hi: _Operand, n: _Operand, /, *, out: _Array | None = None
) -> _Array:
    """Shift two words right by ``min(n, 32)``: ``uint32, uint32, uint32 -> uint32``.

    The result is the low word of the shifted ``hi << 32 | lo``.

    Examples
    --------
    >>> hex(int(intrinsics.funnelshift_rc(0xAABBCCDD, 0x11223344, 40)))
    '0x11223344'
    """
    return _apply(_function("funnelshift_rc"), (lo, hi, n), out)


def fns(mask: _Operand, base: _Operand, n: _Operand, /, *, out: _Array | None = None) -> _Array:
    """Find the position of the n-th set bit from ``base``: ``uint32, uint32, int32 -> uint32``.

    The search includes bit ``base``, and goes up for a positive ``n`` and down for a negative one.
    With 0 it looks at bit ``base`` alone. The result is 0xFFFFFFFF if there is no such bit, or if
    ``base`` is above 31.

    Examples
    --------
    >>> intrinsics.fns(0b10110110, 3, cupy.asarray([1, 3, -1, 0], "int32")).tolist()
    [4, 7, 2, 4294967295]
    """
    return _apply(_function("fns"), (mask, base, n), out)


def dp4a(x: _Operand, y: _Operand, z: _Operand, /, *, out: _Array | None = None) -> _Array:
    """Add to ``z`` the dot product of the four bytes of ``x`` and the four of ``y``.

    All are int32 and the parts are signed, unless the dtypes of ``x`` and ``y`` are unsigned: then
    all are uint32. If both are Python ints, the dtype of ``z`` decides.

    Examples
    --------
    >>> x = cupy.asarray([1, 2, 3, -4], "int8").view("int32")
    >>> intrinsics.dp4a(x, x, 100).tolist()
    [130]
    """
    return _apply(_function("dp4a"), (x, y, z), out)


def dp2a_lo(x: _Operand, y: _Operand, z: _Operand, /, *, out: _Array | None = None) -> _Array:
    """Add to ``z`` the dot product of the two halves of ``x`` and the low two bytes of ``y``.

    All are int32 and the parts are signed, unless the dtypes of ``x`` and ``y`` are unsigned: then
    all are uint32. If both are Python ints, the dtype of ``z`` decides.

    Examples
    --------
    >>> x = cupy.asarray([1000, -1], "int16").view("int32")
    >>> intrinsics.dp2a_lo(x, 0x04030201, 0).tolist()
    [998]
    """
    return _apply(_function("dp2a_lo"), (x, y, z), out)


def dp2a_hi(x: _Operand, y: _Operand, z: _Operand, /, *, out: _Array | None = None) -> _Array:
    """Add to ``z`` the dot product of the two halves of ``x`` and the high two bytes of ``y``.

    All are int32 and the parts are signed, unless the dtypes of ``x`` and ``y`` are unsigned: then
    all are uint32. If both are Python ints, the dtype of ``z`` decides.

    Examples
    --------
    >>> x = cupy.asarray([1000, -1], "int16").view("int32")
    >>> intrinsics.dp2a_hi(x, 0x04030201, 0).tolist()
    [2996]
    """
    return _apply(_function("dp2a_hi"), (x, y, z), out)
