"""Turns a search into launches; see cuda/search."""

from collections.abc import Iterator
from typing import Any

from cupyprims._core import layout
from cupyprims._core.dtypes import DType, Format, unsigned
from cupyprims._core.layout import Shape, divisor
from cupyprims._core.plans import Given, Launch, Plan, Scratch, Struct
from cupyprims._core.specs import (
    RESERVED_SHARED_BYTES,
    WORD_BYTES,
    DeviceFacts,
    bits_to_cover,
    bits_within,
    ceil_div,
    kernel,
)
from cupyprims._core.tracing import greater, lesser
from cupyprims._rows.layout import Rows, count_size_for, rows_of
from cupyprims._search import tuning
from cupyprims._search.problem import Dtypes, Request, dtypes_of


def plan_lookup(
    device: DeviceFacts,
    fields: tuple[Any, ...],
    queries: int,
    shape: Shape,
    strides: Shape | None = None,
    sorter_strides: Shape | None = None,
) -> Plan:
    """Takes the addresses of the rows, the sorter, the queries and the results.

    The rows lie along the last axis, and each has that many ``queries``. Nothing is empty.
    """
    request, threads = Request(*fields), tuning.PLAIN_THREADS
    dtypes, sorter_size = request.dtypes, request.sorter_size
    along, across = rows_of(
        shape, len(shape) - 1, (strides, sorter_strides), (dtypes.stored.size, sorter_size)
    )
    rows = Rows(along, tuple(layout.merged(across)))
    parameters, struct = rows.for_kernel()
    parameters |= dict(
        dtypes.parameters,
        Position=unsigned(count_size_for(rows.length)),
        SorterIndex=unsigned(sorter_size) if sorter_size else "void",
        kFindsMembers=request.finds_members,
    )
    job = dict(
        rows=struct,
        queries_in_row=divisor(queries, 64),
        passes_ties=request.passes_ties,
        may_fall=request.may_fall,
        inverts=request.inverts,
    )
    arguments = dict(arrays=(Given(0), Given(1)), queries=Given(2), results=Given(3)), job

    scratch = Scratch()
    if not dtypes.common.is_complex and _repay_a_tree(rows, queries):
        launches = _in_a_tree(
            device, dtypes.key_size, rows, queries, parameters, arguments, scratch
        )
        return Plan(tuple(launches), scratch)
    spec = kernel("search/bisect.cu", **parameters, kThreads=threads)
    return Plan((Launch(spec, ceil_div(rows.total * queries, threads), threads, arguments),))


def _repay_a_tree(rows: Rows, queries: int) -> bool:
    least = greater(tuning.LEAST_TREE_QUERIES_IN_ROW, rows.length // tuning.MOST_KEYS_PER_QUERY)
    return bool((queries >= least) & (rows.total * queries >= tuning.LEAST_TREE_QUERIES))


def _in_a_tree(
    device: DeviceFacts,
    key_size: int,
    rows: Rows,
    queries: int,
    parameters: dict[str, Any],
    arguments: tuple[Struct, Struct],
    scratch: Scratch,
) -> Iterator[Launch]:
    node_size = tuning.NODE_BYTES // key_size
    node_bits = bits_within(node_size)
    most_top_bits = bits_within(min(tuning.MOST_TOP_BYTES, device.shared_per_block) // key_size)
    is_all_top = bool(rows.length <= 1 << most_top_bits)
    tree: Struct = dict(keys=0, size=0, top_size=rows.length, top_bits=0, depth=0)
    if not is_all_top:
        depth = ceil_div(bits_to_cover(rows.length) - most_top_bits, node_bits)
        top_size = ceil_div(rows.length, node_size << depth * node_bits) * node_size
        leaves = top_size << depth * node_bits
        size = leaves + (leaves - top_size) // (node_size - 1)
        keys = scratch.allot(rows.total * size * key_size)
        tree |= dict(keys=keys, size=size, top_size=top_size, depth=depth)
        parts = ceil_div(leaves, threads := tuning.PLAIN_THREADS)
        spec = kernel("search/build_tree.cu", **parameters, kNodeBits=node_bits, kThreads=threads)
        yield Launch(
            spec, rows.total * parts, threads, (*arguments, dict(tree, parts=divisor(parts)))
        )

    top_bits = bits_to_cover(tree["top_size"])
    top_bytes = key_size << top_bits
    kind = (
        "deep"
        if not is_all_top
        else "large"
        if top_bytes > tuning.MOST_SMALL_TOP_BYTES
        else "small"
    )
    threads, items, per_sm = tuning.TREE_SHAPES[kind]
    per_sm = min(per_sm, device.threads_per_sm // threads)
    shape = dict(kNodeBits=node_bits, kThreads=threads, kItems=items, kBlocksPerSm=per_sm)
    spec = kernel("search/descend.cu", key_size << most_top_bits, **parameters, **shape)

    # Whole waves of blocks, and several only if each block still repays its copy of the top.
    fitting = greater(device.shared_per_sm // (top_bytes + RESERVED_SHARED_BYTES), 1)
    wave = device.multiprocessors * lesser(fitting, per_sm)
    waves = rows.total * queries // (wave * tuning.QUERIES_PER_TOP_KEY << top_bits)
    blocks = wave * lesser(greater(waves, 1), tuning.MOST_WAVES)
    parts = lesser(greater(blocks // rows.total, 1), ceil_div(queries, threads * items))
    tree |= dict(top_bits=top_bits, parts=divisor(parts))
    yield Launch(spec, rows.total * parts, threads, (*arguments, tree), top_bytes)


def plan_check(device: DeviceFacts, key: Format, length: int, step: int) -> Plan:
    """Takes the addresses of a row and of a verdict."""
    threads = tuning.PLAIN_THREADS
    spec = kernel("search/check_order.cu", Dtype=key.cuda, kThreads=threads)
    job = dict(elements=Given(0), is_out_of_order=Given(1), last=length - 1, step=step)
    return Plan((Launch(spec, ceil_div(length, threads), threads, (job,)),))


def repay_a_set(dtypes: Dtypes, members: int, queries: int) -> bool:
    """Otherwise the members are sorted, and searched."""
    least = max(tuning.LEAST_SET_QUERIES, members * tuning.LEAST_QUERIES_PER_MEMBER)
    has_narrow_slots = members * tuning.SLOTS_PER_MEMBER < 1 << 32
    return queries >= least and has_narrow_slots and not dtypes.common.is_complex


def plan_set(
    device: DeviceFacts, fields: tuple[Any, ...], inverts: bool, members: int, queries: int
) -> Plan:
    """Takes the addresses of the members, of their two extremes, the queries and the results."""
    dtypes, scratch = Dtypes(*fields), Scratch()
    hashed_words = greater(members * tuning.HASHED_BITS_PER_MEMBER // 32, tuning.LEAST_BITMAP_WORDS)
    most_words = greater(lesser(queries // 8, tuning.MOST_EXACT_WORDS), hashed_words)
    slots = members * tuning.SLOTS_PER_MEMBER
    given = "members", "least", "greatest", "queries", "results"
    memory = {name: Given(number) for number, name in enumerate(given)} | dict(
        bitmap=scratch.allot(most_words * WORD_BYTES), table=scratch.allot(slots * dtypes.key_size)
    )
    scratch.clear_from(0)

    job = dict(
        members=members,
        queries=queries,
        most_words=most_words,
        hashed_words=hashed_words,
        slots=slots,
        inverts=inverts,
    )
    threads, items = tuning.PROBE_THREADS, tuning.PROBE_ITEMS
    build = kernel("search/build_set.cu", **dtypes.parameters, kThreads=tuning.PLAIN_THREADS)
    probe = kernel("search/probe_set.cu", **dtypes.parameters, kThreads=threads, kItems=items)
    probing = lesser(ceil_div(queries, threads * items), device.multiprocessors)
    launches = (
        Launch(build, ceil_div(members, tuning.PLAIN_THREADS), tuning.PLAIN_THREADS, (memory, job)),
        Launch(probe, probing, threads, (memory, job)),
    )
    return Plan(launches, scratch)


def common_plans(device: DeviceFacts, dtype: DType) -> Iterator[Plan]:
    """A sample for float32, which reaches each kernel."""
    if dtype == "f4":
        dtypes = dtypes_of(dtype, dtype, False)
        yield plan_check(device, dtypes.stored, 3, 4)
        yield plan_lookup(device, Request(dtypes), 1, (1,))
        yield plan_lookup(device, Request(dtypes), 1 << 26, (1 << 24,))
        yield plan_set(device, dtypes, False, 1, 1)
