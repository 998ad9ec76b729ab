"""Gives each row of a matrix one number, which orders and equals as the row does.

Adjacent columns are packed into words, and the words replaced by their ranks, which are narrow
enough to be packed again. So the number of sorts grows only with the logarithm of the width.
"""

import numpy

from cupyprims._core import arrays, runtime
from cupyprims._core.arrays import Array
from cupyprims._core.dtypes import FORMATS, DType
from cupyprims._core.launcher import prepare
from cupyprims._reduce import api as extremes
from cupyprims._rows.intake import Keys
from cupyprims._rows.rank_rule import RankRule
from cupyprims._unique.marks import Marks, NanRuns, Runs
from cupyprims._unique.plan import plan_packing

_WORD: DType = numpy.dtype(numpy.uint64)


def row_numbers(rows: Array) -> Array:
    """Takes a contiguous, aligned matrix. As in NumPy, a row with a NaN equals no other."""
    if not rows.size:
        numbers = arrays.allocate(rows.shape[:1], _WORD)
        numbers[...] = 0
        return numbers
    words = rows if rows.itemsize > 4 else _packed(rows, 8 * rows.itemsize)
    while words is rows or words.shape[1] > 1:
        marks, ranks = _ranked(words, NanRuns.IF_TIED)
        # If a row's ranks fit one word however many they are, nothing need wait for their count.
        fit_one_word = words.shape[1] * words.size.bit_length() <= 64
        count = words.size if fit_one_word else _count_of(marks)
        words = _packed(ranks, max(count - 1, 1).bit_length())
    numbers = words.reshape(-1)

    if FORMATS[rows.dtype].is_float and (greatest := extremes.max(rows).get()) != greatest:
        # Equal rows have equal maxima, unless those are NaN: these then rank in input order.
        marks, tie_breakers = _ranked(extremes.max(rows, axis=1), NanRuns.NEVER)
        return _ranked(numbers, NanRuns.NEVER)[1] * _count_of(marks) + tie_breakers
    return numbers


def _ranked(a: Array, nans: NanRuns) -> tuple[Marks, Array]:
    """Returns the marks of the distinct elements, and each element's rank among them."""
    runs = Runs(Keys(a, "ar", None), nans, True, RankRule())
    runs.write_ranks(ranks := arrays.allocate(a.shape, _WORD))
    return runs.marks, ranks


def _count_of(marks: Marks) -> int:
    if (count := marks.count()) > 1 << 32:  # two ranks must fit a word
        raise ValueError("ar has more than 2**32 distinct parts of rows; take it in pieces")
    return count


def _packed(rows: Array, key_bits: int) -> Array:
    request = (FORMATS[rows.dtype],)
    width, launch = prepare(plan_packing, runtime.current_device(), request, *rows.shape, key_bits)
    words = arrays.allocate((rows.shape[0], width), _WORD)
    launch(rows.data.ptr, words.data.ptr)
    return words
