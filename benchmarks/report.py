"""The summary table, in Markdown."""

import statistics

import cupy
import numpy as np

from benchmarks import cub
from benchmarks.cases import ACCEL, OURS, PEERS, SCALED, Scales, is_slowed_by_accel
from benchmarks.measure import copy_bandwidth, torch
from cupyprims._core import runtime

SWEEP_PEERS = ("CuPy", "PyTorch")
VERDICTS = {True: "met", False: "**missed**", None: "no peer"}


def _microseconds(seconds):
    return f"{seconds * 1e6:,.{int(seconds < 1e-4)}f}"


def _accel_cell(times):
    if not {ACCEL, "CuPy"} <= times.keys():
        return ""
    flag = ", **slower**" if is_slowed_by_accel(times) else ""
    return f"{_microseconds(times[ACCEL])} ({times['CuPy'] / times[ACCEL]:.2f} x{flag})"


def _verdict(case, times, floor=None):
    return f"{case.target}: {VERDICTS[case.target.is_met(times, floor)]}" if case.target else ""


def _row(case, times, info):
    ours, floor = times[OURS], info["floor_seconds"]
    return [
        str(case),
        _microseconds(ours),
        *(
            f"{_microseconds(times[peer])} ({times[peer] / ours:.2f} x)" if peer in times else ""
            for peer in PEERS
        ),
        _accel_cell(times),
        f"{info['traffic_bytes'] / ours / 1e9:,.0f}",
        f"{floor / ours:.0%}",
        f"{info['scratch_bytes'] / 2**20:,.2f}",
        _verdict(case, times, floor),
    ]


def _sweep_row(name, sweep):
    ratios = {case: times[OURS] / info["floor_seconds"] for case, (times, info) in sweep.items()}
    worst, timed = max(ratios, key=ratios.get), [times for times, _ in sweep.values()]
    leads = ([t[peer] / t[OURS] for t in timed if peer in t] for peer in SWEEP_PEERS)
    accel_leads = [t["CuPy"] / t[ACCEL] for t in timed if {ACCEL, "CuPy"} <= t.keys()]
    met = all(case.target.is_met(t, info["floor_seconds"]) for case, (t, info) in sweep.items())
    varies_operation = any(case.operation.name != worst.operation.name for case in sweep)
    return [
        name,
        str(len(sweep)),
        f"{statistics.median(ratios.values()):.2f}",
        f"{ratios[worst]:.2f}",
        worst.operation.name if varies_operation else "x".join(map(str, worst.shape)),
        *(f"{min(lead):.2f} x" if lead else "" for lead in (*leads, accel_leads)),
        f"{max(info['scratch_bytes'] / info['input_bytes'] for _, info in sweep.values()):.1%}",
        f"{worst.target}: {VERDICTS[met]}",
    ]


def _kinds_row(name, sweep):
    """For a sweep over kinds of data."""
    leads = {case: times["CUB"] / times[OURS] for case, (times, _) in sweep.items()}
    worst, target = min(leads, key=leads.get), next(iter(sweep)).target
    return [
        name,
        str(len(sweep)),
        f"{statistics.geometric_mean(leads.values()):.2f} x",
        f"{leads[worst]:.2f} x",
        worst.values,
        f"{target}: met by {sum(lead >= target.factor for lead in leads.values())}",
    ]


def _table(header, rows):
    if rows:
        yield ""
        for cells in (header, ["---", *["--:"] * (len(header) - 2), "---"], *rows):
            yield f"| {' | '.join(cells)} |"


def lines(results):
    """`results` maps each case to its contenders' median seconds, and to our extra figures."""
    device = runtime.describe_device()
    versions = [f"CuPy {cupy.__version__}", f"NVRTC {device['NVRTC']}"]
    versions += [f"PyTorch {torch.__version__}"] if torch else []
    versions += [f"CUB {cub.version()}"] if cub.library() else []
    yield f"Device {device['Device']}; copy {copy_bandwidth() / 1e9:,.0f} GB/s."
    yield f"{', '.join(versions)}."
    yield "Microseconds a call, and in brackets how many times as fast we are."
    yield "Under accel, the bracket compares with CuPy."
    compared = {
        case: times for case, (times, _) in results.items() if {ACCEL, "CuPy"} <= times.keys()
    }
    slowed = [str(case) for case, times in compared.items() if is_slowed_by_accel(times)]
    yield f"Of {len(compared)} cases, accel slows: {'; '.join(slowed) or 'none'}."
    indirect = [
        [str(case), _microseconds(times["CuPy"]), _accel_cell(times), _verdict(case, times)]
        for case, times in compared.items()
        if not case.operation.ours
    ]
    yield from _table(["case", "CuPy", ACCEL, "target"], indirect)

    results = {case: result for case, result in results.items() if OURS in result[0]}
    for case, (times, _) in results.items():
        if isinstance(case.target, Scales) and (smaller := case.target.smaller) in results:
            times[SCALED] = results[smaller][0][OURS] * np.prod(case.shape) / np.prod(smaller.shape)
    header = ["case", OURS, *PEERS, ACCEL, "GB/s", "of floor", "scratch MiB", "target"]
    yield from _table(header, [_row(case, *results[case]) for case in results if not case.sweep])

    sweeps = {}
    for case in filter(lambda case: case.sweep, results):
        sweeps.setdefault(case.sweep, {})[case] = results[case]
    kinds = {name: sweeps.pop(name) for name in list(sweeps) if next(iter(sweeps[name])).values}
    header = ["sweep", "kinds of data", "mean lead on CUB", "least", "on", "target"]
    if cub.library():
        yield from _table(header, [_kinds_row(name, sweep) for name, sweep in kinds.items()])
    header = ["sweep", "cases", "x floor: median", "worst", "at"]
    header += [*(f"least lead on {peer}" for peer in SWEEP_PEERS), "accel's least lead"]
    header += ["most scratch", "target"]
    yield from _table(header, [_sweep_row(name, sweep) for name, sweep in sweeps.items()])
    missed = [
        _row(case, times, info)
        for case, (times, info) in results.items()
        if case.sweep and case.target.is_met(times, info["floor_seconds"]) is False
    ]
    yield from _table(
        ["missed in a sweep", OURS, *PEERS, ACCEL, "GB/s", "of floor", "MiB", "target"], missed
    )
