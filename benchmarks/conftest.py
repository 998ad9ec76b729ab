import pytest

from tests.emulator import has_gpu

_results = {}


def pytest_configure():
    if not has_gpu():
        raise pytest.UsageError(
            "the benchmarks need a GPU; the emulator's times would mean nothing"
        )


@pytest.fixture(autouse=True)
def _collect(benchmark, case, contender):
    yield
    if benchmark.stats:
        times, info = _results.setdefault(case, ({}, {}))
        times[contender] = benchmark.stats.stats.median
        info |= benchmark.extra_info


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter):
    if _results:
        from benchmarks import report  # it imports CuPy, which comes with the GPU

        terminalreporter.section("summary")
        for line in report.lines(_results):
            terminalreporter.line(line)
