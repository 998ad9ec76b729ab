"""Turns a sort into launches and a layout of scratch memory."""

from collections.abc import Iterator
from typing import NamedTuple

from cupyprims._core.dtypes import FORMATS, DType, Format, unsigned
from cupyprims._core.specs import DeviceFacts, KernelSpec, Launch, ceil_div, parameters
from cupyprims._sort import tuning as tuned
from cupyprims._sort.tuning import TileShape, Tuning

# These mirror cuda/sort/job.cuh.
DIGIT_BITS = 8
DIGITS = 1 << DIGIT_BITS
_CONTROL_BYTES = 8 * DIGITS * 8 + 256

_ALIGNMENT = 256
_RESERVED_SHARED_BYTES = 1024  # what the driver keeps for each block


class Request(NamedTuple):
    """What to sort, and what to return."""

    key: Format
    length: int
    begin_bit: int
    end_bit: int
    stable: bool = True
    returns_keys: bool = True
    index_size: int = 0  # of the returned indices, if any
    value_size: int = 0  # of the values that follow the keys, if any
    overlaps: bool = False  # whether the output overlaps the input


class Pass(NamedTuple):
    """``Pass`` in cuda/sort/job.cuh."""

    sorted_mask: int
    number: int
    shift: int
    digit_mask: int


class Plan(NamedTuple):
    histogram: Launch
    onesweep: Launch
    passes: tuple[Pass, ...]
    range_mask: int
    scratch_bytes: int
    cleared_bytes: int  # the start of the scratch: the control block, then the status table
    status_offset: int
    # The key and payload columns of the even buffer, then of the odd one. Each is an offset into
    # the scratch, or a negative index into the outputs (keys, payloads) to borrow one of those.
    columns: tuple[int, ...]


_BORROW_KEYS, _BORROW_PAYLOADS = -2, -1


class _Record(NamedTuple):
    """What moves through the passes."""

    cargo: str
    key_size: int
    payload_size: int
    merges_ties: bool
    tracks_origins: bool

    @property
    def registers(self) -> int:
        return ceil_div(self.key_size, 4) + ceil_div(self.payload_size, 4)

    @property
    def staged_size(self) -> int:
        return self.key_size + self.payload_size + 2 * self.tracks_origins


def plan_sort(request: Request, device: DeviceFacts, tuning: Tuning) -> Plan:
    record = _record(request, tuning)
    offset_size = 4 if request.length < tuning.narrow_offset_limit else 8
    tile = _tile_shape(request.length, record, offset_size, device, tuning)
    tiles = ceil_div(request.length, tile.threads * tile.items)
    onesweep = Launch(
        _onesweep_kernel(request, record, offset_size, tile, tuning),
        min(tiles, device.multiprocessors * tile.blocks_per_sm),
        tile.threads,
    )
    passes = _passes(request)
    status_offset = _CONTROL_BYTES + tuning.lookback_window * DIGITS * offset_size
    cleared_bytes = status_offset + tiles * DIGITS * offset_size
    columns, scratch_bytes = _place_buffers(request, record, len(passes), start=cleared_bytes)
    return Plan(
        histogram=_histogram_launch(request, record, device, tuning),
        onesweep=onesweep,
        passes=passes,
        range_mask=_bits(request.begin_bit, request.end_bit),
        scratch_bytes=scratch_bytes,
        cleared_bytes=cleared_bytes,
        status_offset=status_offset,
        columns=columns,
    )


def _record(request: Request, tuning: Tuning) -> _Record:
    key = request.key
    index_size = 4 if request.length < tuning.narrow_index_limit else 8
    merges_ties = key.is_float and request.stable
    if request.index_size:
        return _Record("kIndex", key.size, index_size, merges_ties, tracks_origins=False)
    if request.value_size in (1, 2, 4, 8):
        return _Record("kValue", key.size, request.value_size, merges_ties, tracks_origins=True)
    if request.value_size:
        return _Record("kIndexOfValue", key.size, index_size, merges_ties, tracks_origins=False)
    ties_can_differ = merges_ties or request.end_bit - request.begin_bit < 8 * key.size
    return _Record("kNothing", key.size, 0, merges_ties, tracks_origins=ties_can_differ)


def _shared_bytes(tile: TileShape, record: _Record, offset_size: int) -> int:
    """``Shared`` in cuda/sort/onesweep.cu, which asserts that it fits."""
    counters = tile.threads // 32 * DIGITS * 4
    return counters + 2 * DIGITS * offset_size + 64 + tile.threads * tile.items * record.staged_size


def _tile_shape(
    length: int, record: _Record, offset_size: int, device: DeviceFacts, tuning: Tuning
) -> TileShape:
    """The tuned shape, cut down to what the device holds."""
    shapes = tuning.short_tiles if length <= tuning.short_length else tuning.long_tiles
    threads, items, blocks = shapes[record.registers]
    fixed = _shared_bytes(TileShape(threads, 0, 1), record, offset_size)
    item_bytes = threads * record.staged_size

    def items_that_fit(blocks: int) -> int:
        share = min(device.shared_per_sm, tuning.max_shared_per_sm) // blocks
        room = min(share - _RESERVED_SHARED_BYTES, device.shared_per_block)
        return min(items, (room - fixed) // item_bytes)

    # Give up a quarter of the tile to keep several blocks resident, but no more.
    if blocks * threads > device.threads_per_sm or 4 * items_that_fit(blocks) < 3 * items:
        blocks = 1
    return TileShape(threads, items_that_fit(blocks), blocks)


def _onesweep_kernel(
    request: Request, record: _Record, offset_size: int, tile: TileShape, tuning: Tuning
) -> KernelSpec:
    payload = unsigned(record.payload_size) if record.payload_size else "NoPayload"
    result = payload
    if record.cargo == "kIndex":
        result = unsigned(request.index_size)
    elif record.cargo == "kIndexOfValue":
        result = f"Opaque<{request.value_size}>"
    shared_bytes = _shared_bytes(tile, record, offset_size)
    types = {
        "Dtype": request.key.cuda,
        "Payload": payload,
        "Result": result,
        "Offset": unsigned(offset_size),
    }
    return KernelSpec(
        "sort/onesweep.cu",
        parameters(
            types,
            kCargo=f"Cargo::{record.cargo}",
            kWritesKeys=request.returns_keys,
            kMergesTies=record.merges_ties,
            kTracksOrigins=record.tracks_origins,
            kThreads=tile.threads,
            kItems=tile.items,
            kBlocksPerSm=tile.blocks_per_sm,
            kWindow=tuning.lookback_window,
            kCommonShare=tuning.common_share,
            kRankBatch=tuning.rank_batch,
            kScatterBatch=tuning.scatter_batch,
            kSharedBytes=shared_bytes,
        ),
        shared_bytes,
    )


def _histogram_launch(
    request: Request, record: _Record, device: DeviceFacts, tuning: Tuning
) -> Launch:
    copy_bytes = record.key_size * DIGITS * 4
    room = device.shared_per_block - _RESERVED_SHARED_BYTES
    copies = next(n for n in (32, 16, 8, 4, 2, 1) if n * copy_bytes <= room)
    threads = tuning.histogram_threads
    kernel = KernelSpec(
        "sort/histogram.cu",
        parameters(
            {"Dtype": request.key.cuda},
            kMergesTies=record.merges_ties,
            kThreads=threads,
            kPacks=tuning.histogram_packs,
            kCopies=copies,
        ),
        copies * copy_bytes,
    )
    blocks = ceil_div(request.length * record.key_size, threads * 16)
    return Launch(kernel, min(blocks, device.multiprocessors), threads)


def _bits(begin: int, end: int) -> int:
    return (1 << end) - (1 << begin)


def _passes(request: Request) -> tuple[Pass, ...]:
    """Every pass that the device may choose to run; see ``choose_passes`` in histogram.cu."""
    begin, end = request.begin_bit, request.end_bit
    count = max(1, ceil_div(end - begin, DIGIT_BITS))
    if request.overlaps:
        count += count % 2
    passes = []
    for number in range(count):
        low = min(end, begin + number * DIGIT_BITS)
        high = min(end, low + DIGIT_BITS)
        shift = low if high > low else 0
        passes.append(Pass(_bits(begin, high), number, shift, _bits(0, high - low)))
    return tuple(passes)


def _place_buffers(
    request: Request, record: _Record, pass_count: int, start: int
) -> tuple[tuple[int, ...], int]:
    """The buffers' columns, and where the scratch ends."""
    end = start

    def allot(size: int) -> int:
        nonlocal end
        offset = end
        end += ceil_div(request.length * size, _ALIGNMENT) * _ALIGNMENT
        return offset

    sizes = (record.key_size, record.payload_size)
    result_size = request.index_size or request.value_size
    lenders = [_BORROW_KEYS if request.returns_keys else None, _BORROW_PAYLOADS]
    if sizes == (4, 4):  # interleaved in one column; see cuda/sort/records.cuh
        sizes, lenders = (8, 0), [_BORROW_PAYLOADS if result_size >= 8 else None, None]
    elif result_size < record.payload_size:
        lenders[1] = None

    # The last pass reads the odd buffer, so the even one can live in outputs that are wide enough.
    even = [
        lender or allot(size if pass_count > 2 else 0)
        for size, lender in zip(sizes, lenders, strict=True)
    ]
    odd = [allot(size if pass_count > 1 else 0) for size in sizes]
    return (*even, *odd), end


def kernels(dtype: DType, device: DeviceFacts) -> Iterator[KernelSpec]:
    """The kernels of the sorts of one dtype at their default arguments, the default two first."""
    key, tuning = FORMATS[dtype], tuned.TUNING
    if key.is_complex:
        return
    for length in (tuning.short_length + 1, 1):
        stable = Request(key, length, 0, 8 * key.size)
        for request in (
            stable._replace(stable=False),
            stable,
            stable._replace(index_size=8, returns_keys=False),
            stable._replace(index_size=8),
        ):
            plan = plan_sort(request, device, tuning)
            yield plan.histogram.kernel
            yield plan.onesweep.kernel
