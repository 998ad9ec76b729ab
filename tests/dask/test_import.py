"""Import leaves CUDA alone wherever Dask may have yet to choose the device."""

import pytest

from tests import child

CONFIG = "cupyprims.show_config()"
NOTHING_LOADED = "Kernels loaded : 0\n"
# As with dask-cuda's workers, the child imports this script before its own code runs.
SPAWNING = """
import multiprocessing, os

if __name__ == "__main__":
    multiprocessing.get_context("spawn").Process(target=print).start()
else:
    import cupyprims
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    cupyprims.show_config()
"""


@pytest.mark.parametrize("imports", ["cupyprims.dask", "distributed, cupyprims"])
def test_with_dask_nothing_is_compiled(imports):
    script = f"import {imports}, os; os.environ['CUDA_VISIBLE_DEVICES'] = ''; {CONFIG}"
    config = child.output("-c", script)
    assert NOTHING_LOADED in config
    assert "Device         : none" in config  # CUDA reads the variable only as it starts


def test_a_spawned_process_can_still_choose_its_device(tmp_path):
    (tmp_path / "script.py").write_text(SPAWNING)
    config = child.output(tmp_path / "script.py")
    assert NOTHING_LOADED in config
    assert "Device         : none" in config


def test_without_dask_the_import_names_the_extra():
    script = "import sys; sys.modules['distributed'] = None; import cupyprims.dask"
    assert "Install the extra: cupyprims[dask]" in child.python("-c", script).stderr
