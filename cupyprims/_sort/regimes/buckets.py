"""Long rows of wide keys, partitioned into buckets that a block sorts; see cuda/sort/buckets."""

from typing import Any, NamedTuple

from cupyprims._core.dtypes import unsigned
from cupyprims._core.layout import divisor
from cupyprims._core.plans import InScratch, Launch, Struct
from cupyprims._core.specs import LANES, RESERVED_SHARED_BYTES, ceil_div, kernel
from cupyprims._core.tracing import choose, greater, lesser
from cupyprims._sort import tuning
from cupyprims._sort.regimes.bucket_layout import Layout
from cupyprims._sort.regimes.digits import Passes

_ROW_LAYOUT_BYTES = 6400  # `RowLayout::Storage` in cuda/sort/buckets/layout.cuh


def launches(layout: Layout, passes: Passes, state: InScratch) -> list[Launch]:
    """They work in the memory of the passes over digits, which then do not run."""
    kernels = _Kernels(layout, passes, _memory(layout, passes, state), _job(layout, passes))
    saves_ties = layout.orders_ties and layout.request.overlaps
    found = [kernels.sample(), kernels.count_buckets()]
    if saves_ties:
        found.append(kernels.ties(saves=True))
    found += [*map(kernels.partition, range(layout.passes)), kernels.finish()]
    if layout.orders_ties:
        found.append(kernels.ties(restores=saves_ties))
    return found


def _swaps_keys(layout: Layout, passes: Passes) -> bool:
    """The first of two partitions writes the even buffer, so that must not hold the input."""
    return layout.passes == 2 and passes.job["overlaps"] and not layout.record.is_interleaved


def _memory(layout: Layout, passes: Passes, state: InScratch) -> Struct:
    even, odd = passes.memory["even_buffer"], passes.memory["odd_buffer"]
    spare_keys, tables = odd["keys"], passes.memory["histograms"]
    if _swaps_keys(layout, passes):
        even, odd = dict(even, keys=odd["keys"]), dict(odd, keys=even["keys"])
    return dict(
        passes.memory,
        even_buffer=even,
        odd_buffer=odd,
        state=state,
        row_tables=tables,
        buckets=InScratch(tables.offset + layout.list_offset),
        spare_keys=spare_keys,
    )


def _job(layout: Layout, passes: Passes) -> Struct:
    finishes_in_place = layout.request.overlaps and _swaps_keys(layout, passes)
    # In place, buckets need gaps between them for the pivots, and a stable partition leaves none.
    has_pivots = not (finishes_in_place and layout.is_stable)
    curve = layout.curve
    shape = dict(
        first_cell_bits=curve.first_cell_bits,
        cell_bits=curve.cell_bits,
        most_levels=curve.most_levels,
        most_pivots=curve.most_pivots * has_pivots,
        buckets=layout.wanted_buckets,
    )
    return dict(
        passes.job,
        rows=layout.rows,
        curve=shape | curve.offsets,
        **layout.row_offsets,
        capacity=layout.finish.size,
        largest_bucket=layout.largest_bucket,
        samples=layout.samples,
        passes=layout.passes,
        is_stable=layout.is_stable,
        finishes_in_place=finishes_in_place,
        first_radix=layout.first_radix,
        first_radix_inverse=ceil_div(1 << 32, greater(layout.first_radix, 2)),
        group_bits=layout.group_bits,
        most_saved_ties=passes.status_bytes // (2 * layout.rows * layout.record.key_size),
    )


class _Kernels(NamedTuple):
    """Each method makes the launch of one kernel."""

    layout: Layout
    passes: Passes
    memory: Struct
    job: Struct

    def _launch(
        self,
        name: str,
        blocks: int,
        threads: int,
        own: Struct | None,
        shared: tuple[int, int] = (0, 0),
        **parameters: Any,
    ) -> Launch:
        """``shared`` has the bytes that this launch takes, and the most that any takes."""
        request, tuned = self.layout.request, self.layout.tuned
        common: Struct = dict(
            Dtype=request.key.signless(False)[0],
            kMergesTies=request.merges_ties and self.layout.is_stable,
            kUsualLevels=tuned.usual_levels,
            kThreads=threads,
        )
        spec = kernel(f"sort/buckets/{name}.cu", shared[1], **common | parameters)
        arguments = (self.memory, self.job, own) if own else (self.memory, self.job)
        return Launch(spec, blocks, threads, arguments, shared[0])

    def _resident(self, pieces: int, per_sm: int = 1) -> int:
        return lesser(pieces, self.layout.device.multiprocessors * per_sm)

    def _parts(self, pieces: int, per_sm: int) -> int:
        """How many blocks share each row, so that each multiprocessor gets so many."""
        wanted = ceil_div(self.layout.device.multiprocessors * per_sm, self.layout.rows)
        return lesser(pieces, wanted)

    def sample(self) -> Launch:
        layout, curve, tuned = self.layout, self.layout.curve, self.layout.tuned
        has_many_rows = layout.rows > layout.device.multiprocessors
        threads = tuning.ROW_THREADS if has_many_rows else tuning.SAMPLE_THREADS
        to_fill_the_device = greater(layout.device.multiprocessors // layout.rows, 1)
        parts = lesser(ceil_div(layout.samples, threads), to_fill_the_device)
        checked = lesser(layout.samples, tuning.MOST_CHECKED_SAMPLES)
        spacing = layout.length // checked
        # Chance seldom gives a cell so much more than the mean, and part of a bucket is harmless.
        mean = checked >> curve.cell_bits
        crowded = greater(mean * 7 // 4 + 6, checked // layout.wanted_buckets // 3)
        giant = greater(layout.largest_bucket // tuning.GIANT_SHARE // spacing, 2 * crowded)
        own = dict(
            blocks_in_row=divisor(parts),
            sixteenth=divisor(layout.samples // 16),
            stretch=(layout.length << 16) // layout.samples,
            seed_mask=-tuning.SAMPLES_AT_RANDOM,
            least_levels=choose(curve.cell_bits == tuned.cell_bits, tuned.usual_levels, 2),
            checked=checked,
            crowded_count=crowded,
            giant_count=giant,
            refused_count=greater(layout.largest_bucket * 3 // 2 // spacing, 2 * giant),
            least_pivot_count=greater(layout.finish.size // 3 // spacing, 8),
            first_cost=tuning.PARTITION_COST,
            later_cost=tuning.PARTITION_COST * (layout.passes - 1) + tuning.FINISH_COST,
            step_cost=tuned.step_cost,
            repeat_cost=tuned.repeat_cost,
        )
        shared = curve.sample_bytes, layout.largest_curve.sample_bytes
        return self._launch("sample", layout.rows * parts, threads, own, shared)

    def count_buckets(self) -> Launch:
        layout, windows, tile = self.layout, self.layout.windows, self.layout.count_tile
        tiles = ceil_div(layout.length, tile.size)
        parts = windows.parts if layout.rows == 1 else self._parts(tiles, tuning.ROW_BLOCKS_PER_SM)
        windows = windows._replace(parts=lesser(parts, tiles))
        own = dict(
            blocks_in_row=divisor(windows.total * windows.parts),
            windows=windows.struct,
            histogram_bytes=self.passes.histogram_bytes,
        )
        used = layout.curve.bytes + greater(4 * (windows.bins + 1), _ROW_LAYOUT_BYTES)
        most = max(windows.most_shared_bytes, layout.largest_curve.bytes + _ROW_LAYOUT_BYTES)
        blocks = layout.rows * windows.total * windows.parts
        shape = dict(kCountsTies=layout.orders_ties, kItems=tile.items)
        return self._launch("count_buckets", blocks, tile.threads, own, (used, most), **shape)

    def partition(self, number: int) -> Launch:
        layout, tile, tiles = self.layout, self.layout.partition, self.layout.tiles_in_row
        # Only full tiles take the quickest path, but a short row gains more from equal ones.
        full_size = tile.size - LANES * (not layout.is_stable)
        equal_size = ceil_div(layout.length, tiles * LANES) * LANES
        size = choose(layout.curve.cell_bits == layout.tuned.cell_bits, full_size, equal_size)
        own = dict(tiles_in_row=divisor(tiles), tile_size=size, number=number)
        fixed = layout.partition_bytes(tile)
        shared = fixed + layout.curve.bytes, fixed + layout.largest_curve.bytes
        shape = layout.record.parameters(layout.request)
        shape |= dict(kItems=tile.items, kSharedBytes=fixed)
        if layout.is_stable:
            name = "stable_partition"
            shape |= dict(kWindow=tuning.LOOKBACK_WINDOW, kCommonShare=tuning.COMMON_SHARE)
            shape |= dict(Offset=unsigned(self.passes.offset_size))
        else:
            name = "partition"
            shape |= dict(kIsFirst=number == 0, kMostParts=layout.most_parts, kCopies=layout.copies)
            if number > 0:  # it only moves keys
                shape["Dtype"] = f"Unsigned<{unsigned(layout.record.key_size)}>"
        blocks = self._resident(layout.rows * tiles)
        return self._launch(name, blocks, tile.threads, own, shared, **shape)

    def finish(self) -> Launch:
        layout, device, tuned = self.layout, self.layout.device, self.layout.tuned
        (threads, items, per_sm), shared = layout.finish, layout.finish_bytes
        by_memory = device.shared_per_sm // (shared + RESERVED_SHARED_BYTES)
        per_sm = min(per_sm, device.threads_per_sm // threads, by_memory or 1)
        shape = layout.record.parameters(layout.request) | dict(
            kItems=items,
            kBinsPerThread=tuned.bins_per_thread,
            kBlocksPerSm=per_sm,
            kSharedBytes=shared,
        )
        blocks = self._resident(layout.rows * layout.wanted_buckets, per_sm)
        return self._launch("finish", blocks, threads, None, (shared, shared), **shape)

    def ties(self, saves: bool = False, restores: bool = False) -> Launch:
        layout, tile = self.layout, self.layout.count_tile
        tiles = ceil_div(layout.length, tile.size)
        parts = self._parts(tiles, 1)
        own = dict(
            blocks_in_row=divisor(parts),
            tiles_in_block=ceil_div(tiles, parts),
            saves=saves,
            restores=restores,
        )
        return self._launch("ties", layout.rows * parts, tile.threads, own, kItems=tile.items)
