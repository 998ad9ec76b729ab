"""Packed rows of any length: a histogram, then a pass for each digit."""

import operator
from collections.abc import Sequence
from typing import NamedTuple

from cupyprims._core.dtypes import unsigned
from cupyprims._core.layout import divisor
from cupyprims._core.plans import InScratch, Launch, Plan, Pointer, Scratch, Struct, as_signed
from cupyprims._core.specs import (
    LANES,
    RESERVED_SHARED_BYTES,
    DeviceFacts,
    KernelSpec,
    ceil_div,
    kernel,
)
from cupyprims._core.tracing import greater, lesser
from cupyprims._rows.layout import Rows
from cupyprims._rows.segments import SURVEY, Segments
from cupyprims._sort import tuning
from cupyprims._sort.problem import KEYS, PAYLOADS, SORTED_KEYS, VALUES, Record, Request, record_of
from cupyprims._sort.tuning import TileShape

_DIGIT_BITS = 8
_DIGITS = 1 << _DIGIT_BITS
_CONTROL_BYTES = 256  # covers `Control` in cuda/sort/job.cuh


class Passes(NamedTuple):
    """The launches, and the arguments and tables that the other strategies share with them."""

    launches: list[Launch]
    memory: Struct
    job: Struct
    offset_size: int
    histogram_bytes: int
    status_bytes: int


def passes(
    device: DeviceFacts,
    request: Request,
    rows: Rows,
    pointers: Sequence[Pointer],
    scratch: Scratch,
    first_cleared: int,
    least_histogram_bytes: int = 0,
    least_tiles: int = 0,
) -> Passes:
    """One memset clears their tables, and all else that was allotted from ``first_cleared`` on.

    The last two arguments make room in the tables for another strategy.
    """
    record, offset_size = record_of(request, rows.length), _offset_size(rows.size)
    tile = _tile_shape(device, _tuned_tile(rows, record, offset_size), record, offset_size)
    tiles = rows.total * ceil_div(rows.length, tile.size)
    work = _Work(rows.total, rows.length, rows.size, tile, tiles)
    room = least_histogram_bytes, least_tiles
    return _passes(device, request, work, pointers, scratch, first_cleared, *room)


def segment_tile(device: DeviceFacts, request: Request, size: int) -> TileShape:
    """A short one, because the host cannot tell whether the segments would fill a long one."""
    record = record_of(request, size)
    return _tile_shape(device, _short_tile(record), record, _offset_size(size))


def plan_segments(
    device: DeviceFacts,
    request: Request,
    segments: Segments,
    beyond: int,
    pointers: Sequence[Pointer],
) -> Plan:
    """Sorts the segments beyond that length, which the survey has cut into `segment_tile`s."""
    size, scratch = segments.size, Scratch()
    tile = segment_tile(device, request, size)
    tiles = segments.most_parts(beyond, tile.size)
    work = _Work(segments.most_beyond(beyond), size, size, tile, tiles, SURVEY)
    return Plan(tuple(_passes(device, request, work, pointers, scratch, 0).launches), scratch)


class _Work(NamedTuple):
    """With a survey the rows are segments, and the numbers are upper bounds."""

    total: int
    length: int
    size: int
    tile: TileShape
    tiles: int
    survey: Pointer | None = None


def _offset_size(size: int) -> int:
    return 4 if size < tuning.NARROW_OFFSET_LIMIT else 8


def _passes(
    device: DeviceFacts,
    request: Request,
    rows: _Work,
    pointers: Sequence[Pointer],
    scratch: Scratch,
    first_cleared: int,
    least_histogram_bytes: int = 0,
    least_tiles: int = 0,
) -> Passes:
    record, offset_size = record_of(request, rows.length), _offset_size(rows.size)
    tile, tiles, takes_segments = rows.tile, rows.tiles, rows.survey is not None

    # A look-back window may read what lies before the status table, but not use it.
    table_row = _DIGITS * offset_size
    padding = max(tuning.SHORT_LOOKBACK_WINDOW - record.key_size, 0) * table_row
    control = scratch.allot(_CONTROL_BYTES + padding)
    histogram_bytes = rows.total * (record.key_size * table_row + 16)
    histograms = scratch.allot(greater(histogram_bytes, least_histogram_bytes))
    tile_status = scratch.allot(status_bytes := greater(tiles, least_tiles) * table_row)
    scratch.clear_from(first_cleared)

    even, odd = _buffers(request, record, rows.size, pointers, scratch, takes_segments)
    request = request._replace(overlaps=request.overlaps or even["keys"] is pointers[KEYS])
    memory = dict(
        input=dict(keys=pointers[KEYS], payloads=pointers[VALUES]),
        output=dict(keys=pointers[SORTED_KEYS], payloads=pointers[PAYLOADS]),
        even_buffer=even,
        odd_buffer=odd,
        control=control,
        histograms=histograms,
        tile_status=tile_status,
        survey=rows.survey or 0,
    )
    histogram, blocks_in_row, counting_blocks = _histogram(device, request, rows, offset_size)
    job = dict(
        length=rows.length,
        tiles=tiles,
        tiles_in_row=divisor(ceil_div(rows.length, tile.size)),
        histogram_blocks_in_row=divisor(blocks_in_row),
        flip=request.key.signless(request.descending)[1],
        range_mask=request.range_mask,
        begin_bit=request.begin_bit,
        overlaps=request.overlaps,
    )
    onesweep = _onesweep(request, record, offset_size, tile, takes_segments)
    blocks = lesser(tiles, device.multiprocessors * tile.blocks_per_sm)
    listed = [_pass(request, rows.total, number) for number in range(_most_passes(request))]
    launches = [
        Launch(histogram, counting_blocks, tuning.HISTOGRAM_THREADS, (memory, job)),
        Launch(onesweep, blocks, tile.threads, (memory, job, dict(passes=listed))),
    ]
    return Passes(launches, memory, job, offset_size, histogram_bytes, status_bytes)


def presorted(device: DeviceFacts, request: Request, length: int, passes: Passes) -> list[Launch]:
    """Offers to copy one row that is in order already, unless that could spoil the input."""
    if length < tuning.LEAST_PRESORTED_LENGTH or (request.overlaps and not request.in_place):
        return []
    record, threads = record_of(request, length), tuning.PRESORTED_THREADS
    items = max(tuning.PRESORTED_REGISTERS // record.registers, 1)
    spec = kernel("sort/presorted.cu", **record.parameters(request), kThreads=threads, kItems=items)
    resident_blocks = device.multiprocessors * (device.threads_per_sm // threads)
    blocks = lesser(ceil_div(length, threads * items), resident_blocks)
    return [Launch(spec, blocks, threads, (passes.memory, passes.job))]


def _shared_bytes(threads: int, items: int, record: Record, offset_size: int) -> int:
    """The size of ``Shared`` in cuda/sort/onesweep.cu, which asserts that it fits."""
    staged = threads * items * (record.size + 2 * record.tracks_origins)
    return threads // LANES * _DIGITS * 4 + _DIGITS * offset_size + 160 + staged


def _short_tile(record: Record) -> TileShape:
    short = tuning.SHORT_TILES[record.registers]
    if record.tracks_origins and record.key_size == 8:
        return short._replace(items=min(short.items, tuning.MOST_WIDE_ORIGIN_ITEMS))
    return short


def _tuned_tile(rows: Rows, record: Record, offset_size: int) -> TileShape:
    long, short = tuning.LONG_TILES[record.registers], _short_tile(record)
    if record.tracks_origins and record.key_size == 8 and not record.payload_size:
        long = tuning.LONG_WIDE_ORIGIN_TILE
    if record.tracks_origins:
        long = long._replace(items=min(long.items, tuning.MOST_ORIGIN_ITEMS))
    if record.key_size >= 4 and rows.size <= tuning.TINY_LENGTH:
        return short._replace(items=min(short.items, tuning.TINY_ITEMS))
    if rows.size <= (tuning.SHORT_LENGTH if record.registers <= 2 else tuning.SHORT_WIDE_LENGTH):
        return short
    fill = rows.length / (ceil_div(rows.length, long.size) * long.size)
    # More tiles take more scratch memory, of which the tables get a tenth.
    table_bytes = (record.key_size + ceil_div(rows.length, short.size)) * _DIGITS * offset_size
    can_afford = 10 * table_bytes < rows.length * record.size
    return short if (fill < tuning.LEAST_LONG_TILE_FILL) & can_afford else long


def _tile_shape(
    device: DeviceFacts, tuned: TileShape, record: Record, offset_size: int
) -> TileShape:
    """The tuned shape, cut down to what the device holds."""
    threads, items, blocks = tuned
    empty, with_one = (_shared_bytes(threads, n, record, offset_size) for n in (0, 1))

    def items_that_fit(blocks: int) -> int:
        share = min(device.shared_per_sm, tuning.MAX_SHARED_PER_SM) // blocks
        room = min(share - RESERVED_SHARED_BYTES, device.shared_per_block)
        return min(items, (room - empty) // (with_one - empty))

    # Give up a quarter of the tile to keep several blocks resident, but no more.
    if blocks * threads > device.threads_per_sm or 4 * items_that_fit(blocks) < 3 * items:
        blocks = 1
    return TileShape(threads, items_that_fit(blocks), blocks)


def _onesweep(
    request: Request, record: Record, offset_size: int, tile: TileShape, takes_segments: bool
) -> KernelSpec:
    shared_bytes = _shared_bytes(tile.threads, tile.items, record, offset_size)
    is_short = tile.blocks_per_sm > 1 and record.registers <= 2
    return kernel(
        "sort/onesweep.cu",
        shared_bytes,
        **record.parameters(request),
        Offset=unsigned(offset_size),
        kMergesTies=request.merges_ties,
        kTracksOrigins=record.tracks_origins,
        kThreads=tile.threads,
        kItems=tile.items,
        kBlocksPerSm=tile.blocks_per_sm,
        kLooksAhead=record.size <= tuning.MOST_PREFETCHED_RECORD,
        kWindow=tuning.SHORT_LOOKBACK_WINDOW if is_short else tuning.LOOKBACK_WINDOW,
        kCommonShare=tuning.COMMON_SHARE,
        kRankBatch=tuning.RANK_BATCH,
        kScatterBatch=tuning.SCATTER_BATCH,
        kSharedBytes=shared_bytes,
        kPasses=_most_passes(request),
        kTakesSegments=takes_segments,
    )


def _histogram(
    device: DeviceFacts, request: Request, rows: _Work, offset_size: int
) -> tuple[KernelSpec, int, int]:
    """Returns the kernel, and how many blocks it has for each row and in all."""
    threads, copy_bytes = tuning.HISTOGRAM_THREADS, request.key.size * _DIGITS * 4
    takes_segments = rows.survey is not None
    is_one_long_row = not takes_segments and rows.total == 1 and rows.size > tuning.SHORT_LENGTH
    per_sm = 1 if is_one_long_row else tuning.HISTOGRAM_BLOCKS_PER_SM
    per_sm = min(per_sm, device.threads_per_sm // threads)
    room = min(device.shared_per_sm // per_sm, device.shared_per_block) - RESERVED_SHARED_BYTES
    copies = next(n for n in (32, 16, 8, 4, 2, 1) if n * copy_bytes <= room)
    copies = min(copies, tuning.SEGMENT_HISTOGRAM_COPIES) if takes_segments else copies
    types = dict(Dtype=request.key.signless(False)[0], Offset=unsigned(offset_size))
    shape = dict(
        kThreads=threads, kPacks=tuning.HISTOGRAM_PACKS, kCopies=copies, kBlocksPerSm=per_sm
    )
    spec = kernel(
        "sort/histogram.cu",
        copies * copy_bytes,
        **types,
        **shape,
        kMergesTies=request.merges_ties,
        kTakesSegments=takes_segments,
    )
    if takes_segments:
        return spec, 1, lesser(rows.tiles, device.multiprocessors * per_sm)
    to_fill_the_device = greater(device.multiprocessors * per_sm // rows.total, 1)
    in_row = lesser(ceil_div(rows.length * request.key.size, threads * 16), to_fill_the_device)
    return spec, in_row, rows.total * in_row


def _most_passes(request: Request) -> int:
    """The greatest `_pass_count` for keys of this size, so that bit ranges share one kernel."""
    return max(request.key.size, 2)


def _pass_count(request: Request) -> int:
    """How many passes the device may choose to run; see ``choose_passes`` in record_io.cuh."""
    count = max(1, ceil_div(request.end_bit - request.begin_bit, _DIGIT_BITS))
    return count + count % 2 if request.overlaps else count


def _pass(request: Request, rows: int, number: int) -> Struct:
    low = min(request.end_bit, request.begin_bit + number * _DIGIT_BITS)
    high = min(request.end_bit, low + _DIGIT_BITS)
    upper_mask, lower_mask = divmod((1 << high) - (1 << request.begin_bit), 1 << 64)
    return dict(
        sorted_mask=(as_signed(lower_mask), as_signed(upper_mask)),
        number=number,
        shift=low if high > low else 0,
        digit_mask=(1 << high - low) - 1,
        first_row=0 if number % 2 else rows - 1,
        row_step=1 if number % 2 else -1,
    )


def _buffers(
    request: Request,
    record: Record,
    size: int,
    pointers: Sequence[Pointer],
    scratch: Scratch,
    takes_segments: bool,
) -> tuple[Struct, Struct]:
    """Returns the even buffer and the odd one."""
    count, result_size = _pass_count(request), request.sizes[PAYLOADS]
    widths = dict(keys=record.key_size, payloads=record.payload_size)

    # The last pass reads the odd buffer, so the even one can live in outputs that are wide enough,
    # or in a copy of the keys.
    lent: Struct = {}
    # A buffer narrower than the results would overwrite those of the shorter segments.
    holds = operator.eq if takes_segments else operator.ge
    if record.is_interleaved:
        widths = dict(keys=8, payloads=0)
        if holds(result_size, 8):
            lent["keys"] = pointers[PAYLOADS]
    else:
        if request.returns_keys:
            lent["keys"] = pointers[SORTED_KEYS]
        elif isinstance(pointers[KEYS], InScratch) and count > 2:
            lent["keys"] = pointers[KEYS]
        if holds(result_size, record.payload_size):
            lent["payloads"] = pointers[PAYLOADS]

    def column(name: str, is_used: bool) -> Pointer | int:
        return scratch.allot(size * widths[name]) if is_used and widths[name] else 0

    even = {name: lent.get(name) or column(name, count > 2) for name in widths}
    return even, {name: column(name, count > 1) for name in widths}
