"""The examples are plain CuPy, check their own results, and run wholly on our kernels."""

import re

import cupy
import pytest

from tests import child

# The sizes for the emulator, and what each prints.
EXAMPLES = {
    "stripes": (["--angles=91", "--pixels=256"], "The error falls"),
    "ranks": (["--cells=3000", "--genes=8"], "The marker genes are [0, 1, 2]"),
    "peaks": (["--rows=20"], "The highest peaks are at"),
}


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.slow
def test_an_example_gives_the_same_with_accel_and_without(name):
    script, (small, expected) = child.ROOT / "examples" / f"{name}.py", EXAMPLES[name]
    assert script.read_text().count("cupyprims.") == (name == "ranks")  # for its second way
    command = [script, *(small if hasattr(cupy, "emulated") else [])]
    result = child.output(*command).splitlines()[0]
    assert expected in result

    done = child.python("-m", "cupyprims.accel", "--stats", *command)
    assert (done.returncode, done.stdout.splitlines()[:1]) == (0, [result]), done.stderr
    counts = re.findall(r"^(?:cupy|ndarray|ndimage)\.\w+ +(\d+) +(\d+)$", done.stderr, re.MULTILINE)
    assert counts
    assert all(int(taken) and not int(handed_back) for taken, handed_back in counts)
