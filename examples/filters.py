"""Draw a damaged photograph, and what three filters make of it."""

import argparse
from pathlib import Path
from typing import Any

import cupy
import numpy
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from skimage.data import chelsea

from cupyprims import ndimage

SIDE, GAP, CAPTION = 224, 10, 30


def damaged() -> NDArray[Any]:
    """Chelsea the cat (Stefan van der Walt, from scikit-image), a tenth of her pixels lost."""
    pixels = chelsea()[60 : 60 + SIDE, 130 : 130 + SIDE].copy()
    luck = numpy.random.default_rng(0).random((SIDE, SIDE))
    pixels[luck < 0.05], pixels[luck > 0.95] = 0, 255
    return numpy.asarray(pixels)


def panels() -> dict[str, cupy.ndarray]:
    before = cupy.asarray(damaged())
    after = ndimage.median_filter(before, 3, axes=(0, 1))
    y, x = numpy.ogrid[-3:4, -3:4]
    return {
        "before": before,
        "median, 3 x 3": after,
        "median, 15 x 15": ndimage.median_filter(before, 15, axes=(0, 1)),
        "median, then max in a disc": ndimage.maximum_filter(
            after, footprint=x**2 + y**2 <= 10, axes=(0, 1)
        ),
    }


def figure() -> Image.Image:
    pictures = panels()
    sheet = Image.new("RGB", (len(pictures) * (SIDE + GAP) + GAP, CAPTION + SIDE + GAP), "white")
    for i, (caption, pixels) in enumerate(pictures.items()):
        left, font = GAP + i * (SIDE + GAP), ImageFont.load_default(16)
        ImageDraw.Draw(sheet).text((left + SIDE / 2, CAPTION / 2), caption, "black", font, "mm")
        sheet.paste(Image.fromarray(pixels.get()), (left, CAPTION))
    return sheet


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, help="the image file to write")
    figure().save(parser.parse_args().path, optimize=True)
