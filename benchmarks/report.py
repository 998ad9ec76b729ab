"""The summary table, in Markdown."""

import cupy

from benchmarks import cub
from benchmarks.cases import CONTENDERS, OURS
from benchmarks.measure import copy_bandwidth, torch
from cupyprims._core import runtime

PEERS = CONTENDERS[1:]
VERDICTS = {True: "met", False: "**missed**", None: "no peer"}


def _microseconds(seconds):
    return f"{seconds * 1e6:,.{int(seconds < 1e-4)}f}"


def _row(case, times, info):
    ours, floor = times[OURS], info["floor_seconds"]
    return [
        str(case),
        _microseconds(ours),
        *(
            f"{_microseconds(times[peer])} ({times[peer] / ours:.2f} x)" if peer in times else ""
            for peer in PEERS
        ),
        f"{info['traffic_bytes'] / ours / 1e9:,.0f}",
        f"{floor / ours:.0%}",
        f"{info['scratch_bytes'] / 2**20:,.2f}",
        f"{case.target}: {VERDICTS[case.target.is_met(times, floor)]}" if case.target else "",
    ]


def lines(results):
    """`results` maps each case to its contenders' median seconds, and to our extra figures."""
    device = runtime.describe_device()
    versions = [f"CuPy {cupy.__version__}", f"NVRTC {device['NVRTC']}"]
    versions += [f"PyTorch {torch.__version__}"] if torch else []
    versions += [f"CUB {cub.version()}"] if cub.library() else []
    yield f"Device {device['Device']}; copy {copy_bandwidth() / 1e9:,.0f} GB/s."
    yield f"{', '.join(versions)}."
    yield "Microseconds a call, and in brackets how many times as fast we are."
    yield ""
    header = ["case", OURS, *PEERS, "GB/s", "of floor", "scratch MiB", "target"]
    rows = [_row(case, times, info) for case, (times, info) in results.items() if OURS in times]
    for cells in (header, ["---", *["--:"] * (len(header) - 2), "---"], *rows):
        yield f"| {' | '.join(cells)} |"
