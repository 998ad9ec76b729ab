"""The dtypes that the library takes, and how the kernels see each."""

import contextlib
from typing import Any, NamedTuple

import numpy
from numpy.typing import DTypeLike, NDArray

from cupyprims._core.messages import shortened
from cupyprims._core.plans import Struct

DType = numpy.dtype[Any]

BOOL: DType = numpy.dtype(bool)
INT32: DType = numpy.dtype(numpy.int32)
INT64: DType = numpy.dtype(numpy.int64)
FLOAT64: DType = numpy.dtype(numpy.float64)
COMPLEX128: DType = numpy.dtype(numpy.complex128)


class Format(NamedTuple):
    """A dtype as bits; ``Format``, ``Bool`` or ``Complex`` in cuda/common/keys.cuh."""

    size: int
    signed: bool
    mantissa_bits: int = 0
    is_complex: bool = False
    is_bool: bool = False

    @property
    def is_float(self) -> bool:
        return self.mantissa_bits > 0

    @property
    def alignment(self) -> int:
        return self.size // 2 if self.is_complex else self.size

    @property
    def cuda(self) -> str:
        if self.is_bool:
            return "Bool"
        if self.is_float:
            real = f"Float<{unsigned(self.alignment)}, {self.mantissa_bits}>"
            return f"Complex<{real}>" if self.is_complex else real
        return f"{'Signed' if self.signed else 'Unsigned'}<{unsigned(self.size)}>"

    def signless(self, descending: bool) -> tuple[str, int]:
        """The ``Dtype`` and the ``flip`` for a kernel that signed and unsigned integers share."""
        if self.is_float or not self.signed:
            return self.cuda, -descending
        return self._replace(signed=False).cuda, -descending ^ -1 << 8 * self.size - 1

    def for_ranking(self, descending: bool) -> tuple[str, int]:
        """`signless` for cuda/block/ranking.cuh, where a narrow flip is repeated to fill a word."""
        name, flip = self.signless(descending)
        if self.size < 4:
            flip = flip % 256**self.size * (0x10001 if self.size == 2 else 0x1010101)
        return name, flip

    def order(self, descending: bool, has_time: bool = False) -> tuple[str, Struct]:
        """The ``Dtype`` and the ``Order`` for a kernel that uses cuda/common/order.cuh.

        If it ``has_time`` for a few more instructions a key, all real dtypes of a size share it.
        """
        name, flip = self.signless(descending)
        magnitude = nans = 0
        is_shared = has_time and self.size > 1
        if not self.is_complex and (is_shared or (self.is_float and self.size == 2)):
            name = f"AnyReal<{unsigned(self.size)}>"
            if self.is_float:
                magnitude, nans = (1 << 8 * self.size - 1) - 1, (1 << self.mantissa_bits) - 1
                flip ^= ~magnitude
        return name, dict(flip=flip, magnitude=magnitude, nans_per_sign=nans)


def unsigned(size: int) -> str:
    """The CUDA name of the unsigned integer of ``size`` bytes."""
    return f"u{8 * size}"


def integer(dtype: DType) -> str:
    """The CUDA name of an integer dtype."""
    name = {1: "char", 2: "short", 4: "int", 8: "long long"}[dtype.itemsize]
    return f"{'signed' if dtype.kind == 'i' else 'unsigned'} {name}"


FORMATS: dict[DType, Format] = {
    numpy.dtype(bool): Format(1, signed=False, is_bool=True),
    **{numpy.dtype(f"u{size}"): Format(size, signed=False) for size in (1, 2, 4, 8)},
    **{numpy.dtype(f"i{size}"): Format(size, signed=True) for size in (1, 2, 4, 8)},
    numpy.dtype(numpy.float16): Format(2, signed=True, mantissa_bits=10),
    numpy.dtype(numpy.float32): Format(4, signed=True, mantissa_bits=23),
    numpy.dtype(numpy.float64): Format(8, signed=True, mantissa_bits=52),
    numpy.dtype(numpy.complex64): Format(8, signed=True, mantissa_bits=23, is_complex=True),
    numpy.dtype(numpy.complex128): Format(16, signed=True, mantissa_bits=52, is_complex=True),
}
with contextlib.suppress(ImportError):
    import ml_dtypes

    FORMATS[numpy.dtype(ml_dtypes.bfloat16)] = Format(2, signed=True, mantissa_bits=7)


def format_of(dtype: DType, name: str) -> Format:
    """The format of argument ``name``, or the error that says why it has none."""
    if dtype in FORMATS:
        return FORMATS[dtype]
    check_byte_order(dtype, name)
    raise TypeError(
        f"{name} has the unsupported dtype {shortened(str(dtype))}; "
        "convert it to a bool, integer, float or complex dtype"
    )


def real_format_of(dtype: DType, name: str) -> Format:
    if (element := format_of(dtype, name)).is_complex:
        raise TypeError(f"{name} must be real, not {dtype}; pass its real part or its magnitude")
    return element


def check_byte_order(dtype: DType, name: str) -> None:
    if dtype.byteorder == ">":
        raise TypeError(
            f"{name} has a dtype in big-endian byte order, which a GPU cannot read; "
            "swap its bytes on the host, with astype(dtype.newbyteorder('='))"
        )


def mean_dtype(dtype: DType) -> DType:
    return dtype if FORMATS[dtype].is_float else FLOAT64


def whole_numbers_in(dtype: DType) -> range:
    """The run of integers around zero that a dtype holds exactly."""
    element = FORMATS[dtype]
    if element.is_float:
        return range(-2 << element.mantissa_bits, (2 << element.mantissa_bits) + 1)
    if element.is_bool:
        return range(2)
    return range(numpy.iinfo(dtype).min, numpy.iinfo(dtype).max + 1)


def least_and_greatest(dtype: DType) -> NDArray[Any]:
    """Of all the numbers that a dtype holds, in the order of a sort."""
    if not FORMATS[dtype].is_float:
        return numpy.array([(held := whole_numbers_in(dtype))[0], held[-1]], dtype)
    infinity = complex(numpy.inf, numpy.inf) if dtype.kind == "c" else numpy.inf
    return numpy.array([-infinity, infinity], dtype)


def index_dtype_for(requested: DTypeLike | None, length: int, name: str) -> DType:
    """The dtype for indices into ``length`` elements, as argument ``name`` asks."""
    if requested is None:
        return INT64
    dtype = numpy.dtype(requested)
    if dtype.kind != "i" or not dtype.isnative or length >= 1 << 8 * dtype.itemsize - 1:
        raise ValueError(
            f"{name} must be a signed integer dtype that holds the length {length}, "
            f"such as int64, not {dtype}"
        )
    return dtype
