"""What every selection kernel is given; see cuda/select/job.cuh."""

from collections.abc import Callable
from typing import NamedTuple

from cupyprims._core.dtypes import unsigned
from cupyprims._core.layout import divisor_words
from cupyprims._core.specs import DeviceFacts, KernelSpec, Launch, parameters
from cupyprims._core.stages import Pointer, Stage, Step, Words
from cupyprims._select.problem import ARRAYS, INDICES, KEYS, VALUES, Goal, Pick, Request
from cupyprims._select.tuning import Tuning
from cupyprims._sort.problem import Rows
from cupyprims._sort.regimes.common import rows_argument
from cupyprims._sort.tuning import Tuning as SortTuning

CALLERS_ARRAYS = tuple(map(Pointer, ARRAYS))


class Means(NamedTuple):
    """What a plan may use."""

    device: DeviceFacts
    tuning: Tuning
    sort_tuning: SortTuning


class Job(NamedTuple):
    request: Request
    rows: Rows
    means: Means

    @property
    def position_size(self) -> int:
        return 4 if self.rows.length < self.means.tuning.narrow_position_limit else 8

    @property
    def entry_size(self) -> int:
        return 8 if self.request.key.size + self.position_size <= 8 else 16

    @property
    def sorts_top(self) -> bool:
        """Whether the kernel puts the top k in order, by comparing all pairs."""
        request, tuning = self.request, self.means.tuning
        # A block gathers up to half the most with fewer rounds than it can split them off.
        most = tuning.most_sorted if request.wants_order else tuning.most_sorted // 2
        is_cheap = request.k**2 <= tuning.most_pairs_per_key * self.rows.length
        return request.goal is Goal.TOP and request.k <= most and is_cheap

    @property
    def _most_picks(self) -> int:
        return self.means.tuning.picks_in_launch if self.request.goal is Goal.QUANTILES else 1

    def kernel(self, name: str, shared_bytes: int = 0, **constants: int | str) -> KernelSpec:
        request, rows = self.request, rows_argument(self.rows, self.means.sort_tuning)
        types = {
            "Dtype": request.key.cuda,
            "ResultDtype": request.result.cuda,
            "Count": rows.count_type,
            "Position": unsigned(self.position_size),
        }
        declared = parameters(
            types,
            kGoal=f"Goal::{request.goal}",
            kRank=rows.rank,
            kMostPicks=self._most_picks,
            **constants,
        )
        return KernelSpec(f"select/{name}.cu", declared, shared_bytes)

    @property
    def words(self) -> Words:
        picks = self.request.picks
        return (
            *rows_argument(self.rows, self.means.sort_tuning).words,
            -self.request.descending,
            self.sorts_top,
            *divisor_words(len(picks)),
            *(word for pick in picks for word in pick),
            *Pick(0) * (self._most_picks - len(picks)),
        )

    def stages(self, launch_for: Callable[[int], Launch]) -> tuple[Stage, ...]:
        """``launch_for(count)`` for each batch of picks, on the caller's arrays."""
        stages = []
        for first in range(0, len(self.request.picks), self._most_picks):
            picks = self.request.picks[first : first + self._most_picks]
            batch = self._replace(request=self.request._replace(picks=picks))
            values = Pointer(VALUES, first * self.rows.along.strides[VALUES])
            step = Step(launch_for(len(picks)), (batch.words,))
            stages.append(Stage((Pointer(KEYS), values, Pointer(INDICES)), (step,)))
        return tuple(stages)
