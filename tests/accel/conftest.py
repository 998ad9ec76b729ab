import pytest

from cupyprims import accel


@pytest.fixture(autouse=True)
def _stock_cupy():
    accel.stats(reset=True)
    yield
    accel.uninstall()


@pytest.fixture
def patched():
    accel.install()
