import operator

import dask.array
import pytest

import cupyprims.dask
from tests.child import ROOT
from tests.dask.test_arguments import FUNCTIONS
from tests.doctests import run_examples


def docstring(name):
    return operator.attrgetter(name)(cupyprims.dask).__doc__


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if ">>>" in docstring(name)])
@pytest.mark.quick
def test_docstring(name):
    run_examples(docstring(name), name, dask=dask)


def test_page():
    run_examples((ROOT / "docs" / "dask.md").read_text(encoding="utf-8"), "dask.md")
