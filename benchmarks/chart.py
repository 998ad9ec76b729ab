"""Draw accel's speed-ups of whole programs, from their table in docs/performance.md."""

import argparse
import re
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

FROM_HOST = " from the host"
GROUPS = {False: "with the arrays on the GPU", True: "with the upload and the download"}


def speed_ups(markdown):
    """Of every whole program: those are the first table that has only CuPy and accel."""
    table = markdown.split("| case | CuPy | accel |\n")[1].split("\n\n")[0]
    rows = re.findall(r"^\| ([^|]+) \|.*\(([\d.]+) x\)", table, re.MULTILINE)
    return {case: float(ratio) for case, ratio in rows}


def draw(ratios, path):
    figure = Figure((9, 3.6), layout="constrained")
    axes = figure.subplots()
    for copies, group in GROUPS.items():
        cases = sorted(
            (x for x in ratios if (FROM_HOST in x) == copies), key=ratios.get, reverse=True
        )
        values = [ratios[case] for case in cases]
        bars = axes.barh(cases, [value - 1 for value in values], left=1, label=group)
        for bar, value in zip(bars, values, strict=True):
            label = f" {value:.{2 if value < 2 else 1 if value < 20 else 0}f} x"
            axes.text(max(value, 1), bar.get_center()[1], label, va="center")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", xlim=(0.8, 3 * max(ratios.values())))
    axes.set_xlabel("times as fast under cupyprims.accel as on CuPy alone")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    save(figure, path)


def save(figure, path):
    """Text stays text, and the same results give the same file."""
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "cupyprims"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the page with the table")
    parser.add_argument("chart", type=Path, help="the .svg file to write")
    options = parser.parse_args()
    draw(speed_ups(options.results.read_text(encoding="utf-8")), options.chart)
