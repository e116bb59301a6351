import sys
from pathlib import Path

import pytest


@pytest.fixture
def dpnp(need_build, need_module, monkeypatch):
    need_build("sycl", "dpcpp")
    # Installed by pip, Intel's CPU runtime is not registered with OpenCL.
    if (runtime := Path(sys.prefix, "lib", "libintelocl.so")).exists():
        monkeypatch.setenv("OCL_ICD_FILENAMES", str(runtime))
    return need_module("dpnp")
