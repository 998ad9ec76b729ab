"""Runs unchanged CuPy programs on these kernels. See docs/accel.md.

python -m cupyprims.accel script.py
pytest -p cupyprims.accel
%load_ext cupyprims.accel
"""

from cupyprims.accel._hooks import (  # noqa: F401
    load_ipython_extension,
    pytest_configure,
    pytest_load_initial_conftests,
    unload_ipython_extension,
)
from cupyprims.accel._patch import enabled, install, uninstall
from cupyprims.accel._stats import Calls, Stats, stats

__all__ = ["Calls", "Stats", "enabled", "install", "stats", "uninstall"]
