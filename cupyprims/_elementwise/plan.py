"""Turns a call into a launch of chunks.cu, or of an `ElementwiseKernel` if it has several axes."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy

from cupyprims._core import layout
from cupyprims._core.dtypes import DType
from cupyprims._core.layout import Shape
from cupyprims._core.messages import brief
from cupyprims._core.plans import Given, Launch, Plan
from cupyprims._core.specs import PACK_BYTES, WORD_BYTES, DeviceFacts, ceil_div, kernel
from cupyprims._core.tracing import fixed, greater, lesser
from cupyprims._elementwise import integers, strided, vectors
from cupyprims._elementwise.function import Argument, Function
from cupyprims._elementwise.problem import Access, Problem, problem_of
from cupyprims._elementwise.tuning import THREADS

_SLOTS = "target", "a", "b", "c", "d"  # of the kernel; spare ones take a constant zero


def plan_call(device: DeviceFacts, function: Function, out: Any, *described: Any) -> Plan:
    """A number is described by its type, and an array by the fields of its `Argument`.

    The strides of a contiguous array may be True, which is quicker to find and to look up.

    The plan takes the result's address, and then each operand's address or bytes. Its notes are the
    result's shape and dtype, and then None for a plain call, or else what `run.py` must see to.
    """
    operands = [_number(x) if isinstance(x, type) else _array(*x) for x in described]
    target = out and _array(*out)
    problem = problem_of(function, operands, target)
    accesses = list(enumerate(problem.operands))
    converters = tuple(
        (i, _converter(function.operand_names[i], access.element.dtype))
        for i, access in accesses
        if access.strides is None
    )
    launches: tuple[Launch, ...] = ()
    hazards: tuple[Shape, ...] = ()
    launch_strided = None
    if 0 not in problem.shape:
        if len(problem.extents) == 1:
            launches = (_chunks(problem),)
        else:
            launch_strided = strided.prepare(function.name, problem, operands)
        if target:
            hazards = tuple(
                (i, *_close_offsets(operands[i], target), access.offsets_inside(problem.target))
                for i, access in accesses
                if access.strides
            )
    special = (
        (converters, hazards, launch_strided) if converters or hazards or launch_strided else None
    )
    return Plan(launches, notes=(problem.shape, problem.target.element.dtype, special))


def _array(dtype: DType, shape: Shape, strides: Any, misalignment: int = 0) -> Argument:
    strides = layout.c_strides(shape, dtype.itemsize) if strides is True else strides
    return Argument(dtype, shape, strides, misalignment)


def _number(kind: type) -> Argument:
    if issubclass(kind, numpy.generic):
        return Argument(numpy.dtype(kind))
    if issubclass(kind, int):
        return Argument(None)
    return Argument(numpy.dtype(float if issubclass(kind, float) else complex))


def _converter(name: str, dtype: DType) -> Callable[[Any], Any]:
    """Returns a function from a number on the host to a NumPy scalar, float32 or unsigned."""
    scalar: Callable[[Any], Any] = dtype.type
    bits = 8 * dtype.itemsize
    lowest, modulus = -1 << bits - 1, 1 << bits

    def wrapped(number: Any) -> Any:
        if not lowest <= (value := int(number)) < modulus:
            raise OverflowError(
                f"{name} must fit {bits} bits, signed or unsigned, and {brief(value)} does not"
            )
        return scalar(value % modulus)

    return scalar if dtype.kind == "f" else wrapped


def _close_offsets(*pair: Any) -> tuple[int, int]:
    """An operand's span meets ``out``'s if its address less ``out``'s lies between these two."""
    (low, high), (out_low, out_high) = (
        layout.reach(layout.axes_of(x.shape, x.strides), x.dtype.itemsize) for x in pair
    )
    return out_low - high, out_high - low


def _chunks(problem: Problem) -> Launch:
    (size,), target = problem.extents, problem.target
    accesses = (target, *problem.operands)
    items, head = 1, 0  # one item keeps the stores to a spaced result coalesced
    if _is_dense(target):
        items = PACK_BYTES // max(access.itemsize for access in accesses if access.strides)
        head = -target.misalignment % (items * target.itemsize) // target.itemsize

    kinds = [_kind(access, head, items) for access in accesses]
    # A shifted load reads beyond its chunk, so the outermost chunks go an element at a time.
    margin = int(any(kind.startswith("Shifted") for kind in kinds))
    head = lesser(head + margin * items, size)
    chunks = greater((size - head) // items - margin, 0)

    types, operands, job = {}, {}, dict[str, Any](size=size, head=head, chunks=chunks)
    for number, (slot, access, kind) in enumerate(itertools.zip_longest(_SLOTS, accesses, kinds)):
        types[slot.title()] = kind or "Constant<u64>"
        operands[slot] = Given(number, 0 if access.strides else 8) if access else 0
        step = access.strides[0] if access and access.strides else 0
        job[slot] = dict(element=step, component=(access and access.component_stride) or 0)
    types |= problem.overload.parameters
    spec = kernel("elementwise/chunks.cu", **types, kThreads=THREADS, kItems=items)
    return Launch(spec, ceil_div(size - chunks * (items - 1), THREADS), THREADS, (operands, job))


def _is_dense(access: Access) -> bool:
    return access.strides == (access.itemsize,) and access.component_stride is None


def _kind(access: Access, head: int, items: int) -> str:
    """Returns its type in operands.cuh."""
    cuda, size = access.element.cuda, access.itemsize
    if access.strides is None:
        return f"Constant<{cuda}>"
    if not _is_dense(access):
        part = cuda if access.component_stride is None else vectors.SCALAR.cuda
        return f"Stepped<{cuda}, {part}, {access.alignment}>"
    alignment = fixed(layout.alignment(PACK_BYTES, items * size, access.misalignment + head * size))
    if max(alignment, size) < WORD_BYTES and items * size == PACK_BYTES:
        return f"Shifted<{cuda}>"
    return f"Dense<{cuda}, {alignment}>"


def common_plans(device: DeviceFacts, dtype: DType) -> Iterator[Plan]:
    """Calls on contiguous arrays of one dtype, and float4 with each kind of scalar."""
    flat = Argument.contiguous(dtype, (2,))
    if dtype.kind in "biu":
        for name, (prototype, *_) in integers.prototypes().items():
            if name == "bitwise_count" or prototype.first.itemsize == dtype.itemsize:
                operands = [flat] * len(prototype.parameters)
                yield plan_call(device, integers.function(name), None, *operands)
    elif dtype == vectors.FLOAT32:
        many, *others = (Argument.contiguous(dtype, s) for s in ((2, 4), (4,), (2, 1), ()))
        for function, other in itertools.product(vectors.ARITHMETIC.values(), (many, *others, int)):
            yield from (
                plan_call(device, function, None, *x) for x in ((many, other), (other, many))
            )
        yield plan_call(device, vectors.PACK, None, *[flat] * 4)
