import ctypes
import importlib.util
import itertools
import os
import shutil
import subprocess
import textwrap

import pytest
from click.testing import CliRunner

from fillgen.cli import main
from fillgen.codegen.catalog import Catalog
from fillgen.runtime.toolchain import builds_of

# Where mpi4py is installed, DaCe would start MPI in the process of the tests.
os.environ["MPI4PY_RC_INITIALIZE"] = "0"
# SYCL's CPU device takes far longer to vectorize a kernel than any test takes to run it.
os.environ["CL_CONFIG_USE_VECTORIZER"] = "False"


def missing_tool(reason):
    """CI installs every compiler, so there a missing one is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def pytest_collection_modifyitems(items):
    # The longest tests go first, so that no worker is left alone with one at the end.
    items.sort(key=lambda item: item.path.name != "test_check.py")
    # Whatever needs more than g++, or another framework, is left out of the quick set.
    slow_files = (
        "dace_tests",
        "test_docs",
        "test_install",
        "test_bench",
        "test_check",
        "test_cache",
        "test_process",
    )
    for item in items:
        if {"need", "need_build", "need_module"} & {*item.fixturenames} or any(
            map(item.nodeid.count, slow_files)
        ):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def own_build_cache(tmp_path_factory, worker_id):
    """One for each run of the tests. Its workers share it, so that each library is built once."""
    folder = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str((folder if worker_id == "master" else folder.parent) / "cache"))
        yield


@pytest.fixture
def need():
    def need(program):
        if not shutil.which(program):
            missing_tool(f"{program} is not installed")

    return need


@pytest.fixture
def need_build():
    def need_build(target, name, template_dirs=()):
        build = builds_of(Catalog(template_dirs).target(target))[name]
        if obstacle := build.obstacle():
            on_accelerator = build.probe[:1] in (("nvidia-smi",), ("rocminfo",))
            (pytest.skip if on_accelerator else missing_tool)(obstacle)
        return build

    return need_build


@pytest.fixture
def need_module():
    def need_module(name):
        if not importlib.util.find_spec(name):
            missing_tool(f"{name} is not installed")
        return importlib.import_module(name)

    return need_module


@pytest.fixture
def cli():
    def cli(*words):
        return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)

    return cli


@pytest.fixture
def write(tmp_path):
    """Writes a file below a fresh folder."""

    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write


@pytest.fixture
def load(tmp_path):
    """Compiles CPU source files into one library, and loads it."""
    numbers = itertools.count()

    def load(*sources):
        files = [tmp_path / f"source{next(numbers)}.cpp" for _ in sources]
        for file, source in zip(files, sources, strict=True):
            file.write_text(source)
        library = files[0].with_suffix(".so")
        flags = ["-O2", "-fopenmp", "-Wall", "-Wextra", "-Werror", "-fPIC", "-shared"]
        subprocess.run(["g++", *flags, *files, "-o", library], check=True)
        return ctypes.CDLL(str(library))

    return load
