"""Holds other libraries' memory until the work that we queued on it has finished.

CuPy's pool hands freed memory only to later work on the same stream. Another library knows nothing
of our stream, and would reuse a temporary while a kernel has yet to read it.
"""

import contextlib
import functools
import sys
import threading
import time
from typing import Any, NamedTuple

import cupy
from cupy.cuda import get_current_stream

from cupyprims._core import graphs, runtime
from cupyprims._core.keeper import THREAD_NAME, Keeper

# Each new loan drops the finished ones too. That is quicker than leaving them to the keeper's
# thread, which has to take turns at the GIL.
_SECONDS_BETWEEN_LOOKS = 0.01
# A loop can queue calls much faster than they run, and their inputs would fill the device.
_MOST_HELD_SHARE = 1 / 8
_NOT_READY = 600  # cudaErrorNotReady; after any other error, nothing more will run


class _Held(NamedTuple):
    owner: object
    address: int
    size: int


class Loan:
    """When this is dropped, ``owner`` lives on until the work queued by then has finished.

    That is the work on the stream that is current when it is made, and on the one that is current
    when it is dropped. If one is capturing, the graph keeps ``owner``.
    """

    def __init__(self, owner: object, address: int, size: int) -> None:
        self._held, self._stream = _Held(owner, address, size), get_current_stream()
        self._device = runtime.current_device()
        self._keeper = _keeper(self._device)
        if graphs.is_capturing(self._stream):
            graphs.memory_of(self._stream).kept.append(owner)
        else:
            self._make_room()

    def _make_room(self) -> None:
        """Waits while too much is held. One array of any size is allowed, to keep the GPU busy."""
        while True:
            self._keeper.drop_finished()
            sizes = {held.address: held.size for held in self._keeper.contents()}
            if len(sizes) <= 1 or sum(sizes.values()) <= _most_held_bytes(self._device):
                return
            time.sleep(1e-4)

    def __del__(self, is_exiting: Any = sys.is_finalizing) -> None:
        if is_exiting():
            return
        # After a CUDA error the work does not run.
        with contextlib.suppress(RuntimeError), cupy.cuda.Device(self._device):
            streams = {self._stream}
            if threading.current_thread().name != THREAD_NAME:  # that one queues no work
                streams.add(get_current_stream())
            for stream in filter(graphs.is_capturing, streams):
                graphs.memory_of(stream).kept.append(self._held.owner)
                return
            for stream in streams:
                event = stream.record(cupy.cuda.Event(disable_timing=True))
                self._keeper.keep(self._held, functools.partial(_has_passed, event), stream.ptr)


def _has_passed(event: cupy.cuda.Event) -> bool:
    return bool(cupy.cuda.runtime.eventQuery(event.ptr) != _NOT_READY)


@functools.cache
def _keeper(device: int) -> Keeper[_Held]:
    return Keeper(device, _SECONDS_BETWEEN_LOOKS)


@functools.cache
def _most_held_bytes(device: int) -> float:
    return float(cupy.cuda.Device(device).mem_info[1]) * _MOST_HELD_SHARE
