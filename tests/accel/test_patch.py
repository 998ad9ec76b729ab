"""Installing, uninstalling and counting."""

import inspect
import pickle
import sys
import threading
import warnings

import cupy
import pytest
from cupyx import cusparse
from cupyx.scipy import ndimage

from cupyprims import accel
from cupyprims.accel import _patch, _routes
from tests import child

OWNERS = cupy, cupy.ndarray, ndimage, ndimage._filters, cusparse


def everything():
    return [dict(vars(owner)) for owner in OWNERS]


def is_installed():
    return "argmax" in vars(cupy.ndarray)


def test_importing_patches_nothing():
    script = """if True:
        import cupy
        before = dict(vars(cupy)), dict(vars(cupy.ndarray))
        import cupyprims.accel
        print(before == (dict(vars(cupy)), dict(vars(cupy.ndarray))))"""
    assert child.output("-c", script, CUPYPRIMS_COMPILE="lazy") == "True\n"


def test_only_the_table_is_replaced_and_one_uninstall_restores_it_all():
    before = everything()
    accel.install()
    accel.install()
    pairs = zip(OWNERS, before, everything(), strict=True)
    changed = {(owner, k) for owner, old, new in pairs for k in new if old.get(k) is not new[k]}
    assert changed == {
        (sys.modules.get(route.owner, route.owner), route.name) for route in _routes.ROUTES
    }
    accel.uninstall()
    accel.uninstall()
    assert everything() == before


def test_ndimage_is_patched_when_the_program_imports_it():
    script = """if True:
        import sys, cupy
        from cupyprims import accel
        finders = list(sys.meta_path)
        with accel.enabled():
            assert "cupyx.scipy.ndimage" not in sys.modules
            from cupyx.scipy import ndimage
            ndimage.median_filter(cupy.asarray([3, 1, 2]), 3)
        ndimage.median_filter(cupy.asarray([3, 1, 2]), 3)
        assert sys.meta_path == finders
        print(accel.stats()["ndimage.median_filter"].taken)"""
    assert child.output("-c", script, CUPYPRIMS_COMPILE="lazy") == "1\n"


def test_blocks_nest_and_end_on_an_exception():
    with accel.enabled():
        with pytest.raises(KeyError), accel.enabled():
            raise KeyError
        assert is_installed()
    assert not is_installed()


def test_blocks_may_overlap_as_those_of_two_threads_do():
    first, second = accel.enabled(), accel.enabled()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert is_installed()
    second.__exit__(None, None, None)
    assert not is_installed()


def test_install_outlasts_a_block_and_uninstall_ends_one():
    with accel.enabled():
        accel.install()
    assert is_installed()
    with accel.enabled():
        accel.uninstall()
        assert not is_installed()
    assert not is_installed()


def test_a_name_imported_under_the_patch_is_cupys_again_after_it():
    with accel.enabled():
        sort = cupy.sort
    assert sort(cupy.asarray([2, 1])).tolist() == [1, 2]
    assert accel.stats() == {}


def test_a_method_that_cupy_lacks_is_not_added(monkeypatch):
    monkeypatch.setattr(_patch, "ROUTES", [_routes.Route(cupy.ndarray, "gone", lambda a: a)])
    accel.install()
    assert not hasattr(cupy.ndarray, "gone")


@pytest.mark.parametrize("name", ["sort", "pad", "nanmin", "nanargmax"])
def test_a_function_keeps_its_looks_and_pickles(name):
    original = getattr(cupy, name)
    accel.install()
    replacement = getattr(cupy, name)
    assert inspect.signature(replacement) == inspect.signature(original)
    assert (replacement.__name__, replacement.__doc__) == (name, original.__doc__)
    for function in (original, replacement, cupy.ndarray.argmax):
        assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.parametrize(
    ("version", "count"),
    [("14.2.7", 0), ("14.3.0", 0), ("14.4.0", 1), ("14.20.0", 1), ("15.0.0a1", 1)],
)
def test_an_untested_cupy_gets_one_warning(monkeypatch, version, count):
    monkeypatch.setattr(cupy, "__version__", version)
    monkeypatch.setattr(_patch, "_has_warned", False)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(2):
            accel.install()
            accel.uninstall()
    assert [(version in str(w.message), w.filename) for w in caught] == [(True, __file__)] * count


@pytest.mark.usefixtures("patched")
def test_stats_count_both_ways_and_reset():
    a = cupy.asarray([3, 1, 2])
    a.argmax(), cupy.argmax(a), cupy.pad(a, 1, "mean")
    before = accel.stats(reset=True)
    assert before == {
        "cupy.pad": (0, {"a pad mode that computes its border": 1}),
        "ndarray.argmax": (2, {}),
    }
    assert [line.split() for line in str(before).splitlines()[1:]] == [
        ["cupy.pad", "0", "1"],
        ["1", "x", "a", "pad", "mode", "that", "computes", "its", "border"],
        ["ndarray.argmax", "2", "0"],
    ]
    assert accel.stats() == {}


@pytest.mark.usefixtures("patched")
def test_reasons_that_never_repeat_do_not_pile_up():
    a = cupy.asarray([3, 1, 2])
    for axis in range(1, 101):
        with pytest.raises(IndexError):
            a.max(axis)
    reasons = accel.stats()["ndarray.max"].handed_back
    assert len(reasons) < 20
    assert sum(reasons.values()) == 100


@pytest.mark.gpu("the emulator runs one kernel at a time")
@pytest.mark.usefixtures("patched")
def test_every_thread_is_patched_and_counted():
    a, answers = cupy.asarray([3, 1, 7]), []
    threads = [
        threading.Thread(target=lambda: answers.extend([int(a.argmax()) for _ in range(500)]))
        for _ in range(8)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert answers == [2] * 4000
    assert accel.stats() == {"ndarray.argmax": (4000, {})}
