"""One long row of wide keys: partitioned into buckets that a block sorts; see cuda/buckets."""

from cupyprims._core.specs import KernelSpec, Launch, bits_to_cover, ceil_div, parameters
from cupyprims._core.stages import Pointer, Scratch, Stage, Step, Words
from cupyprims._sort.regimes.bucket_layout import Layout, sample_spacing
from cupyprims._sort.regimes.common import RESERVED_SHARED_BYTES
from cupyprims._sort.regimes.long_rows import Passes
from cupyprims._sort.regimes.records import route_parameters

_CHUNK_BYTES = 16


def allot_tables(layout: Layout, scratch: Scratch) -> tuple[Pointer, ...]:
    """The fields that ``BucketMemory`` adds."""
    chunks = 2 * ceil_div(layout.length, layout.finish.size)
    sizes = layout.ledger_bytes, 4 * layout.buckets, chunks * _CHUNK_BYTES
    return tuple(map(scratch.allot, sizes))


def stage(layout: Layout, passes: Passes, tables: tuple[Pointer, ...]) -> Stage:
    """Works in the buffers of the passes over digits, which then do not run."""
    memory = passes.memory
    # Their even buffer is lent by the results, which may be the input. So the first partition must
    # not write its keys, and the last not its indices, which the finish widens.
    last_keys = memory.odd_keys if layout.is_direct else memory.even_keys
    memory = memory._replace(even_keys=memory.odd_keys, odd_keys=last_keys)

    job = (*passes.job, *_job(layout))
    sample = _sample(layout)
    rounds = (Step(sample, (job, (number,))) for number in range(layout.tuned.levels + 2))
    launches = _count(layout), *_partitions(layout), _finish(layout), _merge(layout)
    return Stage((*memory, *tables), (*rounds, *(Step(launch, (job,)) for launch in launches)))


def _job(layout: Layout) -> Words:
    """The fields that ``BucketJob`` adds."""
    tuned = layout.tuned
    bucket_shift = 32 - max(bits_to_cover(layout.buckets), 1)
    return (
        *(layout.buckets, layout.groups, bucket_shift, bucket_shift + layout.group_bits),
        *(layout.finish.size, layout.samples, sample_spacing(layout.length, tuned)),
        *(tuned.least_varying_digits, tuned.most_equal_keys),
        *(layout.most_merge_cost, layout.hopeless_count),
        *layout.windows.words,
    )


def _kernel(layout: Layout, name: str, shared_bytes: int = 0, /, **constants: int) -> KernelSpec:
    declared = route_parameters(layout.request, layout.record) + parameters(
        {},
        kLevels=layout.tuned.levels,
        kCellBits=layout.tuned.cell_bits,
        kMostTies=layout.most_ties,
        kLedgerBytes=layout.ledger_bytes,
        **constants,
    )
    return KernelSpec(f"buckets/{name}.cu", declared, shared_bytes)


def _sample(layout: Layout) -> Launch:
    device, tuning = layout.means
    threads = tuning.tally_threads
    blocks = min(ceil_div(layout.samples, threads), device.multiprocessors)
    return Launch(_kernel(layout, "sample", kThreads=threads), blocks, threads)


def _count(layout: Layout) -> Launch:
    tuning, windows = layout.means.tuning, layout.windows
    shape = {"kThreads": tuning.tally_threads, "kPacks": tuning.tally_packs}
    kernel = _kernel(layout, "count_buckets", windows.most_shared_bytes, **shape)
    return Launch(kernel, windows.blocks, tuning.tally_threads)


def _partitions(layout: Layout) -> list[Launch]:
    tile = layout.partition
    shared_bytes = layout.partition_bytes(tile)
    blocks = min(ceil_div(layout.length, tile.size), layout.means.device.multiprocessors)
    roles = [(True, True)] if layout.is_direct else [(True, False), (False, True)]
    kernels = (
        _kernel(
            layout,
            "partition",
            shared_bytes,
            kIsFirst=is_first,
            kIsLast=is_last,
            kMostParts=layout.most_parts,
            kCopies=layout.copies,
            kThreads=tile.threads,
            kItems=tile.items,
            kSharedBytes=shared_bytes,
        )
        for is_first, is_last in roles
    )
    return [Launch(kernel, blocks, tile.threads) for kernel in kernels]


def _finish(layout: Layout) -> Launch:
    device, (threads, items, per_sm) = layout.means.device, layout.finish
    by_memory = device.shared_per_sm // (layout.finish_bytes + RESERVED_SHARED_BYTES)
    per_sm = min(per_sm, device.threads_per_sm // threads, by_memory or 1)
    kernel = _kernel(
        layout,
        "finish",
        layout.finish_bytes,
        kThreads=threads,
        kItems=items,
        kBinsPerThread=layout.tuned.bins_per_thread,
        kBlocksPerSm=per_sm,
        kSharedBytes=layout.finish_bytes,
    )
    return Launch(kernel, min(layout.buckets, device.multiprocessors * per_sm), threads)


def _merge(layout: Layout) -> Launch:
    device, tile = layout.means.device, layout.tuned.merge
    kernel = _kernel(layout, "merge", kThreads=tile.threads, kItems=tile.items)
    return Launch(
        kernel, min(layout.buckets, device.multiprocessors * tile.blocks_per_sm), tile.threads
    )
