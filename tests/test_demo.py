import cupy
import numpy as np
import pytest
from skimage import io

from tests import child

DEMO = child.ROOT / "examples" / "demo.py"


@pytest.mark.slow
def test_the_hubble_deep_field():
    printed = child.output(DEMO)
    assert "all 872,000 pixels match NumPy" in printed
    emulated = hasattr(cupy, "emulated")
    assert ("CPU emulator" in printed, " us" in printed) == (emulated, not emulated)


@pytest.mark.parametrize("channels", [(), (2,), (3,), (4,)])
def test_an_image(tmp_path, channels):
    pixels = np.full((6, 7, *channels), 100, np.uint8)
    pixels[1, 2], pixels[4, 5] = 0, 255
    io.imsave(tmp_path / "my photo.png", pixels)
    darkest, _, brightest = child.output(DEMO, tmp_path / "my photo.png").split(" at ")[1:]
    assert (darkest[:6], brightest[:6]) == ("(1, 2)", "(4, 5)")


def test_a_big_endian_fortran_array_with_nans(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[np.nan, 5], [-1, 2]], ">f8", order="F"))
    printed = child.output(DEMO, tmp_path / "a.npy")
    assert "-1 at (1, 0)" in printed
    assert "5 at (0, 1)" in printed


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("missing.png", None),
        ("text.png", b"not a picture"),
        ("nothing.npy", b""),
        ("empty.npy", np.empty(0)),
        ("complex.npy", np.ones(3, complex)),
    ],
)
def test_a_bad_file_gets_a_message(tmp_path, name, content):
    if isinstance(content, bytes):
        (tmp_path / name).write_bytes(content)
    elif content is not None:
        np.save(tmp_path / name, content)
    done = child.python(DEMO, tmp_path / name)
    assert done.returncode == 1
    assert f"Cannot use {tmp_path / name}" in done.stderr
    assert "Traceback" not in done.stderr
