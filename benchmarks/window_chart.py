"""Draw the filters' speed against the window's width, from what `make bench-windows` writes."""

import argparse
import csv
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.chart import save

TICKS = 2, 3, 5, 9, 15, 31, 50, 101


def curve(rows, kind, contender):
    """The widths at which it ran, and its rates."""
    points = [row for row in rows if row["kind"] == kind and row[contender]]
    return [int(row["width"]) for row in points], [float(row[contender]) for row in points]


def draw(rows, path):
    figure = Figure((10, 4.6), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, name in zip(panels, ("median", "maximum"), strict=True):
        mine = [row for row in rows if row["filter"] == name]
        for kind in dict.fromkeys(row["kind"] for row in mine):
            axes.plot(*curve(mine, kind, "ours"), label=kind, marker=".", linewidth=1.2)
        for kind, dashes in (("square", "--"), ("cube", ":")):
            axes.plot(
                *curve(mine, kind, "CuPy"), label=f"CuPy, {kind}", color="black", linestyle=dashes
            )
        axes.set(title=f"{name}_filter", xscale="log", yscale="log", xlabel="width of the window")
        axes.set_xticks(TICKS, map(str, TICKS))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Gpixel/s")
    panels[1].legend(loc="lower left", ncols=2, frameon=False)
    save(figure, path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the .csv file to read")
    parser.add_argument("chart", type=Path, help="the .svg file to write")
    options = parser.parse_args()
    draw(list(csv.DictReader(options.results.read_text().splitlines())), options.chart)
