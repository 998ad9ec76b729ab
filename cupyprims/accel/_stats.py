"""How many calls were taken, and why the others were handed back."""

import collections
from typing import NamedTuple

_MOST_REASONS = 16  # for each function: an error's message may name a shape, and so never repeat


class Calls(NamedTuple):
    """The calls of one function or method."""

    taken: int
    handed_back: dict[str, int]  # by reason


class Stats(dict[str, Calls]):
    """`Calls` by name, such as "cupy.sort" or "ndarray.argmax". It prints as a table."""

    def __str__(self) -> str:
        width = max([18, *map(len, self)])
        lines = [f"{'cupyprims.accel':<{width}}{'taken':>10}{'handed back':>14}"]
        for name, (taken, handed_back) in self.items():
            lines.append(f"{name:<{width}}{taken:>10,}{sum(handed_back.values()):>14,}")
            lines += (f"    {count:,} x {reason}" for reason, count in handed_back.items())
        return "\n".join(lines)


class Tally:
    """One route's counts. They rely on the GIL, because a lock would slow every call."""

    __slots__ = ("handed_back", "taken")

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.taken = 0
        self.handed_back: dict[str, int] = {}

    def hand_back(self, reason: str) -> None:
        counts = self.handed_back
        if reason not in counts and len(counts) >= _MOST_REASONS:
            reason = "other reasons"
        counts[reason] = counts.get(reason, 0) + 1


TALLIES: collections.defaultdict[str, Tally] = collections.defaultdict(Tally)


def stats(*, reset: bool = False) -> Stats:
    """Return this process's calls so far: those taken, and those handed back to CuPy.

    Parameters
    ----------
    reset : bool, optional
        Start again from zero afterwards.

    Examples
    --------
    >>> _ = cupyprims.accel.stats(reset=True)
    >>> with cupyprims.accel.enabled():
    ...     _ = cupy.sort(cupy.asarray([3, 1, 2])), cupy.sort(cupy.asarray([]))
    >>> cupyprims.accel.stats()["cupy.sort"]
    Calls(taken=1, handed_back={'nothing to compute': 1})
    """
    counted = Stats()
    for name, tally in sorted(TALLIES.items()):
        reasons = {str(reason): count for reason, count in tally.handed_back.copy().items()}
        if tally.taken or reasons:
            counted[name] = Calls(tally.taken, reasons)
        if reset:
            tally.clear()
    return counted
