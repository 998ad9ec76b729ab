"""The ways to sort long rows, in the order in which they try; see docs/architecture.md.

The host offers those that suit the request and the length, and the device chooses by the keys.
"""

from cupyprims._sort.problem import Request, Rows
from cupyprims._sort.regimes import buckets, counting, long_rows, presorted
from cupyprims._sort.regimes.common import Means, Pointer, Scratch, Stage, Step


def stages(
    request: Request, rows: Rows, places: tuple[Pointer, ...], scratch: Scratch, means: Means
) -> tuple[Stage, ...]:
    length = rows.length
    if rows.total > 1:
        return (long_rows.stage(request, rows, places, scratch, means),)
    if counting.suits(request, length, means):
        return (counting.stage(request, length, places, scratch, means),)

    first_cleared = scratch.bytes  # one memset clears every strategy's tables
    layout = buckets.layout_for(request, length, means)
    tables = layout.allot_tables(scratch) if layout else ()
    digits = long_rows.stage(request, rows, places, scratch, means)

    offered = []
    if presorted.suits(request, length, means):
        copy = Step(presorted.launch(request, length, means), digits.steps[0].constants)
        offered.append(Stage(digits.memory, (copy,)))
    if layout:
        offered.append(buckets.stage(layout, digits, tables))
    first, *later = *offered, digits._replace(cleared=range(0))
    return first._replace(cleared=range(first_cleared, digits.cleared.stop)), *later
