"""`python -m tests.emulator script.py ...` runs a script on the GPU, or else on the emulator."""

import runpy
import sys

from tests.emulator import install_unless_gpu

if len(sys.argv) < 2:
    sys.exit(__doc__)
install_unless_gpu()
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
