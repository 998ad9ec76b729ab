"""Draw accel's speed-ups from the tables that `make bench` prints, or a page that holds them."""

import argparse
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

GROUPS = {
    "whole programs": [
        "subtract_sky uint16 3488x4000",
        "ranks.py float32 200000x128",
        "stripes.py float32 1801x2560",
        "peaks.py float32 872x1000",
    ],
    "windows": [
        "median_filter size=15 float32 2048x2048",
        "maximum_filter size=15 float32 8192x8192",
        "median_filter size=3 float32 4096x4096",
    ],
    "along an axis": [
        "argmin axis=0 float32 2^25x8",
        "sort axis=-1 float32 2^21x32",
        "argsort axis=-1 float32 8192x8192",
        "median axis=0 float32 25x2048x2048",
        "argmin axis=-1 float32 2^23x21",
    ],
    "whole arrays": [
        "pad reflect (0,5,5,0) uint8 64x1080x1920x3",
        "cupy.argmin float32 10",
        "argsort float32 2^27",
        "sort float32 2^28",
        "argmin float32 2^28",
    ],
}


def speed_ups(markdown):
    """By case, from the bracket in each table's accel column."""
    found, header = {}, []
    for line in markdown.splitlines():
        cells = [cell.strip() for cell in line.strip("|").split("|")]
        if not line.startswith("|") or cells[0] == "case":
            header = cells
        elif "(" in (cell := dict(zip(header, cells, strict=False)).get("accel", "")):
            found[cells[0]] = float(cell.split("(")[1].split()[0])
    return found


def draw(ratios, path):
    groups = GROUPS | {"the worst benchmark": [min(ratios, key=ratios.get)]}
    figure = Figure((9, 5.8), layout="constrained")
    axes = figure.subplots()
    for group, cases in groups.items():
        values = [ratios[case] for case in cases]
        names = [case.removeprefix("cupy.") for case in cases]
        bars = axes.barh(names, [value - 1 for value in values], left=1, label=group)
        for bar, value in zip(bars, values, strict=True):
            label = f" {value:.{2 if value < 2 else 1 if value < 20 else 0}f} x"
            axes.text(max(value, 1), bar.get_center()[1], label, va="center")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", xlim=(0.25, 3 * max(ratios[c] for g in GROUPS.values() for c in g)))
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
    parser.add_argument("results", type=Path, help="a file with the tables")
    parser.add_argument("chart", type=Path, help="the .svg file to write")
    options = parser.parse_args()
    draw(speed_ups(options.results.read_text(encoding="utf-8")), options.chart)
