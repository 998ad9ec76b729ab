"""Compiling ahead of use, and reporting the set-up."""

import importlib
import itertools
import os
import platform
import sys
from collections.abc import Iterable
from typing import Any

import cupy
import numpy
from numpy.typing import DTypeLike

from cupyprims._border import plan as border_plan
from cupyprims._core import runtime, specs
from cupyprims._core.dtypes import FORMATS, DType, format_of
from cupyprims._core.specs import DeviceFacts, KernelSpec
from cupyprims._elementwise import plan as elementwise_plan
from cupyprims._filter import plan as filter_plan
from cupyprims._label import plan as label_plan
from cupyprims._reduce import plan as reduce_plan
from cupyprims._search import plan as search_plan
from cupyprims._segmented import plan as segmented_plan
from cupyprims._select import chunks as select_chunks
from cupyprims._select import plan as select_plan
from cupyprims._sort import plan as sort_plan
from cupyprims._unique import plan as unique_plan
from cupyprims._version import __version__

_FAMILIES = (
    reduce_plan,
    sort_plan,
    select_plan,
    select_chunks,
    unique_plan,
    search_plan,
    border_plan,
    filter_plan,
    segmented_plan,
    label_plan,
    elementwise_plan,
)


def common_kernels(
    device: DeviceFacts, dtypes: Iterable[DType], most_plans: int | None = None
) -> list[KernelSpec]:
    """The kernels that the planners choose for each family's common calls, or for its first few."""
    launches = {
        launch.kernel: launch
        for dtype, family in itertools.product(dtypes, _FAMILIES)
        for plan in itertools.islice(family.common_plans(device, dtype), most_plans)
        for launch in plan.launches
    }
    return [launch.checked_kernel for launch in launches.values()]


def default_kernels(device: DeviceFacts) -> list[KernelSpec]:
    """One from each ``.cu`` file, for float32 if that uses the file, and otherwise for uint8."""
    kernels = common_kernels(device, map(numpy.dtype, ("f4", "u1")), most_plans=10)
    return list({kernel.path: kernel for kernel in reversed(kernels)}.values())


def _may_choose_device_later() -> bool:
    """Whether the process may yet fork or set CUDA_VISIBLE_DEVICES, which compiling would spoil."""
    # A program that is started under accel knows nothing of this import.
    is_hosting = any(argument.endswith("cupyprims.accel") for argument in sys.orig_argv)
    # A spawned worker imports the main script before it is told its device.
    processes = sys.modules.get("multiprocessing")
    is_child = processes is not None and processes.current_process().name != "MainProcess"
    # Python runs a package before its submodule, but has locked the submodule's name by then.
    importing = vars(importlib)["_bootstrap"]._module_locks
    return is_hosting or is_child or "distributed" in sys.modules or "cupyprims.dask" in importing


_DEFAULT_MODE = "lazy" if _may_choose_device_later() else "eager"


def _compile_mode() -> str:
    mode = os.environ.get("CUPYPRIMS_COMPILE") or _DEFAULT_MODE
    if mode not in ("eager", "lazy"):
        raise ValueError(f"CUPYPRIMS_COMPILE must be 'eager' or 'lazy', not {mode!r}")
    return mode


def compile_at_import() -> None:
    if _compile_mode() == "eager" and not runtime.missing_gpu():
        device = runtime.current_device()
        runtime.load_all(device, default_kernels(runtime.device_facts(device)))


def precompile(dtypes: DTypeLike | Iterable[DTypeLike] | None = None) -> None:
    """Compile kernels for the current device now, in parallel, instead of at their first use.

    It covers these calls on contiguous arrays below 2**30 elements:

    - the extremes, whole or along one axis;
    - the sorts but `sort_by_key` and `lexsort`, without bit ranges or narrow indices, along the
      last axis or down a few hundred columns or more;
    - the selections of a whole array, with `k` up to a million, and of rows beyond 1,024;
    - `pad` of signals, images and volumes, the intrinsics, `bitwise_count` and float4.

    Of the searches, the ranks, the filters, the segments and the labels, only a few samples are
    among these.

    A dtype has up to about 450 kernels, so name those that you use. CuPy keeps them on disk.

    Parameters
    ----------
    dtypes : dtype or iterable of dtypes, optional
        By default, all.

    Examples
    --------
    >>> cupyprims.precompile(["complex64"])
    """
    runtime.require_gpu()
    names: Any = FORMATS if dtypes is None else dtypes
    if isinstance(names, str) or not isinstance(names, Iterable):
        names = [names]
    wanted = [numpy.dtype(name) for name in names]
    for dtype in wanted:
        format_of(dtype, "dtypes")
    device = runtime.current_device()
    runtime.load_all(device, common_kernels(runtime.device_facts(device), wanted))


def show_config() -> None:
    """Print the versions, the device and the compile settings, for a bug report."""
    rows = {
        "cupyprims": __version__,
        "Python": platform.python_version(),
        "NumPy": numpy.__version__,
        "CuPy": cupy.__version__,
        "dtypes": " ".join(dtype.name for dtype in FORMATS),
        "CUDA sources": str(specs.SOURCE_ROOT),
        "Compile mode": _compile_mode(),
        "Kernels loaded": str(runtime.loaded_count()),
    }
    if reason := runtime.missing_gpu():
        rows["Device"] = f"none ({reason})"
    else:
        rows |= runtime.describe_device()
    for name, value in rows.items():
        print(f"{name:<15}: {value}")
