"""Rows that fit on chip: in a sorting network, or in a block's radix sort."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from cupyprims._core.dtypes import unsigned
from cupyprims._core.plans import Launch, Pointer, Struct
from cupyprims._core.specs import LANES, SECTOR_BYTES, DeviceFacts, ceil_div, kernel, registers_for
from cupyprims._core.tracing import fixed
from cupyprims._rows import on_chip
from cupyprims._rows.layout import Rows, piece_size, walk
from cupyprims._rows.rank_rule import RankRule
from cupyprims._rows.segments import NOT_LISTED
from cupyprims._sort import tuning
from cupyprims._sort.problem import KEYS, PAYLOADS, SORTED_KEYS, VALUES, Request


def launch(
    device: DeviceFacts, request: Request, rows: Rows, pointers: Sequence[Pointer]
) -> Launch | None:
    """Returns None if the rows are too long."""
    are_few, tiles = on_chip.are_few(rows, device), tuning.FEW_ROWS_TILES
    if are_few:  # they stay in the cache, so a block can walk along each, whatever its stride
        tiling = _tiling_of(device, request, rows, pointers, lambda _: False)
        number = fixed(sum(rows.length > threads * items for threads, items in tiles))
        if number < len(tiles) and (found := in_block(tiling, *tiles[number], least_length=1)):
            return found

    most_items, longest = tuning.NETWORKS[request.key.size, request.is_bare]
    if rows.length <= longest:
        repays = functools.partial(on_chip.repays_a_walk_across, length=rows.length)
        return _in_network(_tiling_of(device, request, rows, pointers, repays), most_items)

    most_items = tuning.BLOCK_ITEMS[block_registers(request)]
    if rows.length > most_items * tuning.MOST_BLOCK_THREADS:
        return None
    capacity = on_chip.capacity_for(ceil_div(rows.length, LANES))  # for each lane
    warps = on_chip.threads_for(capacity, most_items)
    threads, items = warps * LANES, ceil_div(capacity, warps)
    is_many = rows.total > device.multiprocessors
    tiling = _tiling_of(device, request, rows, pointers, lambda _: is_many)
    if found := in_block(tiling, threads, items, threads * items // 2 if warps > 1 else 1):
        return found
    fill_the_device = rows.total * tuning.MOST_SMS_PER_CROWDED_ROW >= device.multiprocessors
    if request.key.size <= 4 and request.sizes[PAYLOADS] and fill_the_device:
        for threads, items in tuning.CROWDED_BLOCKS:
            if rows.length <= threads * items:
                return in_block(tiling, threads, items, least_length=1, may_spill=True)
    return None


class Tiling(NamedTuple):
    """A sort, and which of its arrays a block walks across the rows; see cuda/sort/on_chip.cuh."""

    device: DeviceFacts
    request: Request
    rows: Rows
    pointers: Sequence[Pointer]
    across: tuple[int, ...]
    listed: Struct = NOT_LISTED

    @property
    def piece_size(self) -> int:
        return piece_size(self.request.value_size, most=8)

    @property
    def slot_bytes(self) -> int:
        """What ``Staging`` takes for each element."""
        rank_tables = 4 if self.request.rank_rule else 0
        return max(self.request.key.size, self.piece_size, rank_tables) + 2 * (
            not self.request.is_bare
        )

    @property
    def walks_along(self) -> bool:
        """Whether any of the arrays is walked along the rows."""
        return len(self.across) < 2 + bool(self.request.value_size)

    @property
    def rows_in_a_sector(self) -> int:
        """How many rows share a sector of the results, or of the input if only that lies across."""
        written = (SORTED_KEYS, PAYLOADS) if self.request.result in self.across else ()
        sizes = filter(None, (self.request.sizes[array] for array in written or self.across))
        pieces = (piece_size(size, SECTOR_BYTES) for size in sizes)
        return SECTOR_BYTES // min(pieces, default=SECTOR_BYTES)

    def _walk(self, *arrays: int) -> str:
        """The arrays have one layout. An absent one has zero for its strides and for its size."""
        key_size, _, sorted_size, payload_size = self.request.sizes
        units = key_size, self.piece_size, sorted_size, self.piece_size or payload_size
        is_contiguous = all(self.rows.along.strides[array] == units[array] for array in arrays)
        return walk(arrays[0] in self.across, is_contiguous)

    def launch(
        self, name: str, tile_rows: int, threads: int, shared: int, **shape: int | str
    ) -> Launch:
        request, (parameters, rows) = self.request, self.rows.for_kernel()
        dtype, order = request.key.order(request.descending, has_time=name == "block_rows")
        spec = kernel(
            f"sort/{name}.cu",
            shared,
            **parameters,
            Dtype=dtype,
            Index=unsigned(request.index_size or 8),
            Piece=unsigned(self.piece_size) if request.value_size else "void",
            kKeyWalk=self._walk(KEYS),
            kValueWalk=self._walk(VALUES),
            kResultWalk=self._walk(request.result, PAYLOADS),
            kTracksOrigins=not request.is_bare,
            kWritesRanks=request.rank_rule is not None,
            kTakesSegments=self.listed is not NOT_LISTED,
            kSharedBytes=shared,
            **shape,
        )
        job = dict(
            rows=rows,
            order=order,
            range_mask=request.range_mask,
            begin_bit=request.begin_bit,
            end_bit=request.end_bit,
            pieces=request.value_size and request.value_size // self.piece_size,
            listed=self.listed,
            rank_rule=(request.rank_rule or RankRule()).struct,
        )
        blocks = ceil_div(self.rows.total, tile_rows)
        return Launch(spec, blocks, threads, (dict(arrays=self.pointers), job))


def _tiling_of(
    device: DeviceFacts,
    request: Request,
    rows: Rows,
    pointers: Sequence[Pointer],
    repays_a_walk: Callable[[int], bool],
) -> Tiling:
    """Walks an array across if it lies so, and if ``repays_a_walk(bytes between positions)``."""

    def across(rows: Rows) -> tuple[int, ...]:
        return tuple(
            array
            for array in (KEYS, VALUES, request.result)
            if rows.lie_across(array) and repays_a_walk(abs(rows.along.strides[array]))
        )

    # Scattered writes cost more than scattered reads, so the results choose first.
    rows = rows.numbered_as_in(request.result)
    if request.result not in across(rows):
        rows = rows.numbered_as_in(KEYS)
    return Tiling(device, request, rows, pointers, across(rows))


def _in_network(tiling: Tiling, most_items: int) -> Launch:
    device, request, rows, *_ = tiling
    registers = registers_for(request.key.size + 2 * (not request.is_bare))

    def shared_bytes(network: on_chip.Network) -> int:
        """The size of ``Staging<Shape>`` in cuda/sort/short_rows.cu, which asserts that it fits."""
        return network.slots * tiling.slot_bytes + 16

    network = on_chip.network_for(
        rows.length,
        most_items,
        registers,
        tiling.rows_in_a_sector,
        tiling.walks_along,
        lambda network: shared_bytes(network) <= device.shared_per_block,
    )
    shape = network.parameters(network.rounds * network.items * registers, device)
    return tiling.launch(
        "short_rows", network.rows, network.threads, shared_bytes(network), **shape
    )


def block_registers(request: Request) -> int:
    """What an item takes in a block's radix sort."""
    return registers_for(request.key.size) + (not request.is_bare)


def resident_threads(tiling: Tiling, items: int) -> int:
    registers = items * block_registers(tiling.request) + tuning.SPARE_BLOCK_REGISTERS
    return tiling.device.resident_threads(registers) // 256 * 256


def in_block(
    tiling: Tiling, threads: int, items: int, least_length: int, may_spill: bool = False
) -> Launch | None:
    """A group of ``threads`` takes each row, and a block has several if their rows lie across."""
    device, request, *_ = tiling
    threads_per_sm = threads if may_spill else resident_threads(tiling, items)
    most_threads = min(threads_per_sm, tuning.MOST_BLOCK_THREADS)

    def shared_bytes(groups: int) -> int:
        """The size of ``Shared`` in cuda/sort/block_rows.cu, which asserts that it fits."""
        counters = threads // LANES * 256 * 2 + 16
        return groups * (counters + threads * items * tiling.slot_bytes) + LANES * 18 + 16

    def fit(groups: int) -> bool:
        # The first is what `Patch` in cuda/block/tile.cuh needs.
        is_even = not tiling.walks_along or items % groups == 0 or groups % items == 0
        has_room = shared_bytes(groups) <= device.shared_per_block
        return is_even and has_room and groups * threads <= most_threads

    groups = min(tiling.rows_in_a_sector, tuning.MOST_GROUPS)
    while groups and not fit(groups):
        groups //= 2
    # A lone row's narrow keys use little of each sector. Transposing first is nearly twice as fast.
    if not groups or (groups == 1 and tiling.across and request.key.size < 8):
        return None
    per_sm = min(threads_per_sm // (groups * threads), device.blocks_per_sm)
    shape = dict(kGroups=groups, kGroupThreads=threads, kItems=items, kLeastLength=least_length)
    shape["kBlocksPerSm"] = per_sm
    return tiling.launch("block_rows", groups, groups * threads, shared_bytes(groups), **shape)
