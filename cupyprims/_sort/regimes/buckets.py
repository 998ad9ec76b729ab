"""One long row of wide keys, partitioned into buckets that a block sorts; see cuda/sort/buckets."""

from cupyprims._core.plans import Launch, Scratch, Struct
from cupyprims._core.specs import RESERVED_SHARED_BYTES, bits_to_cover, ceil_div, kernel
from cupyprims._core.tracing import greater, lesser
from cupyprims._sort import tuning
from cupyprims._sort.regimes.bucket_layout import Layout, sample_spacing
from cupyprims._sort.regimes.digits import Passes

_CHUNK_BYTES = 16


def allot_tables(layout: Layout, scratch: Scratch) -> Struct:
    """Returns the fields that ``BucketMemory`` adds to ``Memory``."""
    return dict(
        state=scratch.allot(layout.state_bytes),
        bucket_cursors=scratch.allot(4 * layout.buckets),
        chunks=scratch.allot(2 * ceil_div(layout.length, layout.finish.size) * _CHUNK_BYTES),
    )


def launches(layout: Layout, passes: Passes, tables: Struct) -> list[Launch]:
    """They work in the buffers of the passes over digits, which then do not run."""
    device, tuned, windows = layout.device, layout.tuned, layout.windows
    # The results lend the even buffer, and they may be the input. So the first partition must not
    # write that buffer's keys, and the last must not write its indices, which the finish widens.
    even, odd = passes.memory["even_buffer"], passes.memory["odd_buffer"]
    last_keys = (odd if layout.is_direct else even)["keys"]
    buffers = dict(even_buffer=dict(even, keys=odd["keys"]), odd_buffer=dict(odd, keys=last_keys))
    arguments = passes.memory | buffers | tables, passes.job | _job(layout)
    common = layout.record.parameters(layout.request) | dict(
        kLevels=tuned.levels,
        kCellBits=tuned.cell_bits,
        kMostTies=layout.most_ties,
        kStateBytes=layout.state_bytes,
    )

    def launch(name: str, blocks: int, threads: int, shared: int = 0, **shape: int) -> Launch:
        spec = kernel(f"sort/buckets/{name}.cu", shared, **common, kThreads=threads, **shape)
        return Launch(spec, blocks, threads, arguments)

    def resident(pieces: int, per_sm: int = 1) -> int:
        return lesser(pieces, device.multiprocessors * per_sm)

    threads = tuning.COUNT_THREADS
    sample = launch("sample", resident(ceil_div(layout.samples, threads)), threads)
    found = [
        sample._replace(arguments=(*arguments, dict(number=n))) for n in range(tuned.levels + 2)
    ]
    blocks, shared = windows.total * windows.parts, windows.most_shared_bytes
    found.append(launch("count_buckets", blocks, threads, shared, kPacks=tuning.COUNT_PACKS))

    tile = layout.partition
    blocks, shared = resident(ceil_div(layout.length, tile.size)), layout.partition_bytes(tile)
    shape = dict(kMostParts=layout.most_parts, kCopies=layout.copies, kItems=tile.items)
    for is_first, is_last in [(True, True)] if layout.is_direct else [(True, False), (False, True)]:
        shape |= dict(kSharedBytes=shared, kIsFirst=is_first, kIsLast=is_last)
        found.append(launch("partition", blocks, tile.threads, shared, **shape))

    (threads, items, per_sm), shared = layout.finish, layout.finish_bytes
    by_memory = device.shared_per_sm // (shared + RESERVED_SHARED_BYTES)
    per_sm = min(per_sm, device.threads_per_sm // threads, by_memory or 1)
    shape = dict(kItems=items, kBinsPerThread=tuned.bins_per_thread, kBlocksPerSm=per_sm)
    blocks = resident(layout.buckets, per_sm)
    found.append(launch("finish", blocks, threads, shared, **shape, kSharedBytes=shared))

    threads, items, per_sm = tuned.merge
    return [*found, launch("merge", resident(layout.buckets, per_sm), threads, kItems=items)]


def _job(layout: Layout) -> Struct:
    """Returns the fields that ``BucketJob`` adds to ``Job``."""
    bucket_shift = 32 - greater(bits_to_cover(layout.buckets), 1)
    return dict(
        buckets=layout.buckets,
        groups=layout.groups,
        bucket_shift=bucket_shift,
        group_shift=bucket_shift + layout.group_bits,
        capacity=layout.finish.size,
        samples=layout.samples,
        sample_spacing=sample_spacing(layout.length, layout.tuned),
        least_varying_digits=layout.tuned.least_varying_digits,
        most_equal_keys=layout.tuned.most_equal_keys,
        most_merge_cost=layout.most_merge_cost,
        give_up_count=layout.give_up_count,
        windows=layout.windows.struct,
    )
