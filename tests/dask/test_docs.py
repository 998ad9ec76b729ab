import dask.array
import pytest

import cupyprims.dask
from tests.child import ROOT
from tests.doctests import run_examples


@pytest.mark.parametrize("name", ["argmin", "minmax", "top_k", "sort", "argsort"])
@pytest.mark.quick
def test_docstring(name):
    run_examples(getattr(cupyprims.dask, name).__doc__, name, dask=dask)


def test_page():
    run_examples((ROOT / "docs" / "dask.md").read_text(encoding="utf-8"), "dask.md")
