"""Plans a sort of segments, in which each goes to the regime that a row of its length would."""

from typing import Any

from cupyprims._core.dtypes import Format, unsigned
from cupyprims._core.layout import Axis
from cupyprims._core.plans import Given, Launch, Plan, Pointer, Scratch
from cupyprims._core.specs import DeviceFacts, registers_for
from cupyprims._rows.layout import Rows, count_size_for
from cupyprims._rows.segments import Segments, batches_for, striding_blocks, survey
from cupyprims._sort import tuning
from cupyprims._sort.problem import ARRAYS, Request
from cupyprims._sort.regimes import digits, on_chip

_GIVEN: tuple[Pointer, ...] = tuple(map(Given, ARRAYS))


def plan_sort(
    device: DeviceFacts, offset: Format, fields: tuple[Any, ...], size: int, total: int
) -> Plan:
    """Takes the address of each of `ARRAYS`, or 0. They are contiguous, aligned and separate."""
    request, segments, scratch = Request(*fields), Segments(offset, size, total), Scratch()
    tiling = on_chip.Tiling(device, request, Rows(Axis(size, request.sizes), ()), _GIVEN, across=())
    registers = registers_for(request.key.size + 2 * (not request.is_bare))
    batches = batches_for(registers, tuning.LONGEST_BATCHED[request.key.size >= 4])
    blocks = _block_shapes(tiling, batches.longest)
    lengths = (*batches.lengths, *blocks)
    tile = digits.segment_tile(device, request, size)
    surveyed = survey(segments, scratch, lengths, tile.size)

    launches = [surveyed.launch]
    # The passes come first, because they may use other segments' results as their buffer.
    if size > lengths[-1]:
        launches += digits.segment_passes(device, request, segments, surveyed, _GIVEN, scratch)
    for capacity, (threads, items) in reversed(blocks.items()):
        if size > (beyond := lengths[lengths.index(capacity) - 1]):
            listing = tiling._replace(listed=surveyed.listed(capacity))
            launches.append(_in_blocks(listing, segments, threads, items, beyond))

    shape, count = batches.tiling(device, segments, request.key.size, registers)
    listing = tiling._replace(listed=surveyed.listed(batches.longest, batches.most_items))
    launch = listing.launch(
        "short_segments", 1, shape["kThreads"], 0, **shape, Position=unsigned(count_size_for(size))
    )
    return Plan((*launches, launch._replace(blocks=count)), scratch, pauses=True)


def _block_shapes(tiling: on_chip.Tiling, beyond: int) -> dict[int, tuple[int, int]]:
    """The threads and the items of each block that fits the device, by its capacity."""
    most_items = tuning.BLOCK_ITEMS[on_chip.block_registers(tiling.request)]
    shapes = {}
    for capacity, items in tuning.SEGMENT_BLOCKS.items():
        shape = capacity // min(items, most_items), min(items, most_items)
        if capacity > beyond and on_chip.in_block(tiling, *shape, least_length=1):
            shapes[capacity] = shape
    return shapes


def _in_blocks(
    tiling: on_chip.Tiling, segments: Segments, threads: int, items: int, beyond: int
) -> Launch:
    launch = on_chip.in_block(tiling, threads, items, least_length=beyond)
    assert launch is not None
    per_sm, most = on_chip.resident_threads(tiling, items) // threads, segments.most_beyond(beyond)
    return launch._replace(
        blocks=striding_blocks(tiling.device, per_sm, launch.kernel.shared_bytes, most)
    )
