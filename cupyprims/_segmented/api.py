"""The public functions that sort segments, or select in them."""

from typing import Any

from numpy.typing import DTypeLike

from cupyprims._core import arrays, dtypes, outputs
from cupyprims._core.arrays import Array, ArrayLike, allocate
from cupyprims._core.axes import as_integer
from cupyprims._core.dtypes import FORMATS, mean_dtype
from cupyprims._core.graphs import capturable
from cupyprims._results import KeysValues, ValuesIndices
from cupyprims._segmented import run
from cupyprims._segmented.offsets import Ragged
from cupyprims._select.api import Mode, is_largest
from cupyprims._select.problem import Goal
from cupyprims._select.quantiles import take_q
from cupyprims._select.ranks import Method
from cupyprims._sort.api import Kind, bit_range, is_stable, take_values


@capturable
def sort(
    a: ArrayLike,
    offsets: Any,
    *,
    kind: Kind | None = None,
    stable: bool | None = None,
    descending: bool = False,
    out: Array | None = None,
    begin_bit: int = 0,
    end_bit: int | None = None,
    validate: bool = True,
) -> Array:
    """Return a copy with each segment in order. Elements outside the segments stay where they are.

    Parameters
    ----------
    a, offsets, validate
        As for `min`.
    kind, stable, descending, out, begin_bit, end_bit
        As for `cupyprims.sort`.

    Examples
    --------
    >>> cupyprims.segmented.sort(cupy.asarray([4, 1, 9, 9, 2]), [0, 2, 2, 5]).tolist()
    [1, 4, 2, 9, 9]
    """
    ragged = Ragged(a, "a", offsets, validate)
    a, bits, stable = (
        ragged.array,
        bit_range(ragged.dtype, begin_bit, end_bit),
        is_stable(kind, stable),
    )
    if out is not None:
        outputs.check_out(out, a.shape, a.dtype)
    fits = (
        out is not None
        and arrays.is_contiguous(out)
        and not any(arrays.overlap(out, x) for x in (a, ragged.offsets))
    )
    result = out if fits else allocate(a.shape, a.dtype)
    run.sort_into(ragged, result, None, descending, bits, stable)
    if out is None or fits:
        return result
    arrays.copy_bits(out, result)
    return out


@capturable
def argsort(
    a: ArrayLike,
    offsets: Any,
    *,
    kind: Kind | None = None,
    stable: bool | None = None,
    descending: bool = False,
    index_dtype: DTypeLike | None = None,
    begin_bit: int = 0,
    end_bit: int | None = None,
    validate: bool = True,
) -> Array:
    """Return the indices that sort each segment, counted from its start. Always stable.

    An element outside the segments has -1.

    Parameters
    ----------
    a, offsets, kind, stable, descending, begin_bit, end_bit, validate
        As for `sort`.
    index_dtype : dtype, optional
        A signed integer dtype that holds the length of ``a``; int64 by default.

    Examples
    --------
    >>> cupyprims.segmented.argsort(cupy.asarray([4, 1, 9, 9, 2]), [0, 2, 2, 5]).tolist()
    [1, 0, 2, 0, 1]
    """
    ragged = Ragged(a, "a", offsets, validate)
    bits, _ = bit_range(ragged.dtype, begin_bit, end_bit), is_stable(kind, stable)
    indices = _empty_indices(ragged.array, index_dtype)
    run.sort_into(ragged, None, indices, descending, bits)
    return indices


@capturable
def sort_with_indices(
    a: ArrayLike,
    offsets: Any,
    *,
    descending: bool = False,
    index_dtype: DTypeLike | None = None,
    begin_bit: int = 0,
    end_bit: int | None = None,
    validate: bool = True,
) -> ValuesIndices:
    """Return ``(values, indices)``: a stable `sort` and `argsort` for the price of one.

    The arguments are those of `argsort`.

    Examples
    --------
    >>> a = cupy.asarray([4, 1, 9, 9, 2])
    >>> [x.tolist() for x in cupyprims.segmented.sort_with_indices(a, [0, 2, 5])]
    [[1, 4, 2, 9, 9], [1, 0, 2, 0, 1]]
    """
    ragged = Ragged(a, "a", offsets, validate)
    a, bits = ragged.array, bit_range(ragged.dtype, begin_bit, end_bit)
    indices, values = _empty_indices(a, index_dtype), allocate(a.shape, a.dtype)
    run.sort_into(ragged, values, indices, descending, bits)
    return ValuesIndices(values, indices)


@capturable
def sort_by_key(
    keys: ArrayLike,
    values: ArrayLike,
    offsets: Any,
    *,
    descending: bool = False,
    begin_bit: int = 0,
    end_bit: int | None = None,
    validate: bool = True,
) -> KeysValues:
    """Return ``(keys, values)``, with each segment of both in the stable order of its keys.

    Parameters
    ----------
    keys, offsets, descending, begin_bit, end_bit, validate
        As for `sort`.
    values : array on the GPU
        Of the keys' shape, and any dtype.

    Examples
    --------
    >>> keys, values = cupy.asarray([2, 1, 1, 0]), cupy.asarray([0.5, 1.5, 2.5, 3.5])
    >>> [x.tolist() for x in cupyprims.segmented.sort_by_key(keys, values, [0, 2, 4])]
    [[1, 2, 0, 1], [1.5, 0.5, 3.5, 2.5]]
    """
    ragged = Ragged(keys, "keys", offsets, validate)
    keys, bits = ragged.array, bit_range(ragged.dtype, begin_bit, end_bit)
    values = arrays.contiguous(take_values(values, keys.shape))
    result = KeysValues(allocate(keys.shape, keys.dtype), allocate(keys.shape, values.dtype))
    run.sort_into(ragged, *result, descending, bits, values=values)
    return result


@capturable
def top_k(
    a: ArrayLike,
    offsets: Any,
    k: int,
    *,
    mode: Mode = "largest",
    index_dtype: DTypeLike | None = None,
    fill: Any = None,
    validate: bool = True,
) -> ValuesIndices:
    """Return ``(values, indices)`` of each segment's k largest or smallest elements, in order.

    Both have the shape ``(segments, k)``. What a segment is too short for has the index -1.

    Parameters
    ----------
    a, offsets, validate
        As for `min`.
    k : int
        At least 0.
    mode : {"largest", "smallest"}, optional
    index_dtype : dtype, optional
        As for `argsort`.
    fill : number, optional
        The value that goes with an index of -1: by default NaN, or 0 for integers.

    Examples
    --------
    >>> [x.tolist() for x in cupyprims.segmented.top_k(cupy.asarray([4, 2, 9, 9]), [0, 1, 4], 2)]
    [[[4, 0], [9, 9]], [[0, -1], [1, 2]]]
    """
    descending, k = is_largest(mode), as_integer(k, "k")
    if k < 0:
        raise ValueError(f"k must be at least 0, not {k}")
    return run.top(Ragged(a, "a", offsets, validate), k, descending, fill, index_dtype)


@capturable
def median(a: ArrayLike, offsets: Any, *, ignore_nan: bool = False, validate: bool = True) -> Array:
    """Return the `cupyprims.median` of each segment, or NaN if it is empty.

    The arguments are those of `min`.

    Examples
    --------
    >>> cupyprims.segmented.median(cupy.asarray([4, 1, 9, 9, 2]), [0, 2, 2, 5]).tolist()
    [2.5, nan, 9.0]
    """
    ragged = Ragged(a, "a", offsets, validate)
    return run.medians(ragged, mean_dtype(ragged.dtype), ignore_nan)


@capturable
def quantile(
    a: ArrayLike,
    offsets: Any,
    q: Any,
    *,
    method: Method = "linear",
    ignore_nan: bool = False,
    validate: bool = True,
) -> Array:
    """Return the `cupyprims.quantile` of each segment, with the axes of ``q`` first.

    An empty segment has NaN, or 0 where the result is an integer.

    Parameters
    ----------
    a, offsets, ignore_nan, validate
        As for `min`.
    q, method
        As for `cupyprims.quantile`.

    Examples
    --------
    >>> cupyprims.segmented.quantile(cupy.asarray([4, 2, 9, 9, 1]), [0, 2, 5], [0.25, 1]).tolist()
    [[2.5, 5.0], [4.0, 9.0]]
    """
    ragged = Ragged(a, "a", offsets, validate)
    quantiles = take_q(ragged.dtype, q, 1, method)
    dtype = quantiles.dtype if FORMATS[quantiles.dtype].is_float else ragged.dtype
    goal = Goal.NANQUANTILES if ignore_nan and ragged.format.is_float else Goal.QUANTILES
    result = run.statistics(ragged, goal, dtype, quantiles)
    return result.reshape(*quantiles.shape, ragged.total).astype(quantiles.dtype, copy=False)


def _empty_indices(a: Array, dtype: DTypeLike | None) -> Array:
    return allocate(a.shape, dtypes.index_dtype_for(dtype, a.size, "index_dtype"))
