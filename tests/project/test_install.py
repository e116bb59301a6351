"""An installed fillgen needs nothing from the checkout."""

import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from fillgen.codegen.catalog import Catalog

CHECKOUT = Path(__file__).parents[2]


def from_wheel(folder):
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "-o", folder, CHECKOUT], check=True)
    return next(folder.glob("*.whl"))


def from_git(folder):
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=CHECKOUT, text=True).splitlines():
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Snapshot"]):
        subprocess.run(["git", "-c", "user.name=test", "-c", "user.email=", *words], cwd=folder, check=True)
    return f"git+{folder.as_uri()}"


def clean_environment(folder, *packages):
    """A new virtual environment with these packages. It borrows the dependencies, but not the checkout."""
    venv.create(folder)
    site = next(folder.glob("lib/*/site-packages"))
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation", "--target"]
    subprocess.run([*install, site, *packages], check=True)
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    def python(*words):
        return subprocess.run([folder / "bin" / "python", *words], cwd=folder, capture_output=True, text=True)

    return site, python


@pytest.mark.parametrize("source", [from_wheel, from_git])
def test_every_target_renders_once_installed(source, tmp_path, cli):
    site, python = clean_environment(tmp_path / "venv", source(tmp_path / "source"))
    assert {path.name for path in site.iterdir() if not path.suffix} == {"bin", "fillgen"}
    command = site / "bin" / "fillgen"
    assert str(site / "fillgen" / "templates") in python(command, "list", "--json").stdout
    for target in Catalog().target_names:
        expected = cli("render", "--target", target).stdout
        assert python(command, "render", "--target", target).stdout == expected != ""


DACE_PROGRAM = """
import dace, numpy, fillgen.dace
sdfg = dace.SDFG("by_vendor")
sdfg.add_array("A", [3, 99], dace.float32)
state, node = sdfg.add_state(), fillgen.dace.FillNode("init", value=1.5)
node.implementation = "acme/fast"
state.add_edge(node, "out", state.add_write("A"), None, dace.Memlet("A[0:3, 1:99]"))
assert "fill_row" in sdfg.generate_code()[0].code
array = numpy.zeros((3, 99), "f4")
sdfg(A=array)
assert array.tolist() == [[0] + [1.5] * 98] * 3
"""


def test_example_vendor_package(tmp_path):
    packages = (from_wheel(tmp_path / "wheel"), CHECKOUT / "examples" / "vendor")
    site, python = clean_environment(tmp_path / "venv", *packages)
    source = python("-m", "fillgen", "render", "--target", "acme", "--dtype", "f16").stdout
    assert "fill(acme_half* data" in source
    assert python("-m", "fillgen", "check", "--target", "acme").returncode == 0
    assert (result := python("-c", DACE_PROGRAM)).returncode == 0, result.stderr

    template = site / "fillgen_acme" / "acme" / "fast.j2"
    template.write_text(template.read_text().replace("memcpy(at + done, in_phase, bytes - done);", ""))
    result = python("-m", "fillgen", "check", "--target", "acme")
    assert result.returncode == 1
    assert re.search(r"was not written\n +case: +\w+, shape", result.stdout)


def test_cuda_extra_builds_the_gpu_library_without_a_toolkit(tmp_path, monkeypatch):
    if not os.environ.get("CI"):
        pytest.skip("it downloads NVIDIA's compiler, so only CI runs it")
    wheel = from_wheel(tmp_path / "wheel")
    site, python = clean_environment(tmp_path / "venv", wheel)
    requirements = importlib.metadata.PathDistribution(next(site.glob("fillgen-*.dist-info"))).requires
    extra = [line.partition(";")[0] for line in requirements if re.search("extra == .cuda.", line)]
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--target", site, *extra], check=True)
    for variable in ("CUDACXX", "CUDA_HOME", "PYTHONPATH"):
        monkeypatch.delenv(variable, raising=False)
    folders = os.environ["PATH"].split(os.pathsep)
    monkeypatch.setenv("PATH", os.pathsep.join(each for each in folders if not Path(each, "nvcc").exists()))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    script = """
from fillgen.runtime import kernels
print(kernels.live_build(kernels.catalog().target("cuda"), "sm_90").compiler)
assert kernels.kernel_for(kernels.Device("cuda", "sm_90"), "uint32", "any", False, None)
"""
    assert (result := python("-c", script)).returncode == 0, result.stderr
    assert result.stdout.startswith(str(site))
