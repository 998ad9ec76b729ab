"""The ways to sort long rows, in the order in which they try; see docs/architecture.md.

The host offers those that suit the request and the length, and the device chooses by the keys.
"""

from cupyprims._core.stages import Pointer, Scratch, Stage
from cupyprims._sort.problem import Request, Rows
from cupyprims._sort.regimes import buckets, counting, long_rows, presorted
from cupyprims._sort.regimes.bucket_layout import layout_for
from cupyprims._sort.regimes.common import Means


def stages(
    request: Request, rows: Rows, places: tuple[Pointer, ...], scratch: Scratch, means: Means
) -> tuple[Stage, ...]:
    length, is_one_row = rows.length, rows.total == 1
    if is_one_row and counting.suits(request, length, means):
        return (counting.stage(request, length, places, scratch, means),)

    first_cleared = scratch.bytes  # one memset clears every strategy's tables
    layout = layout_for(request, length, means) if is_one_row else None
    tables = buckets.allot_tables(layout, scratch) if layout else ()
    passes = long_rows.passes(request, rows, places, scratch, means)

    offered = []
    if is_one_row and presorted.suits(request, length, means):
        offered.append(presorted.stage(request, length, passes, means))
    if layout:
        offered.append(buckets.stage(layout, passes, tables))
    first, *later = *offered, Stage(passes.memory, passes.steps)
    return first._replace(cleared=range(first_cleared, passes.end_of_tables)), *later
