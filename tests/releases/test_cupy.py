"""Checks against a real release of CuPy, which need no GPU. `make test-cupy` runs them."""

import ast
import functools
import inspect
import os
import re
import sys
import tomllib
import warnings
from pathlib import Path

import cupy
import numpy as np
import pytest
from cupyx.scipy import ndimage, sparse

import cupyprims
from cupyprims import accel
from cupyprims._core import arrays, specs
from cupyprims._filter import api as filters
from cupyprims.accel import _routes
from tests import cupy_suite

ROOT = Path(__file__).parents[2]
METHODS = {route.name: route.server for route in _routes.ROUTES if route.owner is cupy.ndarray}
F4 = np.dtype("f4")


def array(shape=(3, 4)):
    """It has an address and no memory."""
    memory = cupy.cuda.MemoryPointer(cupy.cuda.UnownedMemory(4096, 0, None, 0), 0)
    return cupy.ndarray(shape, F4, memory)


@pytest.fixture
def patched():
    accel.stats(reset=True)
    with warnings.catch_warnings(action="error"), accel.enabled():
        yield


def test_this_is_the_release_that_was_asked_for():
    assert f"{cupy.__version__}.".startswith(f"{os.environ['RELEASE']}.")


def test_the_extras_admit_just_the_releases_that_are_checked():
    checked = re.search(r"CUPY_RELEASES := (.+)", (ROOT / "Makefile").read_text())[1].split()
    oldest, newest = map(_routes.release_of, checked)
    assert tuple((14, minor) for minor in range(oldest[1], newest[1] + 1)) == _routes.CUPY_RELEASES
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    for major in (12, 13):
        bounds = f">=14.{oldest[1]},<14.{newest[1] + 1}"
        assert extras[f"cuda{major}"] == [f"cupy-cuda{major}x[ctk]{bounds}"]


def cusparse_function(name):
    """Its definition without the body. That module cannot be imported without cuSPARSE."""
    tree = ast.parse((Path(cupy.__file__).parents[1] / "cupyx/cusparse.py").read_bytes())
    (found,) = (x for x in tree.body if getattr(x, "name", None) == name)
    return eval(f"lambda {ast.unparse(found.args)}: None")


def signature_of(route):
    if route.owner == _routes.CUSPARSE:
        return inspect.signature(cusparse_function(route.name))
    original = getattr(sys.modules.get(route.owner, route.owner), route.name)
    if route.owner is not cupy.ndarray:
        return inspect.signature(original)
    # Cython keeps a method's in the first line of its docstring, with C types.
    listed = re.match(r"[\w.]+\((.*)\)", original.__doc__)[1]
    return inspect.signature(eval(f"lambda {listed.replace('int ', '')}: None"))


@pytest.mark.parametrize("route", _routes.ROUTES, ids=lambda r: r.name)
def test_a_server_has_the_signature_of_what_it_replaces(route):
    ours, theirs = (
        [(p.name, p.kind, p.default) for p in signature.parameters.values()]
        for signature in (inspect.signature(route.server), signature_of(route))
    )
    is_method = route.owner is cupy.ndarray  # whose first argument is never named
    assert ours[is_method:] == theirs[is_method:]


@pytest.mark.parametrize("name", [*METHODS, "amin", "amax"])
def test_cupys_function_calls_the_method_as_its_server_takes_it(name):
    method, calls = {"amin": "min", "amax": "max"}.get(name, name), []

    class Spy(cupy.ndarray):
        def copy(self):
            return self

    setattr(Spy, method, lambda *args, **kwargs: calls.append((args, kwargs)))
    getattr(cupy, name)(array().view(type=Spy), *[1] * ("partition" in name))
    ((args, kwargs),) = calls
    inspect.signature(METHODS[method]).bind(*args, **kwargs)


@pytest.mark.usefixtures("patched")
def test_argsort_is_taken(monkeypatch):
    monkeypatch.setattr(cupyprims, "argsort", lambda a, axis, descending: (axis, descending))
    assert cupy.argsort(array(), 0) == (0, False)
    assert accel.stats() == {"ndarray.argsort": (1, {})}


@pytest.mark.usefixtures("patched")
@pytest.mark.parametrize("function", [ndimage.grey_erosion, ndimage.grey_dilation])
def test_grey_morphology_reaches_our_filters(monkeypatch, function):
    monkeypatch.setattr(filters, "take_input", lambda image: image)
    monkeypatch.setattr(filters, "run_filter", lambda image, window, *_: window.area)
    assert function(array(), 3) == 9


def test_medfilt_medfilt2d_and_order_filter_look_the_rank_filter_up():
    """That module cannot be imported without cuBLAS."""
    source = Path(cupy.__file__).parents[1] / "cupyx/scipy/signal/_signaltools.py"
    assert source.read_text().count("return _filters.rank_filter(") == 3


@pytest.mark.parametrize("kind", ["csr", "csc"])
def test_sort_indices_looks_its_sort_up(kind):
    method = getattr(sparse, f"{kind}_matrix").sort_indices
    assert f"cusparse.{kind}sort(self)" in inspect.getsource(method)


def test_every_keyword_that_cupy_passes_to_a_method_is_known():
    site, passed = Path(cupy.__file__).parents[1], set()
    for path in (*site.glob("cupy/**/*.py"), *site.glob("cupyx/**/*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            function = getattr(node, "func", None)
            if isinstance(function, ast.Attribute) and function.attr in METHODS:
                is_of_a_module = getattr(function.value, "id", "") in ("cupy", "numpy", "np", "xp")
                passed |= {(function.attr, x.arg) for x in node.keywords if not is_of_a_module}
    assert ("argsort", "kind") in passed
    unknown = {(m, k) for m, k in passed if k and k not in inspect.signature(METHODS[m]).parameters}
    assert unknown <= {("sort", "key"), ("sort", "reverse")}  # a list's


@pytest.mark.parametrize("method", cupyprims._select.quantiles._METHODS)
def test_just_the_quantile_methods_that_cupy_has_are_taken(method):
    source = inspect.getsource(cupy._statistics.order._quantile_unchecked)
    (refused,) = re.findall(r"if method in (\[.*?\]):\s+# TODO", source, re.DOTALL)
    assert (method in _routes._METHODS) == (method not in ast.literal_eval(refused))


def test_every_name_that_the_library_uses_is_there():
    names = set()
    for path in (ROOT / "cupyprims").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                names |= {f"{node.module}.{alias.name}" for alias in node.names}
            elif isinstance(node, ast.Attribute):
                names.add(ast.unparse(node))
    used = {name for name in names if re.fullmatch(r"cupy(\.\w+)+", name)}
    assert "cupy.cuda.function.CPointer" in used
    for name in used:
        functools.reduce(getattr, name.split(".")[1:], cupy)


def test_the_quick_constructor_makes_the_same_array():
    view = arrays.view_of(array(), (2, 3), F4, (4, 8))
    assert (type(view), view.shape, view.strides, view.data.ptr) == (
        cupy.ndarray,
        (2, 3),
        (4, 8),
        4096,
    )
    for a in (view, array()):
        assert a._c_contiguous is a.flags.c_contiguous


def test_a_struct_is_passed_by_its_address():
    assert cupy.cuda.function.CPointer(4096).ptr == 4096


def test_the_quick_launch_takes_our_arguments():
    assert hasattr(cupy.RawKernel, "kernel")
    listed = re.match(r"[\w.]+\((.*)\)", cupy.cuda.Function.linear_launch.__doc__)[1]
    names = [re.search(r"(\w+)(=|$)", parameter)[1] for parameter in listed.split(", ")]
    assert names[:5] == ["self", "size", "args", "shared_mem", "block_max_size"]


def test_distributed_arrays_are_known_by_their_hook():
    source = Path(cupy.__file__).parents[1] / "cupyx/distributed/array/_array.py"
    assert "def __cupy_override_reduction_kernel__" in source.read_text()


def test_cupys_own_suite_accepts_our_options_with_the_plugin(monkeypatch):
    cache = pytest.importorskip("cupy._core._header_cache_keys", reason="it came with 14.3")
    monkeypatch.setattr(cache, "_error_on_unknown_header", True)
    monkeypatch.setattr(cache, "get_cache_key", cache.get_cache_key)  # to be put back
    source = specs.assemble(specs.kernel("rows/take.cu"))
    with pytest.raises(RuntimeError, match=cupy_suite.OUR_OPTION):
        cache.get_cache_key(source, specs.COMPILE_OPTIONS)
    cupy_suite.pytest_configure()
    assert cache.get_cache_key(source, specs.COMPILE_OPTIONS, jitify=False)
