import cupy
import scipy.ndimage

median_filter = cupy._on_device(scipy.ndimage.median_filter)
