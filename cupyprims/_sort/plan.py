"""Turns a sort into launches and a layout of scratch memory."""

from collections.abc import Iterator

import numpy

from cupyprims._core.dtypes import FORMATS, DType
from cupyprims._core.layout import Shape
from cupyprims._core.specs import DeviceFacts, KernelSpec
from cupyprims._core.stages import Plan, Pointer, Scratch, Stage, Step
from cupyprims._sort import strategies
from cupyprims._sort import tuning as tuned
from cupyprims._sort.problem import (
    ARRAYS,
    KEYS,
    PAYLOADS,
    SORTED_KEYS,
    VALUES,
    Request,
    Rows,
    rows_of,
)
from cupyprims._sort.regimes import block_rows, copy_rows, short_rows
from cupyprims._sort.regimes.common import CALLERS_ARRAYS, Means
from cupyprims._sort.tuning import Tuning


def plan_sort(request: Request, rows: Rows, device: DeviceFacts, tuning: Tuning) -> Plan:
    """The plan of a checked sort whose arrays are aligned and not empty."""
    means = Means(device, tuning)
    overwrites_other_rows = request.overlaps and not request.in_place and rows.total > 1
    if not overwrites_other_rows and (step := _on_chip(request, rows, means)):
        return Plan((Stage(CALLERS_ARRAYS, (step,)),))
    return _plan_on_packed_rows(request, rows, means)


def _on_chip(request: Request, rows: Rows, means: Means) -> Step | None:
    return short_rows.step(request, rows, means) or block_rows.step(request, rows, means)


def _plan_on_packed_rows(request: Request, rows: Rows, means: Means) -> Plan:
    """Sorts rows that follow one another without gaps, copying the arrays that are not so."""
    sizes = request.sizes
    for leader in (KEYS, request.result):
        rows = rows.numbered_as_in(leader)
        packed = rows.packed(sizes)
        copied = {array for array in ARRAYS if rows.strides(array) != packed.strides(array)}
        if leader not in copied:
            break
    on_chip = _on_chip(request, packed, means)
    if request.overlaps and (on_chip or KEYS in copied):
        copied.add(SORTED_KEYS)

    scratch = Scratch()
    places = _places(request, rows.size, copied, scratch)
    if on_chip:
        sort: tuple[Stage, ...] = (Stage(places, (on_chip,)),)
    else:
        if places[KEYS] == places[SORTED_KEYS]:
            request = request._replace(overlaps=True, in_place=True)
        elif SORTED_KEYS in copied:
            request = request._replace(overlaps=False, in_place=False)
        sort = strategies.stages(request, packed, places, scratch, means)

    packing = copy_rows.Packing(rows, packed, places, sizes, means.tuning)
    before = (packing.pack(array) for array in (KEYS, VALUES) if array in copied)
    after = (packing.unpack(array) for array in (SORTED_KEYS, PAYLOADS) if array in copied)
    return Plan((*before, *sort, *after), scratch.bytes)


def _places(request: Request, size: int, copied: set[int], scratch: Scratch) -> tuple[Pointer, ...]:
    """Where each array's packed rows are, in one copy at most of the keys and of the payloads."""
    places = list(CALLERS_ARRAYS)

    def new_copy(array: int) -> Pointer:
        return scratch.allot(size * request.sizes[array])

    for result in copied & {SORTED_KEYS, PAYLOADS}:
        places[result] = new_copy(result)
    if KEYS in copied:  # they are then sorted in place
        places[KEYS] = places[SORTED_KEYS] if request.returns_keys else new_copy(KEYS)
    if VALUES in copied:  # a result that is written last of all can hold them until then
        places[VALUES] = CALLERS_ARRAYS[PAYLOADS] if PAYLOADS in copied else new_copy(VALUES)
    return tuple(places)


def kernels_of(request: Request, shape: Shape, axis: int, device: DeviceFacts) -> list[KernelSpec]:
    """Those that sort a contiguous array."""
    rows = rows_of(shape, axis, [None] * len(ARRAYS), request.sizes)
    return plan_sort(request, rows, device, tuned.TUNING).kernels


def plain_sort(dtype: DType) -> Request:
    return Request(FORMATS[dtype], 0, 8 * dtype.itemsize, stable=False)


def default_kernels(dtype: DType, device: DeviceFacts) -> Iterator[KernelSpec]:
    """One from each file, at least."""
    for shape in ((1 << 8,), (1 << 13,), (1 << 20, 1 << 6), (1 << 26,)):
        yield from kernels_of(plain_sort(dtype), shape, 0, device)
    yield from kernels_of(plain_sort(numpy.dtype("uint8")), (1 << 26,), 0, device)  # by counting


def _samples() -> Iterator[tuple[Shape, int]]:
    """A shape and an axis for each capacity on chip, tile, width of a copy and bucket layout."""
    for length in sorted({1, *(base << shift for base in (2, 3) for shift in range(16))}):
        yield (1 << 10, length), 1
        yield (length, 1 << 10), 0
    for width_bits in range(6):
        yield (1 << 20, 1 << width_bits), 0
    for length in (base << shift for base in range(4, 8) for shift in range(19, 28)):
        yield (length,), 0
    yield ((1 << 30) - 1,), 0


def kernels(dtype: DType, device: DeviceFacts) -> Iterator[KernelSpec]:
    """Those of the sorts without values, at their default arguments. They may repeat."""
    stable = plain_sort(dtype)._replace(stable=True)
    with_indices = stable._replace(index_size=8)
    argsort = with_indices._replace(returns_keys=False)
    for request in (plain_sort(dtype), stable, with_indices, argsort):
        for shape, axis in _samples():
            yield from kernels_of(request, shape, axis, device)
