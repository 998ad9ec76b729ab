"""SciPy's filters, with CuPy's refusals and its two inner functions."""

import functools

import cupy
import scipy.ndimage


def _like_cupys(function):
    @functools.wraps(function)
    def call(*operands, **options):
        if options.get("cval") is cupy.nan:
            raise NotImplementedError("NaN cval is unsupported")
        if options.get("mode") == "grid-constant":
            raise RuntimeError("boundary mode not supported")
        result = function(
            *map(cupy._host_of, operands), **{k: cupy._host_of(x) for k, x in options.items()}
        )
        output = options.get("output")
        return output if isinstance(output, cupy.ndarray) else cupy.asarray(result)

    call.__module__ = __name__
    return call


median_filter, rank_filter, percentile_filter, minimum_filter1d, maximum_filter1d = (
    _like_cupys(getattr(scipy.ndimage, name))
    for name in (
        *("median_filter", "rank_filter", "percentile_filter"),
        *("minimum_filter1d", "maximum_filter1d"),
    )
)


def _min_or_max_filter(input, size, ftprnt, structure, output, mode, cval, origin, func, axes):
    if isinstance(ftprnt, tuple):
        size, ftprnt = ftprnt, None
    options = dict(
        structure=structure, output=output, mode=mode, cval=cval, origin=origin, axes=axes
    )
    return _like_cupys(scipy.ndimage._filters._min_or_max_filter)(
        input, size, ftprnt, minimum=func == "min", **options
    )


def _extreme_filter(func):
    def call(
        input, size=None, footprint=None, output=None, mode="reflect", cval=0.0, origin=0, axes=None
    ):
        return _min_or_max_filter(
            input, size, footprint, None, output, mode, cval, origin, func, axes
        )

    return call


minimum_filter, maximum_filter = map(_extreme_filter, ("min", "max"))
