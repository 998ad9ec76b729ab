"""Applies a function to its operands.

A small call takes as long as this module does, so whatever follows from the dtypes and the layouts
is checked once and cached.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy
from cupy import ndarray
from cupy.cuda import get_current_stream

from cupyprims._core import arrays, layout, outputs, runtime
from cupyprims._core.arrays import Array, allocate
from cupyprims._core.dtypes import DType
from cupyprims._core.graphs import capturable, needs_memory
from cupyprims._core.messages import brief
from cupyprims._core.runtime import current_device
from cupyprims._elementwise import plan, strided
from cupyprims._elementwise.function import Argument, Function
from cupyprims._elementwise.problem import Problem, problem_of

#: An array on the GPU, or a Python or NumPy number.
Operand: TypeAlias = Any

_NUMBERS = (int, float, complex, numpy.generic)


def apply(function: Function, operands: Sequence[Operand], out: Array | None) -> Array:
    try:
        device = current_device()
    except RuntimeError:
        runtime.require_gpu()
        raise
    if (stream := get_current_stream(device)).ptr and needs_memory(stream):
        return capturable(apply)(function, operands, out)
    described: list[Any] = []
    for x in operands:
        if isinstance(x, ndarray) and ((data := x.data).device_id == device or not x.size):
            described.append((x.dtype, x.shape, x.strides, data.ptr & 15))
        elif isinstance(x, _NUMBERS):
            described.append(type(x))
        else:
            return apply(function, _taken_in(function, operands), out)
    if out is None:
        call = prepare(device, function, None, *described)
    else:
        outputs.take_out(out)
        target = (out.dtype, out.shape, out.strides, out.data.ptr & 15)
        call = prepare(device, function, target, *described)

    if call.converters:
        operands = list(operands)
        for position, convert in call.converters:
            operands[position] = convert(operands[position])

    copied = call.awkward_operands
    if out is not None:
        if call.has_awkward_result:
            arrays.copy_bits(out, apply(function, operands, None))
            return out
        copied = copied + call.overwritten(operands, out)
    if copied:
        copies = [arrays.copy_of(x) if i in copied else x for i, x in enumerate(operands)]
        return apply(function, copies, out)

    result = allocate(call.shape, call.dtype) if out is None else out
    call.launch(result, operands)
    return result


def _taken_in(function: Function, operands: Sequence[Operand]) -> list[Operand]:
    named = zip(operands, function.operand_names, strict=True)
    return [x if isinstance(x, _NUMBERS) else arrays.take_in(x, name)[0] for x, name in named]


@functools.lru_cache(maxsize=1024)
def prepare(device: int, function: Function, out: Any, *operands: Any) -> "Call":
    """An array is described by the fields of its `Argument`, and a number by its type."""
    arguments = [_number(x) if isinstance(x, type) else Argument(*x) for x in operands]
    return Call(device, function, arguments, out and Argument(*out))


def _number(kind: type) -> Argument:
    if issubclass(kind, numpy.generic):
        return Argument(numpy.dtype(kind))
    if issubclass(kind, int):
        return Argument(None)
    return Argument(numpy.dtype(float if issubclass(kind, float) else complex))


class Call:
    """A function, ready for arguments of certain dtypes and layouts.

    An `ElementwiseKernel` accesses only whole elements, so there any other array is awkward, and
    goes through a copy.
    """

    __slots__ = (
        "_hazards",
        "awkward_operands",
        "converters",
        "dtype",
        "has_awkward_result",
        "launch",
        "shape",
    )

    def __init__(
        self, device: int, function: Function, operands: list[Argument], out: Argument | None
    ) -> None:
        problem = problem_of(function, operands, out)
        self.shape, self.dtype = problem.shape, problem.target.element.dtype
        self.converters = [
            (i, _converter(function.operand_names[i], track.element.dtype))
            for i, track in enumerate(problem.operands)
            if track.strides is None
        ]
        self.awkward_operands: list[int] = []
        self.has_awkward_result = False
        self._hazards: list[tuple[int, range, range]] = []
        self.launch: Callable[[Array, Sequence[Any]], None] = lambda result, operands: None
        if 0 in self.shape:
            return

        if len(problem.extents) == 1:
            self.launch = _bind_chunks(device, problem)
        else:
            self.launch = strided.bind(function.name, problem, operands)
            self.awkward_operands = [i for i, t in enumerate(problem.operands) if not t.is_whole]
            self.has_awkward_result = not problem.target.is_whole
        if out:
            self._hazards = [
                (i, _close_offsets(operand, out), track.offsets_inside(problem.target))
                for i, (operand, track) in enumerate(zip(operands, problem.operands, strict=True))
                if track.strides
            ]

    def overwritten(self, operands: Sequence[Operand], out: Array) -> list[int]:
        """The operands that one element of ``out`` could change before another has read them."""
        found = []
        for position, close_offsets, harmless_offsets in self._hazards:
            offset = operands[position].data.ptr - out.data.ptr
            is_suspect = offset in close_offsets and offset not in harmless_offsets
            if is_suspect and arrays.overlap(operands[position], out):
                found.append(position)
        return found


def _close_offsets(operand: Argument, out: Argument) -> range:
    """The operand's addresses, from ``out``'s, at which the bytes that the two span would meet."""

    def reach(array: Any) -> tuple[int, int]:
        return layout.reach(layout.axes_of(array.shape, array.strides), array.dtype.itemsize)

    (low, high), (out_low, out_high) = reach(operand), reach(out)
    return range(out_low - high + 1, out_high - low)


def _bind_chunks(device: int, problem: Problem) -> Callable[[Array, Sequence[Any]], None]:
    planned = plan.plan_chunks(problem)
    launch, job = runtime.bind(device, planned.launch), runtime.signed_struct(planned.job)
    spare = (runtime.NULL,) * (len(plan.SLOTS) - len(problem.operands))
    return lambda result, operands: launch((job, result, *operands, *spare))


def _converter(name: str, dtype: DType) -> Callable[[Any], Any]:
    """From a number on the host to the kernel's argument, which is float32 or unsigned."""
    scalar: Callable[[Any], Any] = dtype.type
    if dtype.kind == "f":
        return scalar
    bits = 8 * dtype.itemsize
    lowest, modulus = -1 << bits - 1, 1 << bits

    def wrapped(number: Any) -> Any:
        if not lowest <= (value := int(number)) < modulus:
            raise OverflowError(
                f"{name} must fit {bits} bits, signed or unsigned, and {brief(value)} does not"
            )
        return scalar(value % modulus)

    return wrapped
