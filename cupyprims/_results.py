"""The named tuples that functions with several results return."""

from typing import NamedTuple

from cupyprims._core.arrays import Array


class MinMax(NamedTuple):
    """The result of `minmax`."""

    min: Array
    max: Array


class MinMaxIndices(NamedTuple):
    """The result of `minmax_with_indices`, in NPP's order."""

    min: Array
    argmin: Array
    max: Array
    argmax: Array


class ValuesIndices(NamedTuple):
    """Elements of an array, and where each stood in it."""

    values: Array
    indices: Array


class KeysValues(NamedTuple):
    """The result of `sort_by_key`."""

    keys: Array
    values: Array


class UniqueCounts(NamedTuple):
    """The result of `unique_counts`."""

    values: Array
    counts: Array


class UniqueInverse(NamedTuple):
    """The result of `unique_inverse`."""

    values: Array
    inverse_indices: Array


class UniqueAll(NamedTuple):
    """The result of `unique_all`."""

    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array
