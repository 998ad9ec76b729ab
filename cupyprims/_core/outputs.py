"""The checks of an ``out`` argument."""

from typing import Any

import cupy

from cupyprims._core import arrays, casts, graphs, layout
from cupyprims._core.dtypes import DType, format_of
from cupyprims._core.launcher import prepare
from cupyprims._core.layout import Shape
from cupyprims._core.plans import Plan


def check_out(out: Any, shape: Shape, dtype: DType | None, name: str = "out") -> None:
    """A ``dtype`` of None admits any that the library takes."""
    device = take_out(out, name)
    check_fit(out, shape, dtype, name)
    if not out._c_contiguous:
        prepare(check_elements_apart, device, (name, out.itemsize), shape, out.strides)
    if dtype is None:
        format_of(out.dtype, name)


def take_out(out: Any, name: str = "out") -> int:
    if not isinstance(out, cupy.ndarray):
        raise TypeError(f"{name} must be a cupy.ndarray; make one with cupy.empty or cupy.asarray")
    return arrays.take_in(out, name)[1]


def check_fit(out: Any, shape: Shape, dtype: DType | None, name: str = "out") -> None:
    """``out`` is anything that has a shape and a dtype, so that a plan can check it."""
    if out.shape != shape:
        raise ValueError(f"{name} must have the result's shape {shape}, not {out.shape}")
    if dtype is not None and out.dtype != dtype:
        raise ValueError(f"{name} must have the result's dtype {dtype}, not {out.dtype}")


def check_elements_apart(_: Any, name: str, itemsize: int, shape: Shape, strides: Shape) -> Plan:
    """This is a planner without launches, so that the check is cached as plans are."""
    if layout.overlaps_itself(shape, strides, itemsize):
        raise ValueError(
            f"{name} is a broadcast view, or another whose elements overlap; pass a copy"
        )
    return Plan()


def check_cast(dtype: DType, out_dtype: DType, name: str = "out") -> None:
    """Refuses an ``out`` for results in the range of ``dtype``, where the dtypes alone decide.

    Whether the values fit an integer ``out`` is checked after the launch.
    """
    if not casts.may_not_fit(dtype, out_dtype):
        return
    if dtype.kind == "c":
        raise TypeError(f"{name} has dtype {out_dtype}, which cannot hold a complex result")
    if graphs.is_capturing(cupy.cuda.get_current_stream()):
        raise TypeError(
            f"{name} has dtype {out_dtype}, which may not hold a result of {dtype}, and a graph "
            f"cannot wait to check that; pass an {name} of {dtype}"
        )
