"""Makes a GPU run what another card, or another compiler, would be given. See docs/testing.md."""

import hashlib
import os
from pathlib import Path

import cupy
import pytest

from cupyprims._core import runtime, specs
from tests import nvrtc
from tests.samples import DEVICES

CUBINS = Path(__file__).parents[1] / "build" / "nvrtc12"


def be_a_t4():
    """The driver compiles the PTX for the real card, so a T4's limits are checked here."""
    if os.environ.get("CUPY_COMPILE_WITH_PTX") != "1":
        raise pytest.UsageError("--as-t4 needs CUPY_COMPILE_WITH_PTX=1")
    t4, load = DEVICES["sm_75"], runtime._load

    def load_and_check(device, kernel):
        module = cupy.RawModule(code=specs.assemble(kernel), options=specs.COMPILE_OPTIONS)
        compiled = module.get_function(kernel.entry_point)
        assert compiled.ptx_version == 75
        assert compiled.shared_size_bytes + kernel.shared_bytes <= t4.shared_per_block, kernel
        return load(device, kernel)

    cupy.cuda.compiler._get_arch = lambda: "75"
    runtime.device_facts, runtime._load = lambda device: t4, load_and_check


def use_nvrtc_12():
    if not (library := nvrtc.find(12)):
        raise pytest.UsageError("--nvrtc-12 needs NVRTC 12, which `make test-nvrtc12` installs")
    raw_module, architecture = cupy.RawModule, f"sm_{cupy.cuda.Device().compute_capability}"

    def module_from_cubin(*, code, options):
        name = f"{hashlib.sha256(code.encode()).hexdigest()}-{architecture}-{os.getpid()}.cubin"
        CUBINS.mkdir(parents=True, exist_ok=True)
        (CUBINS / name).write_bytes(nvrtc.compile_source(library, code, architecture, options)[0])
        return raw_module(path=str(CUBINS / name))

    cupy.RawModule = module_from_cubin
