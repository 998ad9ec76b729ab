"""Plans the extremes of segments; see cuda/reduce/segments.cuh."""

from typing import Any

from cupyprims._core.dtypes import Format, unsigned
from cupyprims._core.plans import Given, Launch, Plan, Scratch
from cupyprims._core.specs import PACK_BYTES, DeviceFacts, ceil_div, kernel
from cupyprims._reduce import tuning
from cupyprims._rows.segments import FILL, VERDICT, Segments

_CUT_BYTES = 16
_CANDIDATE_BYTES = 16


def plan_extremes(
    device: DeviceFacts,
    offset: Format,
    element: Format,
    index_size: int,
    finds_min: bool,
    finds_max: bool,
    ignore_nan: bool,
    checks: bool,
    size: int,
    total: int,
) -> Plan:
    """Takes the addresses of the elements, and then of the values and the indices of the first
    extreme, or 0. Those of the second come after the values that all plans for segments take.
    """
    segments, sides, scratch = Segments(offset, size, total), finds_min + finds_max, Scratch()
    threads, packs = tuning.SEGMENT_THREADS, tuning.SEGMENT_PACKS
    tile_size = (threads * packs - 1) * (PACK_BYTES // element.size)
    tiles = (size + total) // tile_size + 1
    cuts = scratch.allot((tiles + 1) * _CUT_BYTES)
    ends = scratch.allot(tiles * 2 * sides * _CANDIDATE_BYTES)

    cut_threads, checked = tuning.CUT_THREADS, tuning.CUT_THREADS * tuning.CHECKED_OFFSETS
    searching_blocks = ceil_div(tiles + 1, cut_threads)
    cutting = dict(
        offsets=segments.offsets,
        verdict=VERDICT,
        cuts=cuts,
        tiles=tiles,
        tile_size=tile_size,
        searching_blocks=searching_blocks,
    )
    cut = kernel("reduce/cut_tiles.cu", kThreads=cut_threads, kItems=tuning.CHECKED_OFFSETS)

    dtype, flip = element.for_ranking(descending=not finds_min)
    memory = dict(
        elements=Given(0),
        values=(Given(1), Given(8)),
        indices=(Given(2), Given(9)),
        cuts=cuts,
        ends=ends,
    )
    job = dict(offsets=segments.offsets, length=size, tiles=tiles, flip=flip, fill=FILL)
    nans = "Nans::kLast" if ignore_nan and element.is_float else "Nans::kFirst"
    common: dict[str, Any] = dict(
        Index=unsigned(index_size), kSides=sides, kTracksPositions=True, kTileSize=tile_size
    )
    search = kernel(
        "reduce/segment_tiles.cu",
        tile_size * max(element.size, 2) + 3 * PACK_BYTES,  # a mark takes two bytes
        Dtype=dtype,
        kNans=nans,
        **common,
        kThreads=threads,
        kPacks=packs,
        kLaneShare=tuning.LANE_SHARE,
    )
    join_threads, team_bits = tuning.JOIN_THREADS, tuning.JOIN_TEAM_BITS
    join = kernel(
        "reduce/join_tiles.cu",
        Dtype=dtype,
        kNans=nans,
        **common,
        kThreads=join_threads,
        kTeamBits=team_bits,
    )
    launches = (
        Launch(
            cut, searching_blocks + checks * ceil_div(total + 1, checked), cut_threads, (cutting,)
        ),
        Launch(search, tiles, threads, (memory, job)),
        Launch(join, ceil_div(tiles << team_bits, join_threads), join_threads, (memory, job)),
    )
    return Plan(launches, scratch, pauses=True)
