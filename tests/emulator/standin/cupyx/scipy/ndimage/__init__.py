from cupyx.scipy.ndimage import _filters
from cupyx.scipy.ndimage._filters import *  # noqa: F403
from cupyx.scipy.ndimage._measurements import *  # noqa: F403


def grey_erosion(input, size=None, footprint=None, structure=None):
    return _filters._min_or_max_filter(
        input, size, footprint, structure, None, "reflect", 0.0, 0, "min", axes=None
    )
