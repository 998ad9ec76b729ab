import pytest

dask = pytest.importorskip("dask", reason="cupyprims.dask needs the extra of that name")

from cupyprims.dask import _brackets, _merge, _runs, _tree  # noqa: E402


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
    monkeypatch.setattr(_runs, "LEAST_STEP", 40)
    if request.param == "dealt":
        monkeypatch.setattr(_merge, "MOST_EXCHANGED", 3)
    return request.param


@pytest.fixture(params=["random", "regular", "sorted"])
def sampling(request, monkeypatch):
    """Runs a test with each way to read the chunks for a quantile, however small they are."""
    if request.param == "sorted":
        monkeypatch.setattr(_brackets, "MOST_SIEVED_PICKS", 0)
    monkeypatch.setattr(_brackets, "MOST_RANDOM_SHARE", 1e9 if request.param == "random" else -1)
    return request.param
