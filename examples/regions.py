"""Find the coins in a photograph, and measure each."""

import argparse
from pathlib import Path
from typing import Any

import cupy
import numpy
from cupyx.scipy.ndimage import label
from PIL import Image, ImageDraw, ImageFont
from skimage.data import coins

from cupyprims import ndimage, segmented, sort_by_key

GAP, CAPTION = 10, 30


def find_coins(image: cupy.ndarray) -> tuple[cupy.ndarray, int]:
    """Returns labels from 1 up, and how many there are."""
    smooth = ndimage.median_filter(image, 5)
    cloth = ndimage.maximum_filter(ndimage.minimum_filter(smooth, 75), 75)  # wider than any coin
    mask = ndimage.median_filter(smooth - cloth > 55, 15)
    return label(mask)  # type: ignore[no-any-return]


def main(path: Path | None) -> None:
    image = cupy.asarray(coins())  # from Pompeii; Brooklyn Museum, through scikit-image
    labels, count = find_coins(image)
    index = range(1, count + 1)
    darkest, brightest, _, highlights = ndimage.extrema(image, labels, index)
    medians = ndimage.median(image, labels, index)

    # For other statistics, a sort by label makes the regions segments.
    keys, pixels = sort_by_key(labels, image, axis=None)
    offsets = cupy.searchsorted(keys, cupy.arange(1, count + 2))
    low, high = segmented.quantile(pixels, offsets, [0.25, 0.75])

    print(f"{count} coins\ncoin  darkest  median  brightest  interquartile  brightest at")
    columns = (x.tolist() for x in (darkest, medians, brightest, high - low))
    for row in zip(index, *columns, highlights, strict=True):
        print("{:4} {:8} {:7.1f} {:10} {:14.1f}  {}".format(*row))
    if path:
        draw(image, labels, medians, list(highlights)).save(path, optimize=True)


def draw(
    image: cupy.ndarray, labels: cupy.ndarray, medians: cupy.ndarray, marks: list[Any]
) -> Image.Image:
    height, width = image.shape
    shades = numpy.append(0, medians.get())[labels.get()].astype("u1")
    panels = {"photograph": image.get(), "each coin's median, and its brightest pixel": shades}
    sheet = Image.new("RGB", (2 * (width + GAP) + GAP, CAPTION + height + GAP), "white")
    pen = ImageDraw.Draw(sheet)
    for i, (caption, pixels) in enumerate(panels.items()):
        left = GAP + i * (width + GAP)
        pen.text(
            (left + width / 2, CAPTION / 2), caption, "black", ImageFont.load_default(16), "mm"
        )
        sheet.paste(Image.fromarray(pixels), (left, CAPTION))
    for y, x in marks:
        pen.rectangle((left + x - 2, CAPTION + y - 2, left + x + 2, CAPTION + y + 2), "red")
    return sheet


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, nargs="?", help="an image file to write")
    main(parser.parse_args().path)
