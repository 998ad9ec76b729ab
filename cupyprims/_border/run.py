"""A window's result and its launch, to be cached by whatever describes the window."""

import functools
import math
import sys

from cupyprims._border import plan, tuning
from cupyprims._border.window import Window
from cupyprims._core import runtime
from cupyprims._core.layout import Shape


class Copy:
    """Its kernel loads at the first launch, so a refused allocation waits for no compiler."""

    def __init__(self, device: int, window: Window, shape: Shape, order: str = "C") -> None:
        if math.prod(filter(None, shape)) * window.itemsize > sys.maxsize:
            raise ValueError(f"a result of shape {shape} is too large to address; ask for less")
        self.shape, self.order = shape, order
        self.job = runtime.NULL
        self._device, self._plan = device, None
        if 0 not in shape:
            self._plan = plan.plan_window(window, tuning.TUNING)
            self.job = runtime.signed_struct(self._plan.job)

    @functools.cached_property
    def launch(self) -> runtime.Launcher:
        """Takes the array, the result, `job` and the fill, and then any coordinates."""
        if self._plan is None:
            return lambda arguments: None
        return runtime.bind(self._device, self._plan.launch)
