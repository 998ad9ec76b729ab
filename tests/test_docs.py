"""The examples in docstrings and in the manual run as shown."""

import inspect
import re

import numpy as np
import pytest
from skimage.io import imread

import cupyprims
from cupyprims import accel, float4, intrinsics, ndimage, segmented
from tests import child
from tests.child import ROOT
from tests.doctests import run_examples

DOCUMENTED = {
    f"{module.__name__}.{name}": value
    for module in (cupyprims, intrinsics, float4, ndimage, segmented)
    for name, value in vars(module).items()
    if name[0] != "_" and name != "show_config" and inspect.isfunction(value)
} | {"Border": cupyprims.Border, "BorderWrap": cupyprims.BorderWrap}
DOCUMENTED |= {f.__name__: f for f in (accel.install, accel.uninstall, accel.enabled, accel.stats)}
PAGES = [
    "accel",
    "extremes",
    "sorting",
    "selection",
    "searching",
    "borders",
    "filters",
    "segments",
    "labels",
    "intrinsics",
    "float4",
    "device-headers",
]


@pytest.mark.parametrize("name", DOCUMENTED)
@pytest.mark.quick
def test_docstring(name):
    run_examples(DOCUMENTED[name].__doc__, name)


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in PAGES)])
@pytest.mark.quick
def test_page(page):
    run_examples((ROOT / page).read_text(encoding="utf-8"), page)


def texts_in(chart):
    return re.findall(r">([^<>]+)</text>", chart.read_text(encoding="utf-8"))


def test_the_chart_shows_the_tables_figures(tmp_path):
    docs = ROOT / "docs"
    child.output(ROOT / "benchmarks" / "chart.py", docs / "performance.md", tmp_path / "new.svg")
    assert "peaks.py float32 872x1000" in (new := texts_in(tmp_path / "new.svg"))
    assert not any(text.startswith("sort") for text in new)
    assert new == texts_in(docs / "speed-ups.svg")


def test_the_chart_of_widths_shows_every_kind_of_window(tmp_path):
    docs = ROOT / "docs"
    child.output("-m", "benchmarks.window_chart", docs / "windows.csv", tmp_path / "new.svg")
    assert "RGB uint8" in (new := texts_in(tmp_path / "new.svg"))
    assert new == texts_in(docs / "windows.svg")


@pytest.mark.parametrize("name", ["borders", "filters", "regions"])
def test_a_picture_is_its_scripts(tmp_path, name):
    child.output(ROOT / "examples" / f"{name}.py", tmp_path / "new.png")
    new, kept = (imread(path) for path in (tmp_path / "new.png", ROOT / "docs" / f"{name}.png"))
    captions = 30  # fonts and resampling vary a little between versions of Pillow
    np.testing.assert_allclose(new[captions:], kept[captions:], atol=2)
