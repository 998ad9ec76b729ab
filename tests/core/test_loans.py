"""A foreign array is held while a stream has work on it. tests/gpu has the real libraries."""

import threading
import time
import weakref

import cupy
import pytest

import cupyprims
from cupyprims._core import loans
from tests.core.test_intake import Exporter
from tests.waiting import eventually

pytestmark = pytest.mark.emulator("its streams are busy for as long as a test says")


@pytest.fixture
def stream():
    busy = cupy.cuda.Stream()
    busy.is_busy = True
    yield busy
    busy.is_busy = False
    assert eventually(lambda: not loans._keeper(0).contents())


def temporary():
    """A list that holds the only reference to a foreign array, and a test of whether that lives."""
    foreign = Exporter(cupy.asarray([3, 1, 2, 0], "u4"))
    return [foreign], weakref.ref(foreign)


def assert_held_until_idle(stream, reference):
    time.sleep(0.02)
    assert reference()
    stream.is_busy = False
    assert eventually(lambda: not reference())


@pytest.mark.parametrize(
    "call",
    [
        cupyprims.argmin,
        cupyprims.sort,
        cupyprims.median,
        cupyprims.intrinsics.brev,
        lambda x: cupyprims.lexsort([x, x]),
        lambda x: cupyprims.sort_by_key(cupy.asarray([1, 2, 3, 4]), x),
        lambda x: cupyprims.pad(x, 1),
        lambda x: cupyprims.BorderWrap(cupy.asarray([1]))[x],
        lambda x: cupyprims.BorderWrap(cupy.empty((2, 4), "u4"), value=x, axes=0)[-1],
    ],
)
def test_an_argument_is_held(stream, call):
    only, reference = temporary()
    with stream:
        result = call(only.pop())
    assert_held_until_idle(stream, reference)
    assert result is not None  # it lives on, and holds nothing


@pytest.mark.parametrize("use", [lambda wrapped: wrapped[1:], cupyprims.BorderWrap.kernel_arg])
def test_a_border_wraps_array_is_held_for_any_stream_that_reads_it(stream, use):
    only, reference = temporary()
    wrapped = cupyprims.BorderWrap(only.pop())
    with stream:
        use(wrapped)
    del wrapped
    assert_held_until_idle(stream, reference)


def test_a_busy_stream_does_not_hold_anothers_arrays(stream):
    with stream:
        cupyprims.sort(temporary()[0].pop())
    only, reference = temporary()
    cupyprims.sort(only.pop())
    assert eventually(lambda: not reference())


def test_only_too_much_held_memory_makes_a_call_wait(stream, monkeypatch):
    monkeypatch.setattr(loans, "_most_held_bytes", lambda device: 40)
    with stream:
        (same,), _ = temporary()
        for foreign in (*[same] * 10, *temporary()[0], *temporary()[0]):  # 48 distinct bytes
            cupyprims.argmin(foreign)
        threading.Timer(0.1, lambda: setattr(stream, "is_busy", False)).start()
        cupyprims.argmin(same)
    assert not stream.is_busy
