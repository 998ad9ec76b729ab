"""The answers are SciPy's, and where SciPy has none they are the contract's."""

import cupy
import numpy as np
import pytest
import scipy.ndimage
from hypothesis import given, settings
from hypothesis import strategies as st

from cupyprims import Border, ndimage
from tests import oracle, samples
from tests.filter import checks

MODES = st.sampled_from(["reflect", "constant", "nearest", "mirror", "wrap"])
NAN = float("nan")


@st.composite
def calls(draw, dtypes, widest=(40, 14, 6, 3)):
    """A function's name, an image and the other arguments. Axes may be shorter than the window."""
    ndim, dtype = draw(st.integers(1, len(widest))), np.dtype(draw(st.sampled_from(dtypes)))
    lengths = st.sampled_from([1, 2, 3]) | st.integers(1, (300, 70, 14, 6)[ndim - 1])
    shape = draw(st.tuples(*[lengths] * ndim))
    sizes = draw(st.tuples(*[st.integers(1, widest[ndim - 1])] * ndim))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    footprint = rng.random(sizes) < draw(st.sampled_from([1, 0.8, 0.3]))
    footprint.flat[rng.integers(footprint.size)] = True
    options = dict(size=sizes) if footprint.all() else dict(footprint=footprint)
    options["origin"] = [draw(st.integers(-(n // 2), (n - 1) // 2)) for n in sizes]
    options |= dict(mode=draw(MODES), cval=1)
    name, area = draw(st.sampled_from(list(checks.RANKS))), int(footprint.sum())
    first = {"rank": st.integers(-area, area - 1), "percentile": st.floats(-100, 100)}.get(name)
    return name, dtype, shape, () if first is None else (draw(first),), options


@settings(max_examples=60)
@given(calls(["?", "u1", "i2", "u4", "i8", "f4", "f8"]))
def test_any_call_has_scipys_answer(call):
    name, dtype, shape, first, options = call
    host = (np.random.default_rng(0).integers(0, 120, shape) - 60 * (dtype.kind != "u")).astype(
        dtype
    )
    if dtype.kind == "f":
        host[host > 55], host[host < -55] = np.inf, -np.inf
    found = checks.run(name, cupy.asarray(host), *first, **options)

    # SciPy's rank filters of one axis ignore a footprint's holes, so it gets a second axis. Its
    # reflection is wrong several lengths beyond an edge, so there it gets a padded image.
    footprint = options.get("footprint", np.ones(options.get("size", ()), bool))
    is_far = (options["mode"] == "reflect") & (footprint.shape > 3 * np.array(shape))
    widths = [(n, n) for n in footprint.shape * is_far]
    theirs = getattr(scipy.ndimage, f"{name}_filter")(
        np.pad(host, widths, "symmetric")[None],
        *first,
        footprint=footprint[None],
        mode=options["mode"],
        cval=options["cval"],
        origin=[0, *options["origin"]],
    )
    inner = (slice(width, width + n) for (width, _), n in zip(widths, shape, strict=True))
    oracle.assert_same(found, theirs[0, *inner])


@settings(max_examples=60)
@given(calls(samples.DTYPES), st.data())
def test_any_bits_and_a_mode_for_each_axis(call, data):
    name, dtype, shape, first, options = call
    options["mode"] = [data.draw(MODES) for _ in shape]
    size = int(np.prod(shape))
    checks.check(
        name, data.draw(samples.arrays(dtype, size, size)).reshape(shape), *first, **options
    )


@given(calls(["u1", "f4", "i8"]))
def test_any_call_may_write_over_its_input(call):
    name, dtype, shape, first, options = call
    host = samples.hard(dtype, int(np.prod(shape))).reshape(shape)
    image = cupy.asarray(host)
    checks.run(name, image, *first, output=image, **options)
    oracle.assert_equal(image, checks.expected(name, host, *first, **options))


@pytest.mark.parametrize("name", ["median", "minimum"])
@pytest.mark.parametrize(
    "options",
    [
        dict(size=3, axes=(-1,)),
        dict(size=(2, 5), axes=(0, 2), origin=(-1, 1)),
        dict(size=(2, 5), axes=(2, 0), origin=(0, -1)),
        dict(size=(2, 5, 1), axes=(2, 0, 1), origin=(-1, 1, 0)),
        dict(footprint=[[1, 0, 1], [0, 1, 1]], axes=(2, 1), origin=(0, -1)),
        dict(footprint=np.ones((2, 3)), axes=(2, 1)),
        dict(size=3, axes=()),
        dict(size=1),
    ],
    ids=str,
)
def test_axes_are_paired_with_the_window_as_in_scipy(name, options):
    host = samples.random_bits(np.dtype("i2"), 5 * 6 * 7).reshape(5, 6, 7)
    expected = getattr(scipy.ndimage, f"{name}_filter")(host, **options)
    oracle.assert_same(checks.run(name, cupy.asarray(host), **options), expected)


@pytest.mark.parametrize("name", ["minimum_filter1d", "maximum_filter1d"])
@given(axis=st.integers(-2, 1), size=st.sampled_from([2, 9]), mode=MODES, origin=st.integers(-1, 0))
def test_one_axis(name, axis, size, mode, origin):
    host = samples.random_bits(np.dtype("i4"), 7 * 40).reshape(7, 40)
    arguments = size, axis, None, mode, -3, origin
    expected = getattr(scipy.ndimage, name)(host, *arguments)
    oracle.assert_same(getattr(ndimage, name)(cupy.asarray(host), *arguments), expected)


@pytest.mark.parametrize(
    ("mode", "scipys"),
    [
        ("grid-mirror", "reflect"),
        ("grid-constant", "constant"),
        ("grid-wrap", "wrap"),
        *zip(Border, ("constant", "nearest", "reflect", "wrap", "mirror"), strict=True),
    ],
)
def test_the_other_names_of_the_modes(mode, scipys):
    host = samples.random_bits(np.dtype("i4"), 9)
    expected = scipy.ndimage.median_filter(host, 7, mode=scipys)
    oracle.assert_same(ndimage.median_filter(cupy.asarray(host), 7, mode=mode), expected)


@pytest.mark.parametrize(("name", "size"), [("median", 3), ("median", 201), ("maximum", 3)])
@samples.over(["i8", "u8"])
def test_integers_beyond_2_to_the_53_stay_exact(dtype, name, size):
    top = np.iinfo(dtype).max
    host = top - 2 * np.random.default_rng(0).permutation(300).astype(dtype)
    checks.check(name, host, size=size, mode="constant", cval=top - 301)


@pytest.mark.parametrize(
    ("name", "first", "expected"),
    [
        ("median", (), [4, 4, 4, 2, 2, NAN, NAN]),
        ("minimum", (), [1, 1, 2, 2, 2, NAN, NAN]),
        ("maximum", (), [4, 4, 4, 2, 2, NAN, NAN]),
        ("rank", (1,), [4, 4, 4, 2, 2, NAN, NAN]),
        ("rank", (-2,), [1, 1, 2, 2, 2, NAN, NAN]),
        ("percentile", (40,), [1, 1, 2, 2, 2, NAN, NAN]),
    ],
)
def test_nans_are_skipped_and_a_fill_of_nan_shrinks_the_window(name, first, expected):
    image = cupy.asarray([1, 4, NAN, 2, -NAN, NAN, NAN], "f4")
    found = checks.run(name, image, *first, size=3, mode="constant", cval=NAN)
    oracle.assert_equal(found, np.array(expected, "f4"))


@pytest.mark.parametrize("name", ["median", "minimum", "maximum"])
@pytest.mark.parametrize("length", [7, 40])
def test_any_byte_but_zero_is_true(name, length):
    raw = np.random.default_rng(0).choice(np.array([0, 0, 1, 2, 255], "u1"), (5, length))
    found = checks.run(name, cupy.asarray(raw).view(bool), (1, 3))
    oracle.assert_same(found, checks.expected(name, raw != 0, size=(1, 3)))
