import dace
import pytest

import fillgen.dace


@pytest.fixture(autouse=True)
def own_build_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # DaCe saves invalid graphs in the current folder
    with dace.config.set_temporary("default_build_folder", value=str(tmp_path / "dace")):
        yield


@pytest.fixture(params=["cpu", "gpu", "cuda-compiled"])
def device(request, need_build, monkeypatch):
    """Where a test runs. Without a GPU, its GPU form is still compiled."""
    if request.param == "gpu":
        need_build("cuda", "gpu")
    if request.param == "cuda-compiled":
        need_build("cuda", "compiler")
        monkeypatch.setenv("DACE_compiler_cuda_cuda_arch", "80")
    return request.param


@pytest.fixture
def enabled():
    with fillgen.dace.enable():
        yield
