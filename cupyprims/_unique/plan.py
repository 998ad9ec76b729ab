"""The launches behind `unique` and `rankdata`; see cuda/unique."""

from collections.abc import Iterator

from cupyprims._core.dtypes import FLOAT64, FORMATS, DType, Format, unsigned
from cupyprims._core.layout import Shape, divisor
from cupyprims._core.plans import Given, Launch, Plan, Struct
from cupyprims._core.specs import (
    LANES,
    PACK_BYTES,
    WORD_BYTES,
    DeviceFacts,
    bits_to_cover,
    bits_within,
    ceil_div,
    kernel,
)
from cupyprims._core.tracing import choose, fixed, lesser
from cupyprims._rows.copies import copy_rows
from cupyprims._rows.layout import rows_of
from cupyprims._rows.rank_rule import RankRule
from cupyprims._unique import tuning

_MARKS = "keys", "length", "arrivals", "starts", "ends", "heads"
_TABLE = "elements", "size", "least", "directory"
_ENTRY_SLOTS, _ENTRY_BYTES = 64, 12  # `Entry` in cuda/unique/table.cuh


def tiles_in(length: int) -> int:
    return ceil_div(length, tuning.THREADS * LANES)


def _given(*names: str, after: int = 0) -> Struct:
    return {name: Given(number) for number, name in enumerate(names, after)}


def _on_marks(name: str, rows: int, tiles: int, *more: Struct, **parameters: int | str) -> Launch:
    """The call gives the length, so all that have the same number of tiles share a plan."""
    spec = kernel(f"unique/{name}.cu", **parameters, kThreads=tuning.THREADS)
    marks = dict(_given(*_MARKS), tiles=divisor(tiles))
    return Launch(spec, rows * tiles, tuning.THREADS, (marks, *more))


def plan_marking(device: DeviceFacts, key: Format, nans: int, rows: int, tiles: int) -> Plan:
    """Takes the fields of ``Marks``, as the next two do before their own."""
    dtype = key.signless(False)[0]
    per_sm = min(tuning.MARK_BLOCKS_PER_SM, device.threads_per_sm // tuning.THREADS)
    shape = dict(kBytes=tuning.MARK_BYTES, kBlocksPerSm=per_sm)
    return Plan((_on_marks("mark_runs", rows, tiles, dict(nans=nans), Dtype=dtype, **shape),))


def plan_writing(device: DeviceFacts, key_size: int, index_size: int, tiles: int) -> Plan:
    types = dict(Key=unsigned(key_size), Index=unsigned(index_size))
    results = _given("order", "values", "firsts", "bounds", after=len(_MARKS))
    return Plan((_on_marks("write_runs", 1, tiles, results, **types),))


def plan_coding(
    device: DeviceFacts, key: Format, index_size: int, rule: RankRule, rows: int, tiles: int
) -> Plan:
    types = dict(Dtype=key.signless(False)[0], Index=unsigned(index_size))
    job = dict(_given("codes", "origins", "ranks", after=len(_MARKS)), rule=rule.struct)
    return Plan((_on_marks("code_ranks", rows, tiles, job, **types),))


def plan_placing(
    device: DeviceFacts, index_size: int, rule: RankRule, rows: int, length: int
) -> Plan:
    """Its notes are the bits of the origins by which the codes must first be grouped, if any."""
    room = min(tuning.MOST_STRETCH_BYTES, device.shared_per_block)
    group_size, bits = length, None
    if length > tuning.MOST_STRETCHES * (most := room // index_size):
        end_bit = fixed(bits_to_cover(length))
        digits = max(ceil_div(end_bit - bits_within(tuning.MOST_STRETCHES * most), 8), 1)
        bits = max(end_bit - 8 * digits, bits_within(most)), end_bit
        group_size = 1 << bits[0]
    groups, stretches = ceil_div(length, group_size), ceil_div(group_size, most)
    stretch_size = lesser(ceil_div(group_size, stretches * LANES) * LANES, most)

    threads = tuning.PLACE_THREADS
    shape = dict(kThreads=threads, kItems=tuning.PLACE_ITEMS)
    spec = kernel("unique/place_ranks.cu", room, Index=unsigned(index_size), **shape)
    job = _given("origins", "codes", "ranks", "placed_codes")
    job |= dict(length=length, group_size=group_size, stretch_size=stretch_size)
    job |= dict(groups=divisor(groups), stretches=divisor(stretches), rule=rule.struct)
    launch = Launch(spec, rows * groups * stretches, threads, (job,), stretch_size * index_size)
    return Plan((launch,), notes=bits)


def plan_unpacking(
    device: DeviceFacts, index_size: int, rule: RankRule, axis: int, shape: Shape
) -> Plan:
    """From packed rows of codes to the contiguous ranks, in which those lie along an axis."""
    rows = rows_of(shape, axis, (None,), (FLOAT64.itemsize,))
    copy = copy_rows(Given(0), rows.packed((index_size,)), Given(1), rows, 0, index_size)
    spec = copy.kernel._replace(path="unique/unpack_ranks.cu")
    return Plan((copy._replace(kernel=spec, arguments=(*copy.arguments, rule.struct)),))


def plan_slots(device: DeviceFacts, key: Format, size: int, tiles: int) -> Plan:
    """Takes the fields of ``Marks`` and then of ``Table``, as the next does before its own."""
    threads, packs, room = (
        tuning.TABLE_THREADS,
        tuning.SLOT_PACKS,
        min(tuning.MOST_STAGED_BYTES, device.shared_per_block),
    )
    dtype, words = key.signless(False)[0], tiles * tuning.THREADS
    spec = kernel("unique/mark_slots.cu", room, Dtype=dtype, kThreads=threads, kPacks=packs)
    blocks = lesser(ceil_div(size * key.size, threads * packs * PACK_BYTES), device.multiprocessors)
    staged = choose(words * WORD_BYTES <= room, words, 0)
    bitmap = dict(words=Given(_MARKS.index("heads")), staged_words=staged)
    arguments = _given(*_TABLE, after=len(_MARKS)), bitmap
    marking = Launch(spec, blocks, threads, arguments, staged * WORD_BYTES)
    return Plan((marking, _on_marks("count_marks", 1, tiles)))


def plan_listing(device: DeviceFacts, key: Format, size: int, tiles: int) -> Plan:
    table, dtype = _given(*_TABLE, after=len(_MARKS)), key.signless(False)[0]
    values, counts, inverse = (Given(len(_MARKS + _TABLE) + i) for i in range(3))
    threads, items = tuning.TABLE_THREADS, tuning.NUMBER_ITEMS
    spec = kernel("unique/number_slots.cu", Dtype=dtype, kThreads=threads, kItems=items)
    blocks = lesser(ceil_div(size, threads * items), device.multiprocessors)
    launches = (
        _on_marks("list_slots", 1, tiles, table, dict(values=values, counts=counts), Dtype=dtype),
        Launch(spec, blocks, threads, (table, dict(inverse=inverse, counts=counts))),
    )
    return Plan(launches)


def directory_size(tiles: int) -> int:
    return tiles * (tuning.THREADS * LANES // _ENTRY_SLOTS * _ENTRY_BYTES)


def plan_packing(device: DeviceFacts, key: Format, rows: int, columns: int, key_bits: int) -> Plan:
    """Takes the addresses of a matrix and of the words. Its notes are the words in a row."""
    words_in_row = ceil_div(columns, 64 // key_bits)
    job = dict(
        word_count=rows * words_in_row, columns=columns, words_in_row=divisor(words_in_row, 64)
    )
    job |= dict(columns_in_word=64 // key_bits, key_bits=key_bits)
    spec = kernel("unique/pack_columns.cu", Dtype=key.cuda, kThreads=(threads := tuning.THREADS))
    arguments = dict(rows=Given(0), words=Given(1)), job
    launch = Launch(spec, ceil_div(rows * words_in_row, threads), threads, arguments)
    return Plan((launch,), notes=words_in_row)


def common_plans(device: DeviceFacts, dtype: DType) -> Iterator[Plan]:
    key = FORMATS[dtype]
    yield from (plan_marking(device, key, 0, 1, 1), plan_writing(device, key.size, 4, 1))
    if key.size <= 4:
        yield plan_packing(device, key, 1, 1, 8 * key.size)
    if dtype == "u1":  # a sample, which reaches each of the other kernels
        yield from (plan_slots(device, key, 1, 1), plan_listing(device, key, 1, 1))
        yield plan_coding(device, key, 4, RankRule(), 1, 1)
        yield plan_placing(device, 4, RankRule(), 1, 1)
        yield plan_unpacking(device, 4, RankRule(), 0, (2, 2))
