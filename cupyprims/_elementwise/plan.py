"""Turns a problem along one axis into a launch of chunks.cu, and lists the common kernels."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cupyprims._core import layout
from cupyprims._core.dtypes import DType
from cupyprims._core.specs import (
    PACK_BYTES,
    WORD_BYTES,
    DeviceFacts,
    KernelSpec,
    Launch,
    ceil_div,
    parameters,
)
from cupyprims._elementwise import integers, vectors
from cupyprims._elementwise.function import Argument, Function, Overload
from cupyprims._elementwise.problem import Problem, Track, problem_of
from cupyprims._elementwise.tuning import THREADS

SLOTS = "ABCD"  # the kernel's operands; the spare ones take `runtime.NULL`
_SPARE = "Constant<u64>"


class Plan(NamedTuple):
    launch: Launch
    job: tuple[int, ...]


def declare(overload: Overload, types: dict[str, str], **constants: int) -> str:
    """The parameters of function.cuh, and any others."""
    prototype = f"{overload.result.cuda}({', '.join(overload.parameter_types)})"
    function = f"static_cast<Prototype*>({overload.callee})"
    return parameters({"Prototype": prototype, **types}, kFunction=function, **constants)


def plan_chunks(problem: Problem) -> Plan:
    (size,), target = problem.extents, problem.target
    tracks = (target, *problem.operands)
    items, head = 1, 0  # one item keeps the stores to a spaced result coalesced
    if _is_dense(target):
        items = PACK_BYTES // max(track.itemsize for track in tracks if track.strides)
        head = -target.misalignment % (items * target.itemsize) // target.itemsize

    kinds = [_kind(track, head, items) for track in tracks]
    # A shifted load reads beyond its chunk, so the outermost chunks go an element at a time.
    margin = any(kind.startswith("Shifted") for kind in kinds)
    head = min(head + margin * items, size)
    chunks = max((size - head) // items - margin, 0)

    types = dict(itertools.zip_longest(("Target", *SLOTS), kinds, fillvalue=_SPARE))
    declared = declare(problem.overload, types, kThreads=THREADS, kItems=items)
    blocks = ceil_div(size - chunks * (items - 1), THREADS)
    steps = [(*(track.strides or (0,)), track.component_stride or 0) for track in tracks]
    steps += [(0, 0)] * (len(types) - len(tracks))
    return Plan(
        Launch(KernelSpec("elementwise/chunks.cu", declared), blocks, THREADS),
        (size, head, chunks, *itertools.chain(*steps)),
    )


def _is_dense(track: Track) -> bool:
    return track.strides == (track.itemsize,) and track.component_stride is None


def _kind(track: Track, head: int, items: int) -> str:
    """Its type in operands.cuh."""
    cuda, size = track.element.cuda, track.itemsize
    if track.strides is None:
        return f"Constant<{cuda}>"
    if not _is_dense(track):
        part = cuda if track.component_stride is None else vectors.SCALAR.cuda
        return f"Stepped<{cuda}, {part}, {track.alignment}>"
    alignment = layout.alignment(PACK_BYTES, items * size, track.misalignment + head * size)
    if max(alignment, size) < WORD_BYTES and items * size == PACK_BYTES:
        return f"Shifted<{cuda}>"
    return f"Dense<{cuda}, {alignment}>"


def kernel_of(function: Function, operands: Sequence[Argument]) -> KernelSpec:
    return plan_chunks(problem_of(function, operands, None)).launch.kernel


def default_kernel() -> KernelSpec:
    return kernel_of(vectors.ARITHMETIC["+"], [Argument.contiguous(vectors.FLOAT32, (2, 4))] * 2)


def kernels(dtype: DType, device: DeviceFacts) -> Iterator[KernelSpec]:
    """Those for contiguous arrays of one dtype, and for float4 with each kind of scalar."""
    flat = Argument.contiguous(dtype, (2,))
    if dtype.kind in "biu":
        for name, (prototype, *_) in integers.prototypes().items():
            if name == "bitwise_count" or prototype.first.itemsize == dtype.itemsize:
                yield kernel_of(integers.function(name), [flat] * len(prototype.parameters))
    elif dtype == vectors.FLOAT32:
        yield kernel_of(vectors.PACK, [flat] * 4)
        many, *others = (Argument.contiguous(dtype, s) for s in ((2, 4), (4,), (2, 1), ()))
        for function in vectors.ARITHMETIC.values():
            for other in (many, *others, Argument(None)):
                yield from (kernel_of(function, pair) for pair in ((many, other), (other, many)))
