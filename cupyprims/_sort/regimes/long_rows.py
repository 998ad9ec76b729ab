"""Rows of any length, packed one after another: a histogram, then a pass for each digit."""

from typing import NamedTuple

from cupyprims._core.dtypes import unsigned
from cupyprims._core.layout import divisor_words
from cupyprims._core.specs import LANES, KernelSpec, Launch, ceil_div, parameters
from cupyprims._core.stages import SCRATCH, Pointer, Scratch, Step, Words
from cupyprims._sort.problem import KEYS, PAYLOADS, SORTED_KEYS, Request, Rows
from cupyprims._sort.regimes.common import DIGIT_BITS, DIGITS, RESERVED_SHARED_BYTES, Means
from cupyprims._sort.regimes.records import Record, record_of, route_parameters
from cupyprims._sort.tuning import TileShape, Tuning

_CONTROL_BYTES = 128  # covers `Control` in cuda/sort/job.cuh


class Memory(NamedTuple):
    """``Memory`` in cuda/sort/job.cuh."""

    keys: Pointer
    values: Pointer
    sorted_keys: Pointer
    payloads: Pointer
    even_keys: Pointer
    even_payloads: Pointer
    odd_keys: Pointer
    odd_payloads: Pointer
    control: Pointer
    histograms: Pointer
    tile_status: Pointer


class Passes(NamedTuple):
    """The launches, and what other strategies share with them."""

    memory: Memory
    job: Words
    steps: tuple[Step, ...]
    end_of_tables: int  # which are the first scratch memory that it allots, and must start as zeros


def passes(
    request: Request, rows: Rows, places: tuple[Pointer, ...], scratch: Scratch, means: Means
) -> Passes:
    device, tuning = means
    record = record_of(request, rows.length, tuning)
    offset_size = 4 if rows.size < tuning.narrow_offset_limit else 8
    tile = _tile_shape(rows, record, offset_size, means)
    tiles_in_row = ceil_div(rows.length, tile.size)
    tiles = rows.total * tiles_in_row
    onesweep = Launch(
        _onesweep_kernel(request, record, offset_size, tile, tuning),
        min(tiles, device.multiprocessors * tile.blocks_per_sm),
        tile.threads,
    )
    histogram = _histogram_launch(request, rows, offset_size, means)

    # A look-back window may read what lies before the status table, but not use it.
    table_row = DIGITS * offset_size
    control = scratch.allot(_CONTROL_BYTES + tuning.lookback_window * table_row)
    histograms = scratch.allot(rows.total * (record.key_size * table_row + 16))
    tile_status = scratch.allot(tiles * table_row)
    end_of_tables = scratch.bytes

    buffers = _buffers(request, record, rows.size, places, scratch)
    request = request._replace(overlaps=request.overlaps or buffers[0] == places[KEYS])
    job = (
        *(rows.length, tiles),
        *divisor_words(tiles_in_row),
        *divisor_words(histogram.blocks // rows.total),
        *(*request.key_words, request.begin_bit, request.overlaps),
    )
    sweeps = (
        Step(onesweep, (job, _pass(request, rows.total, n))) for n in range(_pass_count(request))
    )
    memory = Memory._make((*places, *buffers, control, histograms, tile_status))
    return Passes(memory, job, (Step(histogram, (job,)), *sweeps), end_of_tables)


def _staged_size(record: Record) -> int:
    return record.size + 2 * record.tracks_origins


def _shared_bytes(tile: TileShape, record: Record, offset_size: int) -> int:
    """``Shared`` in cuda/sort/onesweep.cu, which asserts that it fits."""
    counters = tile.threads // LANES * DIGITS * 4
    return counters + DIGITS * offset_size + 144 + tile.size * _staged_size(record)


def _long_tile(record: Record, tuning: Tuning) -> TileShape:
    if record.tracks_origins and record.key_size == record.size == 8:
        return tuning.long_wide_origin_tile
    return tuning.long_tiles[record.registers]


def _short_tile(record: Record, tuning: Tuning) -> TileShape:
    tile = tuning.short_tiles[record.registers]
    if record.tracks_origins and record.key_size == 8:
        return tile._replace(items=min(tile.items, tuning.most_wide_origin_items))
    return tile


def _suits_short_tiles(rows: Rows, record: Record, offset_size: int, tuning: Tuning) -> bool:
    if rows.size <= tuning.short_length:
        return True
    long, short = _long_tile(record, tuning).size, _short_tile(record, tuning).size
    fill = rows.length / (ceil_div(rows.length, long) * long)
    # More tiles take more scratch memory, of which the tables get a tenth.
    table_bytes = (record.key_size + ceil_div(rows.length, short)) * DIGITS * offset_size
    can_afford = 10 * table_bytes < rows.length * record.size
    return fill < tuning.least_long_tile_fill and can_afford


def _tile_shape(rows: Rows, record: Record, offset_size: int, means: Means) -> TileShape:
    """The tuned shape, cut down to what the device holds."""
    device, tuning = means
    if _suits_short_tiles(rows, record, offset_size, tuning):
        threads, items, blocks = _short_tile(record, tuning)
    else:
        threads, items, blocks = _long_tile(record, tuning)
    fixed = _shared_bytes(TileShape(threads, 0, 1), record, offset_size)
    item_bytes = threads * _staged_size(record)

    def items_that_fit(blocks: int) -> int:
        share = min(device.shared_per_sm, tuning.max_shared_per_sm) // blocks
        room = min(share - RESERVED_SHARED_BYTES, device.shared_per_block)
        return min(items, (room - fixed) // item_bytes)

    # Give up a quarter of the tile to keep several blocks resident, but no more.
    if blocks * threads > device.threads_per_sm or 4 * items_that_fit(blocks) < 3 * items:
        blocks = 1
    return TileShape(threads, items_that_fit(blocks), blocks)


def _onesweep_kernel(
    request: Request, record: Record, offset_size: int, tile: TileShape, tuning: Tuning
) -> KernelSpec:
    shared_bytes = _shared_bytes(tile, record, offset_size)
    return KernelSpec(
        "sort/onesweep.cu",
        route_parameters(request, record)
        + parameters(
            {"Offset": unsigned(offset_size)},
            kMergesTies=request.merges_ties,
            kTracksOrigins=record.tracks_origins,
            kThreads=tile.threads,
            kItems=tile.items,
            kBlocksPerSm=tile.blocks_per_sm,
            kLooksAhead=record.size <= tuning.most_prefetched_record,
            kWindow=tuning.lookback_window,
            kCommonShare=tuning.common_share,
            kRankBatch=tuning.rank_batch,
            kScatterBatch=tuning.scatter_batch,
            kSharedBytes=shared_bytes,
        ),
        shared_bytes,
    )


def _histogram_launch(request: Request, rows: Rows, offset_size: int, means: Means) -> Launch:
    device, tuning = means
    threads = tuning.histogram_threads
    per_sm = 1 if rows.total == 1 else tuning.histogram_blocks_per_sm
    per_sm = min(per_sm, device.threads_per_sm // threads)
    copy_bytes = request.key.size * DIGITS * 4
    room = min(device.shared_per_sm // per_sm, device.shared_per_block) - RESERVED_SHARED_BYTES
    copies = next(n for n in (32, 16, 8, 4, 2, 1) if n * copy_bytes <= room)
    kernel = KernelSpec(
        "sort/histogram.cu",
        parameters(
            {"Dtype": request.key.cuda, "Offset": unsigned(offset_size)},
            kMergesTies=request.merges_ties,
            kThreads=threads,
            kPacks=tuning.histogram_packs,
            kCopies=copies,
            kBlocksPerSm=per_sm,
        ),
        copies * copy_bytes,
    )
    to_fill_the_device = max(device.multiprocessors * per_sm // rows.total, 1)
    blocks_in_row = min(ceil_div(rows.length * request.key.size, threads * 16), to_fill_the_device)
    return Launch(kernel, rows.total * blocks_in_row, threads)


def _pass_count(request: Request) -> int:
    """How many passes the device may choose to run; see ``choose_passes`` in route.cuh."""
    count = max(1, ceil_div(request.end_bit - request.begin_bit, DIGIT_BITS))
    return count + count % 2 if request.overlaps else count


def _pass(request: Request, rows: int, number: int) -> Words:
    """``Pass`` in cuda/sort/job.cuh."""
    low = min(request.end_bit, request.begin_bit + number * DIGIT_BITS)
    high = min(request.end_bit, low + DIGIT_BITS)
    upper_mask, lower_mask = divmod((1 << high) - (1 << request.begin_bit), 1 << 64)
    digit = low if high > low else 0, (1 << high - low) - 1
    row_order = (0, 1) if number % 2 else (rows - 1, -1)
    return lower_mask, upper_mask, number, *digit, *row_order


def _buffers(
    request: Request, record: Record, size: int, places: tuple[Pointer, ...], scratch: Scratch
) -> tuple[Pointer, ...]:
    """The key and payload columns of the even buffer, then of the odd one."""
    count = _pass_count(request)
    widths = (record.key_size, record.payload_size)
    result_size = request.sizes[PAYLOADS]

    # The last pass reads the odd buffer, so the even one can live in outputs that are wide enough,
    # or in a copy of the keys.
    lenders: list[Pointer | None] = [None, None]
    if widths == (4, 4):  # interleaved in one column; see cuda/sort/records.cuh
        widths, lenders[0] = (8, 0), places[PAYLOADS] if result_size >= 8 else None
    else:
        if request.returns_keys:
            lenders[0] = places[SORTED_KEYS]
        elif places[KEYS].base == SCRATCH and count > 2:
            lenders[0] = places[KEYS]
        if result_size >= record.payload_size:
            lenders[1] = places[PAYLOADS]

    even = [
        lender or scratch.allot(size * width if count > 2 else 0)
        for width, lender in zip(widths, lenders, strict=True)
    ]
    return (*even, *(scratch.allot(size * width if count > 1 else 0) for width in widths))
