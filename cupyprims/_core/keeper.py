"""Keeps objects alive for as long as the device may use their memory, without a caller waiting."""

import atexit
import contextlib
import queue
import threading
import time
from collections.abc import Callable, Hashable
from typing import Generic, NamedTuple, TypeVar

import cupy

from cupyprims._core import driver

T = TypeVar("T")

THREAD_NAME = "cupyprims-keeper"

# This is acquired at exit and never released: stopping a thread inside another library's
# destructor would abort the process.
_may_drop = threading.Lock()
atexit.register(_may_drop.acquire, timeout=1)


class _Entry(NamedTuple, Generic[T]):
    kept: T
    is_finished: Callable[[], bool]
    sequence: Hashable


class Keeper(Generic[T]):
    """While anything is kept, a thread checks at intervals for what it can drop.

    `keep` takes no lock, so that a destructor can call it at any moment.
    """

    def __init__(self, device: int, seconds: float) -> None:
        self._entries: dict[object, _Entry[T]] = {}
        self._wake: queue.SimpleQueue[None] = queue.SimpleQueue()
        thread = threading.Thread(
            target=self._run, args=(device, seconds), name=THREAD_NAME, daemon=True
        )
        with contextlib.suppress(RuntimeError):  # Python starts no thread while it exits
            thread.start()

    def keep(self, kept: T, is_finished: Callable[[], bool], sequence: Hashable) -> None:
        """Objects with the same ``sequence`` must finish in the order in which they were kept."""
        self._entries[object()] = _Entry(kept, is_finished, sequence)
        if self._wake.empty():
            self._wake.put(None)

    def contents(self) -> list[T]:
        return [entry.kept for entry in self._entries.copy().values()]

    def drop_finished(self) -> None:
        if self._entries:
            with driver.relaxed_capture_mode():
                self._drop_finished()

    def _drop_finished(self) -> None:
        unfinished = set()
        for key, entry in self._entries.copy().items():
            if entry.sequence not in unfinished and entry.is_finished():
                self._entries.pop(key, None)
            else:
                unfinished.add(entry.sequence)

    def _run(self, device: int, seconds: float) -> None:
        cupy.cuda.runtime.setDevice(device)
        while True:
            self._wake.get()
            while self._entries:
                time.sleep(seconds)
                with _may_drop:
                    self.drop_finished()
