"""Plans a sort of segments. Each goes to the regime that a row of its length would."""

from typing import Any

from cupyprims._core.dtypes import Format, unsigned
from cupyprims._core.layout import Axis
from cupyprims._core.plans import Given, Launch, Plan, Pointer
from cupyprims._core.specs import DeviceFacts, registers_for
from cupyprims._rows.layout import Rows, count_size_for
from cupyprims._rows.segments import Batches, Lists, Segments, first_plan, striding_blocks
from cupyprims._sort import tuning
from cupyprims._sort.problem import ARRAYS, Request
from cupyprims._sort.regimes import digits, on_chip

_GIVEN: tuple[Pointer, ...] = tuple(map(Given, ARRAYS))


def plan_sort(
    device: DeviceFacts,
    offset: Format,
    fields: tuple[Any, ...],
    number: int | None,
    size: int,
    total: int,
) -> Plan:
    """Plans the list of that number, or else the `first_plan`.

    Takes the address of each of `ARRAYS`, or 0. They are contiguous, aligned and separate.
    """
    request, segments = Request(*fields), Segments(offset, size, total)
    tiling = on_chip.Tiling(device, request, Rows(Axis(size, request.sizes), ()), _GIVEN, across=())
    registers = registers_for(request.key.size + 2 * (not request.is_bare))
    batches = Batches(registers, tuning.LONGEST_BATCHED[request.key.size])
    blocks = _block_shapes(tiling, batches.lengths[-1])
    lists = Lists(batches.lengths, tuple(blocks), digits.segment_tile(device, request, size).size)

    if number == 0:
        return digits.plan_segments(device, request, segments, lists.beyond[0], _GIVEN)
    if number is not None:
        threads, items = blocks[lists.capacities[-number]]
        tiling, beyond = tiling._replace(listed=segments.listed(number)), lists.beyond[number]
        return Plan((_in_blocks(tiling, segments, threads, items, beyond),))

    tiling = tiling._replace(listed=segments.listed(*lists.of_batches))
    shape, count = batches.tiling(device, segments, request.key.size)
    position = unsigned(count_size_for(size))
    launch = tiling.launch("short_segments", 1, shape["kThreads"], 0, **shape, Position=position)
    return first_plan(segments, lists, launch._replace(blocks=count))


def _block_shapes(tiling: on_chip.Tiling, beyond: int) -> dict[int, tuple[int, int]]:
    """The threads and the items of each block that fits the device, by its capacity."""
    most_items = tuning.BLOCK_ITEMS[on_chip.block_registers(tiling.request)]
    shapes = {}
    for capacity, items in tuning.SEGMENT_BLOCKS.items():
        while items > most_items:
            items //= 2
        shape = capacity // items, items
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
