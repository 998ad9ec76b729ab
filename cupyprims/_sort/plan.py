"""Turns a sort into launches."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

from cupyprims._core.dtypes import FORMATS, DType, Format
from cupyprims._core.layout import Shape
from cupyprims._core.plans import Given, Launch, Plan, Pointer, Scratch
from cupyprims._core.specs import DeviceFacts
from cupyprims._rows.copies import copy_rows, plan_take
from cupyprims._rows.layout import Rows, rows_of
from cupyprims._rows.rank_rule import RankRule
from cupyprims._sort import tuning
from cupyprims._sort.problem import ARRAYS, KEYS, PAYLOADS, SORTED_KEYS, VALUES, Request
from cupyprims._sort.regimes import bucket_layout, buckets, counting, digits, merging, on_chip

_GIVEN: tuple[Pointer, ...] = tuple(map(Given, ARRAYS))
_RANK_SUM_BYTES = 128  # the static shared memory of cuda/sort/tile_runs.cuh


def plan_sort(
    device: DeviceFacts,
    fields: tuple[Any, ...],
    axis: int,
    shape: Shape,
    strides: tuple[Shape | None, ...] | None = None,
) -> Plan:
    """Takes the address of each of `ARRAYS`, which are aligned, or 0 for one that is absent.

    ``fields`` are a `Request`'s. ``strides`` has None for an array that is contiguous.
    """
    if 0 in shape:
        return Plan()
    request = Request(*fields)
    rows = rows_of(shape, axis, strides or (None,) * len(ARRAYS), request.sizes)
    overwrites_other_rows = request.overlaps and not request.in_place and rows.total > 1
    if not overwrites_other_rows and (launch := on_chip.launch(device, request, rows, _GIVEN)):
        return Plan((launch,))

    # The other ways need rows that follow one another without gaps, so other arrays are copied.
    sizes, scratch = request.sizes, Scratch()
    for leader in (KEYS, request.result):
        rows = rows.numbered_as_in(leader)
        packed = rows.packed(sizes)
        copied = {array for array in ARRAYS if rows.strides(array) != packed.strides(array)}
        if leader not in copied:
            break
    fits_on_chip = on_chip.launch(device, request, packed, _GIVEN)
    if request.rank_rule and not fits_on_chip:
        return Plan()
    if request.overlaps and (fits_on_chip or KEYS in copied):
        copied.add(SORTED_KEYS)
    pointers = _packed_pointers(request, rows.size, copied, scratch)

    launches = [
        copy_rows(_GIVEN[i], rows, pointers[i], packed, i, sizes[i])
        for i in (KEYS, VALUES)
        if i in copied
    ]
    if launch := on_chip.launch(device, request, packed, pointers):
        launches.append(launch)
    else:
        if (in_place := pointers[KEYS] is pointers[SORTED_KEYS]) or SORTED_KEYS in copied:
            request = request._replace(overlaps=in_place, in_place=in_place)
        launches += _strategies(device, request, packed, pointers, scratch)
    for i in (SORTED_KEYS, PAYLOADS):
        if i in copied:
            launches.append(copy_rows(pointers[i], packed, _GIVEN[i], rows, i, sizes[i]))
    return Plan(tuple(launches), scratch)


def plan_ranks(
    device: DeviceFacts, key: Format, rule: RankRule, axis: int, shape: Shape, strides: Shape | None
) -> Plan:
    """As `plan_sort`, with ranks as the payloads. Its notes say whether the rows fit on chip."""
    request = plain_sort(key, stable=True, returns_keys=False, index_size=8, rank_rule=rule)
    device = device._replace(shared_per_block=device.shared_per_block - _RANK_SUM_BYTES)
    plan = plan_sort(device, request, axis, shape, (strides, None, None, None))
    return plan._replace(notes=bool(plan.launches))


def _packed_pointers(
    request: Request, size: int, copied: set[int], scratch: Scratch
) -> list[Pointer]:
    """Where each array's packed rows are, in one copy at most of the keys and of the payloads."""
    pointers = list(_GIVEN)

    def new_copy(array: int) -> Pointer:
        return scratch.allot(size * request.sizes[array])

    for result in copied & {SORTED_KEYS, PAYLOADS}:
        pointers[result] = new_copy(result)
    if KEYS in copied:  # they are then sorted in place
        pointers[KEYS] = pointers[SORTED_KEYS] if request.returns_keys else new_copy(KEYS)
    if VALUES in copied:  # a result that is written last of all can hold them until then
        pointers[VALUES] = _GIVEN[PAYLOADS] if PAYLOADS in copied else new_copy(VALUES)
    return pointers


def _strategies(
    device: DeviceFacts, request: Request, rows: Rows, pointers: Sequence[Pointer], scratch: Scratch
) -> list[Launch]:
    """The host offers the strategies that suit long rows, and the device chooses by the keys."""
    length, first_cleared = rows.length, scratch.bytes
    if rows.total == 1 and request.is_bare and is_counted(request.key, length):
        return counting.launches(device, request, length, pointers, scratch)
    if layout := bucket_layout.layout_for(device, request, rows):
        state = scratch.allot(bucket_layout.STATE_BYTES)
        room = layout.table_bytes, rows.total * layout.tiles_in_row * layout.is_stable
        passes = digits.passes(device, request, rows, pointers, scratch, first_cleared, *room)
        by_buckets = buckets.launches(layout, passes, state)
    else:
        passes = digits.passes(device, request, rows, pointers, scratch, first_cleared)
        by_buckets = []
    copy = digits.presorted(device, request, length, passes) if rows.total == 1 else []
    return copy + by_buckets + passes.launches


def is_counted(key: Format, length: int) -> bool:
    """Whether one row of bare keys is sorted by counting, which is as fast as a copy."""
    least_length = tuning.LEAST_COUNTED_LENGTHS.get(key.size)
    return least_length is not None and bool(length >= least_length)


@functools.lru_cache(maxsize=256)
def plain_sort(key: Format, **changes: Any) -> Request:
    """A request to sort by all of the key's bits, as `sort` does at its defaults."""
    return Request(key, 0, 8 * key.size, stable=False)._replace(**changes)


def _sample_shapes() -> Iterator[tuple[Shape, int]]:
    """A shape and an axis for each capacity on chip, tile, width of a copy and bucket layout."""
    yield from (((1 << 10,), 0), ((1 << 26,), 0), ((1 << 10, 32), 1))
    yield from (((1 << 20, 1 << width_bits), 0) for width_bits in reversed(range(7)))
    for length in (base << shift for shift in range(16) for base in (2, 3)):
        yield from (((length,), 0), ((1 << 10, length), 1), ((length, 1 << 10), 0))
    yield from (((base << shift,), 0) for shift in range(19, 28) for base in range(4, 8))


def common_plans(device: DeviceFacts, dtype: DType) -> Iterator[Plan]:
    """The sorts without values, at their default arguments."""
    yield plan_take(device, 0, dtype.itemsize, 4, (2,), (dtype.itemsize,), (4,))
    if dtype == "u1":  # the same kernels serve every dtype
        yield merging.plan_merging(device, ((FORMATS[dtype], False),), 8, 1 << 14, (1, 0, 1))
    stable = plain_sort(FORMATS[dtype], stable=True)
    with_indices = stable._replace(index_size=8)
    argsort = with_indices._replace(returns_keys=False)
    plain, shapes = stable._replace(stable=False), list(_sample_shapes())
    # The import compiles only the first few plans, so those reach every kernel.
    firsts = (plain, 4), (stable, 2), (argsort, 2)
    for request, count in (*firsts, *((x, None) for x in (plain, stable, with_indices, argsort))):
        yield from (plan_sort(device, request, axis, shape) for shape, axis in shapes[:count])
