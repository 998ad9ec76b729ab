"""A short `lexsort`: one merge sort by all the keys at once; see cuda/sort/lexsort."""

import itertools

from cupyprims._core.dtypes import Format, unsigned
from cupyprims._core.plans import Given, Launch, Plan, Scratch, Struct
from cupyprims._core.specs import LANES, DeviceFacts, ceil_div, kernel
from cupyprims._core.tracing import lesser
from cupyprims._sort import tuning

MOST_STACKS = 16
_RECORD_BYTES, _PREFIX_BYTES = 16, 12
_NO_ORDER = dict(flip=0, magnitude=0, nans_per_sign=0)
_NO_STACK = dict.fromkeys(
    ("first", "count", "between_keys", "between_elements", "size", "is_bool"), 0
)


def plan_merging(
    device: DeviceFacts,
    orders: tuple[tuple[Format, bool], ...],
    index_size: int,
    length: int,
    *layouts: tuple[int, int, int],
) -> Plan:
    """Takes the address of the result, and then of each stack of keys, the most significant first.

    A stack's order is its format and whether it descends. Its layout is the number of its keys, and
    the bytes between two keys and between two elements.
    """
    stacks: list[Struct] = [
        dict(
            first=Given(1 + i),
            count=count,
            between_keys=between_keys,
            between_elements=between_elements,
            size=key.size,
            is_bool=key.is_bool,
            order=key.order(descending, has_time=True)[1],
        )
        for i, ((key, descending), (count, between_keys, between_elements)) in enumerate(
            zip(orders, layouts, strict=True)
        )
    ]
    keys = dict(
        length=length,
        exceed_prefix=sum(x["count"] * x["size"] for x in stacks) > _PREFIX_BYTES,
        stack_count=len(stacks),
        stacks=stacks + [dict(_NO_STACK, order=_NO_ORDER)] * (MOST_STACKS - len(stacks)),
    )
    run, ways, threads = tuning.FIRST_RUN_LENGTH, tuning.MERGE_WAYS, tuning.MERGE_THREADS
    types: dict[str, int | str] = dict(Index=unsigned(index_size), kMostStacks=MOST_STACKS)
    scratch = Scratch()

    buffers = itertools.cycle(scratch.allot(length * _RECORD_BYTES) for _ in range(2))

    def target_for(run: int) -> Struct:
        return dict(records=next(buffers) if run < length else 0, order=Given(0))

    spec, target = kernel("sort/lexsort/first_runs.cu", **types, kMostThreads=run), target_for(run)
    first_threads = lesser(ceil_div(length, LANES) * LANES, run)
    launches = [Launch(spec, ceil_div(length, run), first_threads, (keys, target))]
    spec = kernel("sort/lexsort/merge_runs.cu", **types, kThreads=threads, kWays=ways)
    while run < length:
        runs, target = dict(records=target["records"], length=run), target_for(run := run * ways)
        launches.append(
            Launch(spec, ceil_div(length * ways, threads), threads, (keys, target, runs))
        )
    return Plan(tuple(launches), scratch)
