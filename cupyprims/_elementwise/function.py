"""What the engine knows of a function and of its arguments, as plain values."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cupyprims._core.dtypes import DType
from cupyprims._core.layout import Shape, c_strides


class Argument(NamedTuple):
    """The dtype and the layout of an operand or of ``out``."""

    dtype: DType | None  # None for a Python int, which has no width
    shape: Shape = ()
    strides: Shape | None = None  # None for a number on the host
    misalignment: int = 0  # bytes past a 16-byte boundary

    @classmethod
    def contiguous(cls, dtype: DType, shape: Shape) -> "Argument":
        return cls(dtype, shape, c_strides(shape, dtype.itemsize))


class Element(NamedTuple):
    """How the kernels read or write an argument."""

    cuda: str
    dtype: DType
    shape: Shape = ()  # the last axis, if one element takes it up

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize * math.prod(self.shape)


class Overload(NamedTuple):
    """A function that cuda/elementwise/function.cuh can name, fitted to some operands."""

    callee: str
    parameter_types: tuple[str, ...]
    operands: tuple[Element, ...]
    result: Element

    @property
    def parameters(self) -> dict[str, str]:
        prototype = f"{self.result.cuda}({', '.join(self.parameter_types)})"
        return dict(Prototype=prototype, kFunction=f"static_cast<Prototype*>({self.callee})")


@dataclass(frozen=True, eq=False)  # it hashes by identity, which is quick
class Function:
    """`resolve` also raises the error for a wrong dtype or last axis."""

    name: str
    operand_names: tuple[str, ...]
    resolve: Callable[["Function", Sequence[Argument]], Overload]
