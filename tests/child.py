"""Runs Python in another process, on the same backend."""

import os
import subprocess
import sys
from pathlib import Path

import cupy

from tests import emulator

ROOT = Path(__file__).parents[1]


def python(*arguments, path=ROOT, cwd=None, **environment):
    """`path` is where the child finds cupyprims."""
    paths = [path, emulator.STANDIN] if hasattr(cupy, "emulated") else [path]
    inherited = {name: value for name, value in os.environ.items() if name != "CUPYPRIMS_COMPILE"}
    paths += filter(None, [inherited.get("PYTHONPATH")])
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=cwd,
        env=inherited | {"PYTHONPATH": os.pathsep.join(map(str, paths)), **environment},
        capture_output=True,
        text=True,
    )


def output(*arguments, **options):
    done = python(*arguments, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
