"""Checks a search for extremes, and boils its arrays down to kept and reduced axes."""

import functools
from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple

from cupyprims._core import layout
from cupyprims._core.axes import Axes, reduced_axes
from cupyprims._core.dtypes import INT64, DType, Format, format_of, index_dtype_for, unsigned
from cupyprims._core.layout import Axis, Placement, Shape
from cupyprims._core.specs import KernelSpec, parameters
from cupyprims._reduce.tuning import Tuning

# `Output` in cuda/reduce/search.cuh.
MIN, ARGMIN, MAX, ARGMAX, PTP = range(5)
MAX_OUTPUTS = 4


class Search(NamedTuple):
    """What a public function asks for."""

    outputs: tuple[int, ...]
    axis: Axes = None
    keepdims: bool = False
    ignore_nan: bool = False
    index_dtype: Any = None  # as the caller spelled it

    @property
    def finds_indices(self) -> bool:
        return ARGMIN in self.outputs or ARGMAX in self.outputs


class Results(NamedTuple):
    shape: Shape
    dtypes: tuple[DType, ...]  # in the search's order


@functools.lru_cache(maxsize=1024)
def results_of(dtype: DType, shape: Shape, search: Search) -> Results:
    """Checks the search, and says what it returns."""
    format_of(dtype, "a")
    if PTP in search.outputs and dtype.kind == "b":
        raise TypeError("a has dtype bool, which cannot be subtracted; pass a.view('uint8')")
    axes = reduced_axes(shape, search.axis)
    index_dtype = index_dtype_for(search.index_dtype, prod(shape[i] for i in axes), "dtype")
    return Results(
        tuple(
            1 if i in axes else extent
            for i, extent in enumerate(shape)
            if search.keepdims or i not in axes
        ),
        tuple(index_dtype if output in (ARGMIN, ARGMAX) else dtype for output in search.outputs),
    )


def candidate_bytes(element: Format, place_bytes: int) -> int:
    """The size of ``Candidate`` in cuda/reduce/candidate.cuh. ``Nowhere`` takes no bytes."""
    key = max(element.size, 4)
    if place_bytes == 0 or (place_bytes == 2 and element.size <= 2):
        return key
    return 2 * max(key, place_bytes)


@dataclass(frozen=True)
class Problem:
    """``Problem`` in cuda/reduce/search.cuh, with what specialises a kernel for it."""

    element: Format
    search: Search
    index_size: int
    count_size: int
    tracks_places: bool
    misalignment: int  # of the first element of output zero, which is `origin` bytes in
    origin: int
    kept: list[Axis]  # in memory order and ascending; the stride is the input's
    reduced: list[Axis]  # in logical order, and at least one; strides in bytes, then in indices
    results: list[Axis]  # the kept axes again, with a stride for each result
    result_origins: tuple[int, ...]
    aligned_results: bool

    @property
    def outputs(self) -> int:
        return prod(axis.extent for axis in self.kept)

    @property
    def length(self) -> int:
        return prod(axis.extent for axis in self.reduced)

    @property
    def bytes(self) -> int:
        return self.outputs * self.length * self.element.size

    @property
    def finds(self) -> tuple[bool, bool]:
        """Whether it needs the minimum, and whether the maximum."""
        outputs = set(self.search.outputs)
        return bool(outputs & {MIN, ARGMIN, PTP}), bool(outputs & {MAX, ARGMAX, PTP})

    @property
    def sides(self) -> int:
        return sum(self.finds)

    @property
    def partial_bytes(self) -> int:
        return self.found_bytes(self.count_size)

    def found_bytes(self, place_bytes: int) -> int:
        return self.sides * candidate_bytes(self.element, place_bytes * self.tracks_places)

    def walk(self) -> list[Axis]:
        """The reduced axes in memory order, with strides in bytes and in places."""
        steps = layout.c_strides([axis.extent for axis in self.reduced], 1)
        pairs = zip(self.reduced, steps, strict=True)
        return layout.in_memory_order(Axis(a.extent, (a.stride, step)) for a, step in pairs)

    def is_aligned(self, boundary: int, axes: list[Axis]) -> bool:
        """Whether every step along ``axes`` from the first element lands on such a boundary."""
        return not any(x % boundary for x in (self.misalignment, *(axis.stride for axis in axes)))

    @property
    def aligned_input(self) -> bool:
        return self.is_aligned(self.element.alignment, self.kept + self.reduced)

    @property
    def _ranks(self) -> tuple[int, int, int]:
        # One kernel serves every axis of a contiguous array, with kept axes on one side or on both.
        return max(len(self.kept), 2), len(self.reduced), max(len(self.results), 1)

    def axes_words(self, axes: list[Axis], rank: int, maps: int) -> tuple[int, ...]:
        return layout.axes_words(axes, rank, maps, 8 * self.count_size)

    def words(self, splits: int, last_block_combines: bool) -> tuple[int, ...]:
        kept_rank, reduced_rank, result_rank = self._ranks
        return (
            *(self.origin, self.outputs, self.length, *layout.divisor_words(splits)),
            last_block_combines,
            *self.axes_words(self.kept, kept_rank, 1),
            *self.axes_words(self.reduced, reduced_rank, 2),
            *self.axes_words(self.results, result_rank, len(self.result_origins)),
            *self.result_origins,
        )

    def kernel(
        self, name: str, types: dict[str, str] | None = None, shared_bytes: int = 0, **tuned: int
    ) -> KernelSpec:
        outputs = self.search.outputs
        skips_nans = self.search.ignore_nan and self.element.is_float
        common = {
            "Dtype": self.element.cuda,
            "Count": unsigned(self.count_size),
            "Index": unsigned(self.index_size),
        }
        declared = parameters(
            common | (types or {}),
            **dict(zip(("kFindsMin", "kFindsMax"), self.finds, strict=True)),
            kNans="Nans::kLast" if skips_nans else "Nans::kFirst",
            kTracksPlaces=self.tracks_places,
            kResultCount=len(outputs),
            kResults="0x" + "".join(map(str, reversed(outputs))),
            **dict(zip(("kKeptRank", "kReducedRank", "kResultRank"), self._ranks, strict=True)),
            kAlignedInput=self.aligned_input,
            kAlignedResults=self.aligned_results,
            kPartialBytes=self.partial_bytes,
            **tuned,
        )
        return KernelSpec(f"reduce/{name}.cu", declared, shared_bytes)


def pose(
    dtype: DType,
    shape: Shape,
    placement: Placement,
    search: Search,
    targets: tuple[Placement, ...],
    tuning: Tuning,
) -> Problem:
    """The problem of a checked search with results that are not empty, placed at ``targets``."""
    element = format_of(dtype, "a")
    result_shape, result_dtypes = results_of(dtype, shape, search)
    axes = reduced_axes(shape, search.axis)
    strides = placement.strides_of(shape, element.size)
    tracks_places = element.is_complex or search.finds_indices

    # A broadcast axis repeats one element, whose first copy wins.
    steps = layout.c_strides([shape[i] for i in axes], 1)
    reduced = [Axis(shape[i], (strides[i], s)) for i, s in zip(axes, steps, strict=True)]
    reduced, origin = [axis for axis in reduced if axis.stride], 0
    if not tracks_places:  # any order will do, so take memory's
        unordered = [Axis(axis.extent, (axis.stride, 0)) for axis in reduced]
        reduced, (origin, _) = layout.ascending(layout.in_memory_order(unordered), 2)
    reduced = layout.merged(reduced) or [Axis(1, (0, 0))]

    result_strides = [
        target.strides_of(result_shape, result.itemsize)
        for target, result in zip(targets, result_dtypes, strict=True)
    ]
    kept = [
        Axis(shape[i], (strides[i], *(s[i if search.keepdims else n] for s in result_strides)))
        for n, i in enumerate(i for i in range(len(shape)) if i not in axes)
        if shape[i] > 1
    ]
    kept, origins = layout.ascending(layout.in_memory_order(kept), 1 + len(targets))
    origin += origins[0]
    alignments = [format_of(result, "out").alignment for result in result_dtypes]
    aligned_results = not any(
        offset % alignment
        for n, (target, alignment) in enumerate(zip(targets, alignments, strict=True))
        for offset in (target.misalignment, *(axis.strides[1 + n] for axis in kept))
    )

    largest_count = max(prod(axis.extent for axis in group) for group in (kept, reduced))
    dtype_of = dict(zip(search.outputs, result_dtypes, strict=True))
    return Problem(
        element,
        search,
        index_size=dtype_of.get(ARGMIN, dtype_of.get(ARGMAX, INT64)).itemsize,
        count_size=4 if largest_count < tuning.count_limit else 8,
        tracks_places=tracks_places,
        misalignment=(placement.misalignment + origin) % 16,
        origin=origin,
        kept=layout.merged(Axis(axis.extent, axis.strides[:1]) for axis in kept),
        reduced=reduced,
        results=layout.merged(Axis(axis.extent, axis.strides[1:]) for axis in kept),
        result_origins=origins[1:],
        aligned_results=aligned_results,
    )
