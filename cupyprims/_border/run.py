"""A window's result and its launch, to be cached by whatever describes the window."""

from cupyprims._border import plan, tuning
from cupyprims._border.window import Window
from cupyprims._core import arrays, runtime
from cupyprims._core.layout import Shape


class Copy:
    """`launch` takes the array, the result, `job` and the fill, and then any coordinates."""

    __slots__ = ("is_f_order", "job", "launch", "shape")

    def __init__(self, device: int, window: Window, shape: Shape, is_f_order: bool = False) -> None:
        arrays.check_addressable(shape, window.itemsize)
        self.shape, self.is_f_order = shape, is_f_order
        self.job = runtime.NULL
        self.launch: runtime.Launcher = lambda arguments: None
        if 0 in shape:
            return
        launch, job = plan.plan_window(window, tuning.TUNING)

        # The kernel loads only once there is a result, so a refused allocation waits for nothing.
        def load_and_launch(arguments: tuple[object, ...]) -> None:
            self.launch = runtime.bind(device, launch)
            self.launch(arguments)

        self.job, self.launch = runtime.signed_struct(job), load_and_launch
