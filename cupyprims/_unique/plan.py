"""The launches behind `unique`; see cuda/unique."""

from collections.abc import Iterator

from cupyprims._core.dtypes import FORMATS, DType, Format, unsigned
from cupyprims._core.layout import divisor
from cupyprims._core.plans import Given, Launch, Plan
from cupyprims._core.specs import LANES, DeviceFacts, ceil_div, kernel
from cupyprims._unique.tuning import THREADS

TILE = THREADS * LANES  # `kTile` in cuda/unique/job.cuh

# Both kernels for runs take these four values first. The length is one of them, so that all the
# lengths that have the same number of tiles share a plan.
_MARKS = dict(sorted=Given(0), length=Given(1), heads=Given(2), starts=Given(3))


def plan_marking(device: DeviceFacts, key: Format, nans: int, tiles: int) -> Plan:
    spec = kernel("unique/mark_runs.cu", Dtype=key.signless(False)[0], kThreads=THREADS)
    return Plan((Launch(spec, tiles, THREADS, (_MARKS, dict(arrivals=Given(4), nans=nans))),))


def plan_writing(device: DeviceFacts, key_size: int, index_size: int, tiles: int) -> Plan:
    types = dict(Key=unsigned(key_size), Index=unsigned(index_size))
    names = "order", "values", "firsts", "inverse", "bounds"
    results = {name: Given(number) for number, name in enumerate(names, len(_MARKS))}
    spec = kernel("unique/write_runs.cu", **types, kThreads=THREADS)
    return Plan((Launch(spec, tiles, THREADS, (_MARKS, results)),))


def plan_packing(device: DeviceFacts, key: Format, rows: int, columns: int, key_bits: int) -> Plan:
    """Takes the addresses of a matrix and of the words. Its notes are the words in a row."""
    words_in_row = ceil_div(columns, 64 // key_bits)
    job = dict(
        word_count=rows * words_in_row, columns=columns, words_in_row=divisor(words_in_row, 64)
    )
    job |= dict(columns_in_word=64 // key_bits, key_bits=key_bits)
    spec = kernel("unique/pack_columns.cu", Dtype=key.cuda, kThreads=THREADS)
    arguments = dict(rows=Given(0), words=Given(1)), job
    launch = Launch(spec, ceil_div(rows * words_in_row, THREADS), THREADS, arguments)
    return Plan((launch,), notes=words_in_row)


def common_plans(device: DeviceFacts, dtype: DType) -> Iterator[Plan]:
    key = FORMATS[dtype]
    yield from (plan_marking(device, key, 0, 1), plan_writing(device, key.size, 4, 1))
    if key.size <= 4:
        yield plan_packing(device, key, 1, 1, 8 * key.size)
