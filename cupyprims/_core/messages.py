"""A caller's value in an error message."""

import reprlib
import textwrap

_MOST_CHARACTERS = 100


def brief(value: object) -> str:
    """Its ``repr`` on one short line, however large it is."""
    return shortened(reprlib.repr(value))


def shortened(text: str) -> str:
    return textwrap.shorten(text, _MOST_CHARACTERS, placeholder=" ...")
