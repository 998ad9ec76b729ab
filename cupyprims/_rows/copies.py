"""Moves the elements of rows: between two layouts, by a sort's indices, or in pieces."""

import math
from typing import Any

import numpy
from numpy.typing import NDArray

from cupyprims._core import arrays, layout, runtime, uploads
from cupyprims._core.arrays import Array
from cupyprims._core.dtypes import unsigned
from cupyprims._core.launcher import prepare
from cupyprims._core.layout import Axis, Shape, divisor
from cupyprims._core.plans import Given, Launch, Plan, Pointer
from cupyprims._core.specs import LANES, DeviceFacts, bits_to_cover, ceil_div, kernel
from cupyprims._core.tracing import fixed, lesser
from cupyprims._rows import tuning
from cupyprims._rows.layout import Rows, count_size_for, piece_size, rows_of, walk

_SOURCE, _TARGET = range(2)


def copy_rows(
    source: Pointer, source_rows: Rows, target: Pointer, target_rows: Rows, array: int, size: int
) -> Launch:
    """Copies one array, whose elements have ``size`` bytes, between two layouts of its rows."""
    along, across = source_rows.with_strides(
        (source_rows.strides(array), target_rows.strides(array))
    )
    piece = piece_size(size, most=16)
    rows = Rows(along, (*across, Axis(size // piece, (piece, piece))))
    rows = rows.numbered_as_in(_SOURCE if along.stride != size else _TARGET)

    is_across = rows.lie_across(_SOURCE), rows.lie_across(_TARGET)
    adjacent_rows = rows.across[-1].extent if any(is_across) else 1
    tile_rows = fixed(lesser(1 << bits_to_cover(adjacent_rows), tuning.MOST_COPY_ROWS))
    threads = tuning.COPY_THREADS
    length = threads * tuning.COPY_BYTES_PER_THREAD // max(piece, 4) // tile_rows
    shared_bytes = tile_rows * (length + max(LANES // tile_rows, 1)) * piece

    parameters, struct = rows.for_kernel()
    spec = kernel(
        "rows/copy_rows.cu",
        shared_bytes,
        **parameters,
        Piece=unsigned(piece),
        kSourceWalk=walk(is_across[_SOURCE], along.strides[_SOURCE] == piece),
        kTargetWalk=walk(is_across[_TARGET], along.strides[_TARGET] == piece),
        kRows=tile_rows,
        kLength=length,
        kThreads=threads,
        kSharedBytes=shared_bytes,
    )
    tiles_across = ceil_div(rows.total, tile_rows)
    arguments = (
        dict(source=source, target=target),
        dict(rows=struct, tiles_across=divisor(tiles_across)),
    )
    return Launch(spec, tiles_across * ceil_div(rows.length, length), threads, arguments)


def packed(a: Array) -> Array:
    """A contiguous copy of an aligned array. For a transposed one, this is faster than CuPy's."""
    result = arrays.allocate(a.shape, a.dtype)
    if a.size:
        _, launch = prepare(
            plan_packing, runtime.current_device(), (a.itemsize,), a.shape, a.strides
        )
        launch(a.data.ptr, result.data.ptr)
    return result


def plan_packing(device: DeviceFacts, size: int, shape: Shape, strides: Shape) -> Plan:
    rows = rows_of(shape, len(shape) - 1, (strides,), (size,))
    return Plan((copy_rows(Given(0), rows, Given(1), rows.packed((size,)), 0, size),))


def take_along_axis(source: Array, indices: Array, axis: int) -> Array:
    """Both are on the current device, and the result has the shape of ``indices``."""
    result, source = arrays.allocate(indices.shape, source.dtype), arrays.aligned(source)
    request = axis, source.itemsize, indices.itemsize
    numbers = indices.shape, source.strides, indices.strides
    _, launch = prepare(plan_take, runtime.current_device(), request, *numbers)
    launch(source.data.ptr, indices.data.ptr, result.data.ptr)
    return result


def plan_take(
    device: DeviceFacts,
    axis: int,
    element_size: int,
    index_size: int,
    shape: Shape,
    strides: Shape,
    index_strides: Shape,
) -> Plan:
    """Takes the addresses of the source, the indices and the result."""
    if not (size := math.prod(shape)):
        return Plan()
    both_strides = zip(layout.with_extent(strides, axis, 0), index_strides, strict=True)
    axes = layout.merged(map(Axis, shape, both_strides))
    count_size, rank, threads = count_size_for(size), len(axes) or 1, tuning.TAKE_THREADS
    types = dict(
        Element=unsigned(element_size), Index=unsigned(index_size), Count=unsigned(count_size)
    )
    spec = kernel("rows/take.cu", **types, kRank=rank, kThreads=threads, kItems=tuning.TAKE_ITEMS)
    memory = dict(arrays=(Given(0), Given(1)), result=Given(2))
    job = dict(
        size=size, step=strides[axis], axes=layout.axes_struct(axes, rank, 2, 8 * count_size)
    )
    return Plan(
        (Launch(spec, ceil_div(size, threads * tuning.TAKE_ITEMS), threads, (memory, job)),)
    )


def join_pieces(
    source: Array, firsts: NDArray[Any], lengths: NDArray[Any], rooms: NDArray[Any]
) -> Array:
    """Copies pieces of a contiguous array one after another, each into so many elements.

    A piece's last element fills the rest of its room, so a piece with room must not be empty.
    """
    stops = rooms.cumsum()
    result = arrays.allocate((int(stops[-1]),), source.dtype)
    if result.size:
        pieces = numpy.stack(
            [stops - rooms.ravel(), firsts.ravel(), (firsts + lengths - 1).ravel()], 1
        )
        table, request = uploads.upload(pieces), (source.itemsize,)
        _, launch = prepare(plan_join, runtime.current_device(), request, stops.size, result.size)
        launch(source.data.ptr, table.data.ptr, result.data.ptr)
    return result


def plan_join(device: DeviceFacts, element_size: int, pieces: int, size: int) -> Plan:
    """Takes the addresses of the source, the table of pieces and the result."""
    threads = tuning.TAKE_THREADS
    spec = kernel("rows/join_pieces.cu", Element=unsigned(element_size), kThreads=threads)
    memory = dict(source=Given(0), pieces=Given(1), result=Given(2), piece_count=pieces, size=size)
    return Plan((Launch(spec, ceil_div(size, threads), threads, (memory,)),))
