"""How a kernel that checks an argument's values tells the host what it found."""

import ctypes
import threading

import cupy

_NO_FINDINGS = bytes(32)


class Verdict:
    """A few bytes of pinned memory, in which a kernel sets flags, and an event to record after it.

    The host may queue more work before it waits, and so keep the device busy.
    """

    def __init__(self) -> None:
        self._memory = cupy.cuda.alloc_pinned_memory(len(_NO_FINDINGS))
        self._event = cupy.cuda.Event(disable_timing=True)
        self.address, self.record = self._memory.ptr, self._event.record
        self.flags = (ctypes.c_char * len(_NO_FINDINGS)).from_address(self.address)

    def wait(self) -> bytes:
        self._event.synchronize()
        return self.flags.raw


class _Verdicts(threading.local):
    def __init__(self) -> None:
        self.by_device: dict[int, Verdict] = {}


_verdicts = _Verdicts()


def blank_verdict(device: int) -> Verdict:
    """Each thread has one for each device, so it must wait for one before it asks for the next."""
    if (verdict := _verdicts.by_device.get(device)) is None:
        verdict = _verdicts.by_device[device] = Verdict()
    verdict.flags.raw = _NO_FINDINGS
    return verdict
