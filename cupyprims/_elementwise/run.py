"""Applies a function to its operands."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy
from cupy import ndarray
from cupy.cuda import get_current_stream

from cupyprims._core import arrays, outputs, runtime
from cupyprims._core.arrays import Array, allocate
from cupyprims._core.graphs import capturable, needs_memory
from cupyprims._core.launcher import prepare
from cupyprims._core.runtime import current_device
from cupyprims._elementwise import strided
from cupyprims._elementwise.function import Function
from cupyprims._elementwise.plan import plan_call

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
    given: list[Any] = []  # to the launcher: addresses, and the bytes of numbers
    for x in operands:
        if isinstance(x, ndarray) and ((data := x.data).device_id == device or not x.size):
            given.append(address := data.ptr)
            described.append((x.dtype, x.shape, x._c_contiguous or x.strides, address & 15))
        elif isinstance(x, _NUMBERS):
            given.append(None)
            described.append(type(x))
        else:
            return apply(function, _taken_in(function, operands), out)
    target = None
    if out is not None:
        outputs.take_out(out)
        address = out.data.ptr
        target = out.dtype, out.shape, out._c_contiguous or out.strides, address & 15
    (shape, dtype, special), launch = prepare(plan_call, device, (function,), target, *described)

    several_axes = None
    if special:
        converters, hazards, several_axes = special
        if converters:
            operands = list(operands)
            for i, convert in converters:
                operands[i] = convert(operands[i])
                if not several_axes:  # CuPy's kernel takes the scalar itself
                    given[i] = bytes(operands[i].data)
        copied = several_axes[0] if several_axes else ()
        if out is not None:
            if len(operands) in copied:
                arrays.copy_bits(out, apply(function, operands, None))
                return out
            # An operand is copied if one element of `out` could change it before another reads it.
            for i, low, high, harmless in hazards:
                offset = given[i] - address
                if low < offset < high and not 0 <= offset < harmless:
                    copied += (i,) * arrays.overlap(operands[i], out)
        if copied:
            copies = [arrays.copy_of(x) if i in copied else x for i, x in enumerate(operands)]
            return apply(function, copies, out)

    result = allocate(shape, dtype) if out is None else out
    if several_axes:
        strided.launch(several_axes, operands, result)
    else:
        launch(result.data.ptr, *given)
    return result


def _taken_in(function: Function, operands: Sequence[Operand]) -> list[Operand]:
    named = zip(operands, function.operand_names, strict=True)
    return [x if isinstance(x, _NUMBERS) else arrays.take_in(x, name)[0] for x, name in named]
