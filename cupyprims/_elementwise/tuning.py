"""The elementwise kernel's tuned numbers, measured on an H100."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    threads: int = 256
    chunk_bytes: int = 16


TUNING = Tuning()
