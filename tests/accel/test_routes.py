"""Under accel a call has CuPy's signature, types, errors and warnings, and NumPy's answer.

Calls are given as text, so that one line runs on CuPy alone, under accel, and on NumPy.
"""

import importlib
import warnings

import cupy
import numpy as np
import pytest
from cupyx.scipy import ndimage

import cupyprims
from cupyprims import accel
from cupyprims._reduce import run
from tests import oracle, samples
from tests.select.checks import assert_partitioned

NAN = float("nan")
PLAIN = np.array([[3, 1, 4, 1], [5, 9, 2, 6], [5, 3, 5, 8]], np.float32)
# What CuPy gets wrong, and what only a stable sort keeps in order.
AWKWARD = np.array(
    [[0.0, -NAN, -0.0, NAN, 1], [2e-45, 1e-45, 0.0, -0.0, -1e-45], [NAN, 2, -NAN, 1, 2]], np.float32
)


class Tagged(cupy.ndarray):
    pass


def outcome(call, host=PLAIN):
    """All that a program can see of a call."""
    names = {"cupy": cupy, "np": np, "Tagged": Tagged, "a": cupy.asarray(host)}
    names |= {"out": cupy.asarray(np.zeros(4, "f4")), "indices": cupy.asarray(np.zeros(4, "i8"))}
    names |= {"ndimage": ndimage, "cross": cupy.asarray([[0, 1, 0], [1, 1, 1], [0, 1, 0]])}
    names |= {"regions": cupy.asarray([[1, 1, 2, 2], [1, 0, 2, 3], [0, 0, 3, 3]])}
    names |= {"wanted": cupy.asarray([3, 1, 2])}
    if "signal" in call:
        names["signal"] = importlib.import_module("cupyx.scipy.signal")
    if "long" in call:
        names["long"] = cupy.asarray(np.tile(host, 2500))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = eval(call, names)
        except Exception as error:
            return type(error), str(error), type(error.__context__)
    results = result if isinstance(result, tuple) else (result,)
    arrays = [x for x in (*results, names["a"], names["out"], names["indices"]) if x is not None]
    return (
        [(type(x), x.dtype, x.shape, repr(x.tolist()), x is result) for x in arrays],
        [(w.category, str(w.message)) for w in caught],
        type(result),
    )


def is_as_on_cupy_alone(call, host=PLAIN):
    expected = outcome(call, host)
    with accel.enabled():
        assert outcome(call, host) == expected
    return accel.stats()


TAKEN = {
    "ndarray.argmax": [
        "a.argmax()",
        "a.argmax(0, indices)",
        "a.argmax(0, None, None, True)",
        "cupy.argmax(a, 0, None, indices)",
        "cupy.argmax(a=a, axis=1, keepdims=True)",
        "np.argmax(a, axis=-1)",
        "a.view(type=Tagged).argmax(0)",
    ],
    "ndarray.argmin": ["a.argmin(axis=0, out=indices)", "cupy.ndarray.argmin(a.T)"],
    "ndarray.min": [
        "a.min()",
        "cupy.min(a, (0, 1))",
        "cupy.amin(a, np.int32(1), None, True)",
        "a.min([0])",
    ],
    "ndarray.max": ["a.max(0, out)", "cupy.amax(a, 0, indices)", "a.view(type=Tagged).max()"],
    "ndarray.ptp": ["a.ptp(1)", "cupy.ptp(a, axis=0, keepdims=True)", "np.ptp(a)"],
    "ndarray.sort": [
        "a.sort()",
        "a.sort(0, 'stable')",
        "a.view(type=Tagged).sort()",
        "a[0].astype('u1').sort()",
    ],
    "ndarray.argsort": ["a.argsort()", "a.T.argsort(None)", "cupy.argsort(a, 0, kind='stable')"],
    "cupy.sort": ["cupy.sort(a)", "cupy.sort(a.T, None)", "np.sort(a, 0)", "cupy.sort(a=a)"],
    # These look only at what a partition promises.
    "ndarray.partition": ["a.partition([1, 2])", "a.view(type=Tagged).partition(-2, axis=0)"],
    "ndarray.argpartition": ["a[1].argpartition(2)[2]", "cupy.argpartition(a[1:, 1:], 0, None)[0]"],
    "cupy.partition": ["cupy.partition(a, 1)[:, 1]", "np.partition(a.T, (3, -1), axis=None)[3]"],
    "cupy.lexsort": ["cupy.lexsort(a)", "cupy.lexsort(keys=long[::-1])", "np.lexsort(long[:1])"],
    "cupy.searchsorted": [
        "cupy.searchsorted(a[0, 1:3], a)",
        "cupy.searchsorted(a=wanted, v=2, side='right', sorter=cupy.asarray([1, 2, 0]))",
        "a[0, 1:3].searchsorted(2.5)",
    ],
    "cupy.digitize": ["cupy.digitize(a, wanted[1:])", "np.digitize(a.T, wanted[:2], right=True)"],
    "cupy.isin": ["cupy.isin(a, wanted)", "np.isin(a.T, a[:1], invert=True)"],
    "cupy.in1d": ["cupy.in1d(a, wanted)"],
    "cupy.unique_values": ["cupy.unique_values(a)"],
    "cupy.unique_counts": ["cupy.unique_counts(a)"],
    "cupy.unique_inverse": ["cupy.unique_inverse(x=a)"],
    "cupy.unique_all": ["cupy.unique_all(a.T)"],
    "cupy.unique": [
        "cupy.unique(a)",
        "cupy.unique(a, True, True, True)",
        "cupy.unique(ar=a.T, return_inverse=True, axis=0)",
        "np.unique(a, return_counts=True, equal_nan=False)",
    ],
    "cupy.median": [
        "cupy.median(a)",
        "cupy.median(a.astype('i1'), 0, out)",
        "np.median(a, (0, 1), keepdims=True)",
        "cupy.median(a.astype('f2'), [1])",
    ],
    "cupy.nanmedian": ["cupy.nanmedian(a, 0, out)", "cupy.nanmedian(a=a, axis=-1, keepdims=True)"],
    "cupy.quantile": [
        "cupy.quantile(a, 0.25)",
        "cupy.quantile(a.astype('i4'), [0.25, 0.5], 1, keepdims=True)",
        "cupy.quantile(a, np.float64(0.75), 0)",
        "cupy.quantile(a, cupy.asarray([0.5], 'f4'), method='midpoint')",
        "cupy.quantile(a.astype('i1'), 0.3, method='nearest')",
        "cupy.quantile(a.astype('i1'), 0.25, interpolation=None)",
    ],
    "cupy.percentile": [
        "cupy.percentile(a, [50], 0, out[None])",
        "np.percentile(a.astype('u1'), (25, 75))",
    ],
    "cupy.nanargmin": ["cupy.nanargmin(a, 0, None, indices)"],
    "cupy.nanargmax": ["cupy.nanargmax(a, keepdims=True)"],
    "cupy.nanmin": ["cupy.nanmin(a, 0, out)", "cupy.nanmin(a.astype('i4'))"],
    "cupy.nanmax": ["cupy.nanmax(a=a, axis=1)"],
    "cupy.pad": [
        "cupy.pad(a, 1)",
        "cupy.pad(array=a, pad_width=(1, 2), mode='reflect', reflect_type='even')",
        "np.pad(a, [[0, 1], [2, 0]], constant_values=np.nan)",
        "cupy.pad(a.astype('u1'), 1, constant_values=2.7)",
    ],
    "ndimage.median_filter": [
        "ndimage.median_filter(a, 3)",
        "ndimage.median_filter(input=a.T, footprint=cross, mode='constant', cval=2)",
        "ndimage.median_filter(a, 2, output=a, mode='wrap', axes=1)",
    ],
    "ndimage.rank_filter": ["ndimage.rank_filter(a, -2, (2, 3), None, 'f8', 'mirror', 0, (0, 1))"],
    "ndimage.percentile_filter": ["ndimage.percentile_filter(a, 30, 3, output='i4')"],
    "ndimage.minimum_filter": ["ndimage.minimum_filter(a, 2, mode=['wrap', 'nearest'])"],
    "ndimage.maximum_filter": ["ndimage.maximum_filter(a, footprint=cross)"],
    "ndimage.minimum_filter1d": ["ndimage.minimum_filter1d(a, 3, 0, origin=-1)"],
    "ndimage.maximum_filter1d": ["ndimage.maximum_filter1d(a[0], 2, output=out)"],
    "ndimage.minimum": ["ndimage.minimum(a)", "ndimage.minimum(a, regions, wanted)"],
    "ndimage.maximum": ["ndimage.maximum(a, regions)", "ndimage.maximum(a, regions[0], index=2)"],
    "ndimage.median": [
        "ndimage.median(a, regions, wanted)",
        "ndimage.median(a.astype('u1'), regions, 1)",
    ],
    "ndimage.minimum_position": ["cupy.asarray(ndimage.minimum_position(a, regions, wanted))"],
    "ndimage.maximum_position": ["cupy.asarray(ndimage.maximum_position(a, regions, 2))"],
    "ndimage.extrema": ["tuple(map(cupy.asarray, ndimage.extrema(a, regions, wanted)))"],
    "_filters._min_or_max_filter": [
        "ndimage.grey_erosion(a, 3)",
        "ndimage.grey_erosion(a, footprint=cross)",
    ],
}


@pytest.mark.parametrize(("name", "call"), [(name, c) for name in TAKEN for c in TAKEN[name]])
def test_a_call_is_taken(name, call):
    assert is_as_on_cupy_alone(call) == {name: (1, {})}


SINCE_14_3 = [
    ("ndarray.sort", "a.sort(0, descending=True)"),
    ("ndarray.argsort", "cupy.argsort(a, descending=True)"),
    ("cupy.sort", "cupy.sort(a.T, None, descending=True)"),
    ("cupy.sort", "cupy.sort(a, descending=False)"),
    *(
        ("cupy.quantile", f"cupy.quantile(a, [0, 0.5, 1], 1, method={method!r})")
        for method in ("inverted_cdf", "hazen", "weibull", "median_unbiased", "normal_unbiased")
    ),
]


@pytest.mark.parametrize(("name", "call"), SINCE_14_3)
def test_a_newer_call_is_taken_or_refused_as_this_release_does(name, call):
    has_it = not cupy.__version__.startswith("14.2.")
    taken = [route for route, calls in is_as_on_cupy_alone(call).items() if calls.taken]
    assert (name in taken) == has_it


@pytest.mark.usefixtures("patched")
def test_a_quantile_of_narrow_integers_is_taken_and_does_not_wrap():
    assert float(cupy.percentile(cupy.asarray([-32768, 100], "i2"), 50)) == -16334
    assert accel.stats() == {"cupy.percentile": (1, {})}


HANDED_BACK = {
    "nothing to compute": [
        "a[:0].max()",
        "a[:0].argmax(1)",
        "a[0, 0].min(0)",
        "a[0, 0].sort()",
        "a[:1].sort(0)",
        "cupy.lexsort(a[0])",
        "cupy.pad(a[:0], 1)",
    ],
    "arguments that CuPy refuses": [
        "a.sort(kind='quicksort')",
        "a.argsort(kind='mergesort')",
        "cupy.sort(a, kind='heapsort')",
        "a.sort(None)",
        "a.T.sort()",
        "a.T.partition(1)",
        "cupy.lexsort(a[None])",
        "cupy.searchsorted(a, a)",
        "cupy.searchsorted(wanted, [1])",
        "cupy.digitize(a, [1, 2])",
        "cupy.isin(a, [1])",
        "cupy.pad(a, {0: 1})",
        "cupy.pad(a.astype('i4'), 1, constant_values=np.nan)",
        "cupy.pad(a, 1, constant_values=1j)",
        "ndimage.median_filter(a, 3, mode='constant', cval=np.nan)",
        "ndimage.maximum_filter(a, 3, mode='grid-constant')",
    ],
    "an argument that CuPy warns of": ["ndimage.median_filter(a, 3, cross)"],
    "a structure": ["ndimage.grey_erosion(a, structure=cross)"],
    "a footprint that CuPy may read": ["ndimage.minimum_filter(a[0], footprint=(3,))"],
    "complex numbers": [
        "a.astype('c8').max()",
        "cupy.sort(a.astype('c16'))",
        "cupy.searchsorted(wanted[1:], a.astype('c8'))",
    ],
    "a pad mode that computes its border": [
        "cupy.pad(a, 1, 'mean')",
        "cupy.pad(a, 1, 'median')",
        "cupy.pad(a, 1, 'reflect', reflect_type='odd')",
    ],
    "not a cupy.ndarray": ["cupy.sort(a.get())", "cupy.nanmax([1, 2])", "cupy.sort()"],
    "an array subclass": ["cupy.pad(a.view(type=Tagged), 1)"],
    "AxisError": ["a.argmin(2)", "cupy.sort(a, -3)", "cupy.nanmin(a, 5)"],
    "TypeError": [
        "a.max([0.5])",
        "a.max(dtype=int)",
        "a.argsort(stable=True)",
        "a.max(0, [])",
        "cupy.unique(a, sorted=True)",
    ],
    "ValueError": [
        "a.max(1, out)",
        "cupy.pad(a, -1)",
        "cupy.pad(a, 1, 'edge', end_values=1)",
        "a.partition(4)",
        "cupy.quantile(a, 1.5)",
        "ndimage.rank_filter(a, 9, 3)",
        "ndimage.minimum_filter(a.astype('u1'), 3, mode='constant', cval=999)",
    ],
}


@pytest.mark.parametrize(("reason", "call"), [(r, c) for r in HANDED_BACK for c in HANDED_BACK[r]])
def test_a_call_is_handed_back(reason, call):
    counted = is_as_on_cupy_alone(call).values()
    assert not any(calls.taken for calls in counted)
    assert any(given.startswith(reason) for calls in counted for given in calls.handed_back)


@pytest.mark.parametrize(
    ("reason", "call"),
    [
        ("arguments that CuPy refuses", "cupy.quantile(a, 0.5, method='closest_observation')"),
        ("arguments that CuPy refuses", "cupy.quantile(a, [[0.5]])"),
        ("a quantile whose shape", "cupy.quantile(a, [0.5], 0, keepdims=True)"),
        ("a quantile whose shape", "cupy.quantile(a.astype('i4'), [0, 1])"),
        ("an argument that CuPy warns of", "cupy.quantile(a, 0.3, interpolation='lower')"),
    ],
)
def test_a_quantile_is_handed_back(reason, call):
    """CuPy's own then sorts, with the method."""
    taken, handed_back = is_as_on_cupy_alone(call)["cupy.quantile"]
    assert not taken
    assert [given[: len(reason)] for given in handed_back] == [reason]


@pytest.mark.parametrize("name", ["min", "max", "nanmax"])
def test_a_value_wraps_in_out_as_on_cupy_alone(monkeypatch, name):
    """There is nothing to check then, so the call does not wait for the device."""
    host = np.array([[300, -1, 5], [200, -129, 2**40]])
    a, out = cupy.asarray(host), cupy.empty(3, "i1")
    monkeypatch.delattr(run, "deliver")
    with accel.enabled():
        assert getattr(cupy, name)(a, 0, out) is out
    oracle.assert_same(out, getattr(np, name)(host, 0).astype("i1"))
    assert [calls.taken for calls in accel.stats().values()] == [1]


@pytest.mark.gpu("the stand-in casts as NumPy does")
@pytest.mark.parametrize("out_dtype", samples.INTEGERS, ids=str)
@samples.over(["f2", "f4", "f8"])
def test_a_float_beyond_an_integer_out_becomes_what_cupy_makes_it(dtype, out_dtype):
    with np.errstate(over="ignore"):
        near = (np.array([[-1.0], [1.0]]) * 1.5 ** np.arange(-2, 120)).astype(dtype)
    a = cupy.asarray(np.tile(np.append(samples.hard(dtype, 200), near), (2, 1)))
    expected = a.max(0, cupy.empty(a.shape[1], out_dtype)).get()
    with accel.enabled():
        oracle.assert_same(a.max(0, cupy.empty(a.shape[1], out_dtype)), expected)
    assert accel.stats() == {"ndarray.max": (1, {})}


@pytest.mark.usefixtures("patched")
def test_a_long_row_is_partitioned_in_place():
    host = np.random.default_rng(0).standard_normal(5000, "f4")
    a = cupy.asarray(host)
    a.partition(-7)
    assert_partitioned(a.get(), host, -7)
    assert accel.stats() == {"ndarray.partition": (1, {})}


def test_sort_returns_the_subclass_and_still_runs_on_our_kernels():
    assert is_as_on_cupy_alone("cupy.sort(a.view(type=Tagged))") == {
        "cupy.sort": (0, {"an array subclass": 1}),
        "ndarray.sort": (1, {}),
    }


@pytest.mark.usefixtures("patched")
def test_a_subclass_that_reduces_by_itself_is_left_alone():
    class Distributed(cupy.ndarray):
        def __cupy_override_reduction_kernel__(self, *arguments):
            return cupy.asarray(PLAIN).max()

    assert float(cupy.asarray(PLAIN).view(type=Distributed).max()) == 9
    assert accel.stats()["ndarray.max"].handed_back == {"an array subclass": 1}


@pytest.mark.parametrize("dtype", ["f2", "f4", "c16"])
@pytest.mark.parametrize(
    ("call", "count"),
    [("cupy.nanmin(a, 0)", 0), ("cupy.nanmax(a, 1)", 1), ("cupy.nanmin(a[1])", 1)],
)
def test_an_all_nan_slice_warns(call, count, dtype):
    host = np.array([[1, NAN, 2], [NAN, NAN, NAN], [NAN, 3, 4]], dtype)
    is_as_on_cupy_alone(call, host)
    with accel.enabled():
        assert outcome(call, host)[1] == [(RuntimeWarning, "All-NaN slice encountered")] * count


@pytest.mark.sanitize
@pytest.mark.usefixtures("patched")
@pytest.mark.parametrize("axis", [0, 1, None])
def test_the_answers_are_numpys(axis):
    a = cupy.asarray(AWKWARD)
    oracle.assert_same(cupy.sort(a, axis), np.sort(AWKWARD, axis, stable=True))
    oracle.assert_same(a.argsort(axis), AWKWARD.argsort(axis, stable=True))
    oracle.assert_same(a.argmin(axis), AWKWARD.argmin(axis))
    oracle.assert_same(cupy.nanargmax(a, axis), np.nanargmax(AWKWARD, axis))
    if axis is not None:
        a.sort(axis)
        oracle.assert_same(a, np.sort(AWKWARD, axis, stable=True))


@pytest.mark.usefixtures("patched", "small_tiles")
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_long_sorts_are_stable(dtype):
    host = np.random.default_rng(0).choice(np.array([0.0, -0.0, NAN, -NAN, 1], dtype), 3000)
    a, expected = cupy.asarray(host), np.sort(host, stable=True)
    oracle.assert_same(cupy.sort(a), expected)
    a.sort()
    oracle.assert_same(a, expected)


@pytest.mark.sanitize
@pytest.mark.usefixtures("patched")
def test_a_float64_row_just_too_long_for_the_chip_is_sorted_stably():
    rng = np.random.default_rng(0)
    host = rng.standard_normal(12_289) * rng.choice([0, 1, NAN], 12_289)
    a = cupy.asarray(host)
    a.sort()
    oracle.assert_same(a, np.sort(host, stable=True))


def test_names_imported_earlier_reach_the_methods():
    from cupy import amax, argmin, ptp, sort

    accel.install()
    results = [function(cupy.asarray([4, 2, 7])).tolist() for function in (amax, argmin, ptp, sort)]
    assert results == [7, 1, 5, [2, 4, 7]]
    assert accel.stats() == {f"ndarray.{x}": (1, {}) for x in ("max", "argmin", "ptp", "sort")}


@pytest.mark.usefixtures("patched")
def test_a_pad_function_that_fails_is_called_once():
    calls = []

    def fail(*arguments):
        calls.append(arguments)
        raise ValueError("mine")

    with pytest.raises(ValueError, match="mine"):
        cupy.pad(cupy.asarray([1, 2]), 1, fail)
    assert len(calls) == 1


@pytest.mark.usefixtures("patched")
def test_cupy_gets_a_sort_that_we_have_no_memory_for(monkeypatch):
    def refuse(*arguments, **options):
        raise MemoryError("no room")

    monkeypatch.setattr(cupyprims, "sort", refuse)
    a = cupy.asarray([3, 1, 2])
    a.sort()
    assert a.tolist() == [1, 2, 3]
    assert accel.stats() == {"ndarray.sort": (0, {"MemoryError: no room": 1})}


@pytest.mark.gpu("the stand-in has none of these")
@pytest.mark.parametrize(
    "call",
    [
        "cupy.union1d(a, a[0])",
        "cupy.isin(a, a[0])",
        "cupy.histogram(a, 3)[0]",
        "cupy.pad(a, 1, 'maximum')",
    ],
)
def test_cupys_own_callers_reach_the_methods(call):
    assert any(calls.taken for calls in is_as_on_cupy_alone(call).values())


@pytest.mark.gpu("the stand-in has none of these")
@pytest.mark.parametrize(
    "call",
    [
        "signal.medfilt(a)",
        "signal.medfilt2d(a.astype('u1'), [1, 3])",
        "signal.order_filter(a, cross, 3)",
        "ndimage.grey_dilation(a, 2)",
        "ndimage.grey_dilation(a, footprint=cross[:2])",
        "ndimage.grey_opening(a, (2, 3))",
        "ndimage.grey_closing(a, footprint=cross, mode='constant')",
        "ndimage.white_tophat(a, 3, axes=(1,))",
        "ndimage.black_tophat(a, footprint=cross)",
        "ndimage.morphological_gradient(a, 3)",
    ],
)
def test_what_cupy_builds_on_its_filters_is_taken(call):
    counted = is_as_on_cupy_alone(call)
    assert any(name.startswith("_filters.") for name in counted)
    assert not any(calls.handed_back for calls in counted.values())


@pytest.mark.gpu("the stand-in has no fusion")
@pytest.mark.usefixtures("patched")
@pytest.mark.parametrize(
    "function",
    [
        lambda xp, x: xp.max(x * 2, axis=0),
        lambda xp, x: xp.amin(x + 1),
        lambda xp, x: x - xp.min(x, axis=0),
        lambda xp, x: (x * x).max(axis=1),
    ],
)
def test_fusion_is_untouched(function):
    fused = cupy.fuse(kernel_name="fused")(lambda x: function(cupy, x))
    oracle.assert_same(fused(cupy.asarray(PLAIN)), function(np, PLAIN))
    assert accel.stats() == {}
