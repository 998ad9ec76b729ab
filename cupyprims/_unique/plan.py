"""The launches behind `unique` and `rankdata`; see cuda/unique."""

from collections.abc import Iterator

from cupyprims._core.dtypes import FORMATS, DType, Format, unsigned
from cupyprims._core.layout import divisor
from cupyprims._core.plans import Given, Launch, Plan, Struct
from cupyprims._core.specs import LANES, PACK_BYTES, DeviceFacts, ceil_div, kernel
from cupyprims._core.tracing import choose, lesser
from cupyprims._rows.rank_rule import RankRule
from cupyprims._unique import tuning

_MARKS = "keys", "length", "arrivals", "starts", "ends", "heads"
_TABLE = "elements", "size", "least", "slots", "counts", "directory"
_ENTRY_SLOTS, _ENTRY_BYTES = 64, 12  # `Entry` in cuda/unique/table.cuh


def tiles_in(length: int) -> int:
    return ceil_div(length, tuning.THREADS * LANES)


def _given(*names: str, after: int = 0) -> Struct:
    return {name: Given(number) for number, name in enumerate(names, after)}


def _on_marks(name: str, rows: int, tiles: int, *more: Struct, **types: str) -> Launch:
    """The call gives the length, so all that have the same number of tiles share a plan."""
    spec = kernel(f"unique/{name}.cu", **types, kThreads=tuning.THREADS)
    marks = dict(_given(*_MARKS), tiles=divisor(tiles))
    return Launch(spec, rows * tiles, tuning.THREADS, (marks, *more))


def plan_marking(device: DeviceFacts, key: Format, nans: int, rows: int, tiles: int) -> Plan:
    """Takes the fields of ``Marks``, as the next two do before their own."""
    dtype = key.signless(False)[0]
    return Plan((_on_marks("mark_runs", rows, tiles, dict(nans=nans), Dtype=dtype),))


def plan_writing(device: DeviceFacts, key_size: int, index_size: int, tiles: int) -> Plan:
    types = dict(Key=unsigned(key_size), Index=unsigned(index_size))
    results = _given("order", "values", "firsts", "bounds", after=len(_MARKS))
    return Plan((_on_marks("write_runs", 1, tiles, results, **types),))


def plan_ranking(
    device: DeviceFacts, key: Format, index_size: int, rule: RankRule, rows: int, tiles: int
) -> Plan:
    types = dict(Dtype=key.signless(False)[0], Index=unsigned(index_size))
    job = dict(_given("origins", "ranks", "codes", after=len(_MARKS)), rule=rule.struct)
    return Plan((_on_marks("write_ranks", rows, tiles, job, **types),))


def plan_scattering(
    device: DeviceFacts, index_size: int, rule: RankRule, rows: int, length: int
) -> Plan:
    threads, items = tuning.SCATTER_THREADS, tuning.SCATTER_ITEMS
    tiles, index = ceil_div(length, threads * items), unsigned(index_size)
    spec = kernel("unique/scatter_ranks.cu", Index=index, kThreads=threads, kItems=items)
    job = _given("origins", "codes", "ranks")
    job |= dict(length=length, tiles=divisor(tiles), rule=rule.struct)
    return Plan((Launch(spec, rows * tiles, threads, (job,)),))


def plan_counting(device: DeviceFacts, key: Format, size: int, tiles: int) -> Plan:
    """Takes the fields of ``Marks`` and then of ``Table``, as the next does before its own."""
    threads, packs = tuning.COUNT_THREADS, tuning.COUNT_PACKS
    shape = dict(kThreads=threads, kPacks=packs, kLines=tuning.LINES)
    spec = kernel("unique/count_slots.cu", Dtype=key.signless(False)[0], **shape)
    per_sm = min(tuning.COUNT_BLOCKS_PER_SM, device.threads_per_sm // threads)
    blocks = ceil_div(size * key.size, threads * packs * PACK_BYTES)
    table = _given(*_TABLE, after=len(_MARKS))
    counting = Launch(spec, lesser(blocks, per_sm * device.multiprocessors), threads, (table,))
    return Plan((counting, _on_marks("mark_slots", 1, tiles)))


def plan_listing(device: DeviceFacts, key: Format, size: int, tiles: int) -> Plan:
    table, dtype = _given(*_TABLE, after=len(_MARKS)), key.signless(False)[0]
    results = _given("values", "counts", "inverse", after=len(_MARKS + _TABLE))
    threads, items = tuning.NUMBER_THREADS, tuning.NUMBER_ITEMS
    room = min(tuning.MOST_STAGED_BYTES, device.shared_per_block)
    spec = kernel("unique/number_slots.cu", room, Dtype=dtype, kThreads=threads, kItems=items)
    blocks = lesser(ceil_div(size, threads * items), device.multiprocessors)
    staged = choose(directory_size(tiles) <= room, directory_size(tiles), 0)
    job = dict(inverse=results.pop("inverse"), staged_bytes=staged)
    launches = (
        _on_marks("write_slots", 1, tiles, table, results, Dtype=dtype),
        Launch(spec, blocks, threads, (table, job), staged),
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
        yield from (plan_counting(device, key, 1, 1), plan_listing(device, key, 1, 1))
        yield plan_ranking(device, key, 4, RankRule(), 1, 1)
        yield plan_scattering(device, 4, RankRule(), 1, 1)
