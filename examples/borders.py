"""Draw the five borders around a photograph, and around a few of its pixels."""

import argparse
from pathlib import Path
from typing import Any

import cupy
import numpy
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from skimage.data import astronaut

from cupyprims import Border, BorderWrap

COLOUR = (40, 90, 160)
SIDE, MARGIN = 96, 48  # of the picture in a panel, and of the border around it
PANEL, GAP, CAPTION = SIDE + 2 * MARGIN, 10, 30


def panel(picture: NDArray[Any], border: Border) -> Image.Image:
    """A square picture in its border, enlarged to fill a panel."""
    side = len(picture)
    margin = side * MARGIN // SIDE
    around = slice(-margin, side + margin)
    wrapped = BorderWrap(cupy.asarray(picture), border, value=COLOUR, axes=(0, 1))
    pixels = Image.fromarray(wrapped[around, around].get())
    enlarged = pixels.resize((PANEL, PANEL), Image.Resampling.NEAREST)
    outline = (MARGIN - 1, MARGIN - 1, MARGIN + SIDE, MARGIN + SIDE)
    ImageDraw.Draw(enlarged).rectangle(outline, outline="yellow")
    return enlarged


def figure() -> Image.Image:
    photograph = Image.fromarray(astronaut())
    pictures = [numpy.asarray(photograph.resize((side, side))) for side in (SIDE, 4)]
    pitch = PANEL + GAP
    sheet = Image.new("RGB", (len(Border) * pitch + GAP, CAPTION + len(pictures) * pitch), "white")
    font = ImageFont.load_default(16)
    for border in Border:
        left = GAP + border * pitch
        ImageDraw.Draw(sheet).text(
            (left + PANEL / 2, CAPTION / 2), border.name, "black", font, "mm"
        )
        for row, picture in enumerate(pictures):
            sheet.paste(panel(picture, border), (left, CAPTION + row * pitch))
    return sheet


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, help="the image file to write")
    figure().save(parser.parse_args().path, optimize=True)
