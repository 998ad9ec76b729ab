import re

import cupy
import numpy as np
import pytest

import cupyprims
from cupyprims import _setup
from cupyprims._core import runtime, specs
from cupyprims._core.dtypes import FORMATS
from tests import child
from tests.samples import DEVICES

SHOW = "import cupyprims; cupyprims.show_config()"


def loaded(config):
    return int(re.search(r"Kernels loaded *: (\d+)", config)[1])


def test_import_compiles_every_cu_file():
    assert loaded(child.output("-c", SHOW)) == len(list(specs.SOURCE_ROOT.rglob("*.cu")))


def test_lazy_import_compiles_nothing():
    assert loaded(child.output("-c", SHOW, CUPYPRIMS_COMPILE="lazy")) == 0


@pytest.mark.gpu("only a real driver can be left uninitialised")
def test_lazy_import_leaves_cuda_to_a_forked_child():
    script = """if True:
        import os, cupy, cupyprims
        if os.fork() == 0:
            print(int(cupyprims.argmax(cupy.asarray([1, 5, 2]))), flush=True)
            os._exit(0)
        os.wait()"""
    assert child.output("-c", script, CUPYPRIMS_COMPILE="lazy") == "1\n"


def test_an_unknown_compile_mode_is_refused():
    assert "must be 'eager' or 'lazy'" in child.python("-c", SHOW, CUPYPRIMS_COMPILE="no").stderr


@pytest.mark.parametrize("call", ["sort([2, 1])", "intrinsics.popc(7)"])
def test_without_a_gpu_import_works_and_a_call_says_why_not(call):
    done = child.python("-c", f"{SHOW}; cupyprims.{call}", CUDA_VISIBLE_DEVICES="")
    assert re.search(r"Device *: none", done.stdout)
    assert "RuntimeError: cupyprims needs an NVIDIA GPU" in done.stderr


def test_without_cupy_the_import_names_the_extras():
    done = child.python("-c", "import sys; sys.modules['cupy'] = None; import cupyprims")
    assert "cupyprims[cuda12] or cupyprims[cuda13]" in done.stderr


def test_a_compile_error_surfaces_at_import_with_its_line(mutate, monkeypatch):
    lines = specs.read_source("sort/rank.cuh").splitlines()
    line = 1 + lines.index("class DigitCounters {")
    mutate("sort/rank.cuh", "class DigitCounters {", "class DigitCounters { no_such_type x;")
    monkeypatch.setenv("CUPYPRIMS_COMPILE", "eager")
    with pytest.raises(Exception, match=rf"sort/rank.cuh[(:]{line}\b"):
        cupyprims._setup.compile_at_import()


@pytest.mark.slow
def test_after_precompile_calls_compile_nothing():
    cupyprims.precompile("int16")
    before = runtime.loaded_count()
    array = cupy.asarray(np.arange(5, dtype=np.int16))
    for name in ("argmin", "max", "minmax_with_indices", "sort", "argsort", "sort_with_indices"):
        getattr(cupyprims, name)(array)
    cupyprims.bitwise_count(array)
    for axis in (0, 1):
        cupyprims.argsort(cupy.asarray(np.zeros((150, 300), np.int16)), axis)
    cupyprims.unique(array)
    for length, k in ((7, 2), (100, 10), (3000, 20), (3000, 500), (200_000, 20), (200_000, 9000)):
        cupyprims.top_k(cupy.asarray(np.zeros(length, np.int16)), k)
        cupyprims.median(cupy.asarray(np.zeros(length, np.int16)))
    for shape in ((500,), (300, 500), (20, 30)):
        cupyprims.pad(cupy.asarray(np.zeros(shape, np.int16)), 2, "reflect")
    assert runtime.loaded_count() == before


@pytest.mark.slow
def test_there_are_about_2700_common_kernels_and_a_few_samples():
    """The samples are for the import, which compiles every file."""
    everything = _setup.common_kernels(DEVICES["sm_90"], FORMATS)
    sampled = "filter/|label/|search/|lexsort/|segments|_tiles|survey|take_top"
    sampled += "|_slots|_marks|_ranks|accumulate|select_columns|sieve_chunk|interpolate|join_pieces"
    samples = [x for x in everything if re.search(sampled, x.path)]
    assert len(everything) - len(samples) <= 2710
    assert len(samples) <= 40


def test_precompile_refuses_an_unsupported_dtype():
    with pytest.raises(TypeError, match="unsupported dtype"):
        cupyprims.precompile(["f4", "U3"])
