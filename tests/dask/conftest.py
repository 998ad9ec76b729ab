import pytest

dask = pytest.importorskip("dask", reason="cupyprims.dask needs the extra of that name")

from cupyprims.dask import _merge, _tree  # noqa: E402


@pytest.fixture(autouse=True)
def _in_this_thread(small_selection):
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture
def deep_trees(monkeypatch):
    monkeypatch.setattr(_tree, "MOST_INPUTS", 3)


@pytest.fixture(params=["sampled", "dealt"])
def exchange(request, monkeypatch):
    """Runs a test with one exchange, and again with dealing from four runs on."""
    if request.param == "dealt":
        monkeypatch.setattr(_merge, "MOST_EXCHANGED", 3)
    return request.param
