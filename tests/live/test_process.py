"""fillgen is a guest: it leaves other libraries' threads alone, and works in forked children."""

import os
import subprocess
import sys

import pytest

THREAD_PRIVATE = """
    static int mine;
    #pragma omp threadprivate(mine)
    extern "C" void set() {
    #pragma omp parallel num_threads(4)
      mine = 100;
    }
    extern "C" int sum() {
      int total = 0;
    #pragma omp parallel num_threads(4) reduction(+ : total)
      total += mine;
      return total;
    }
"""
IN_A_CHILD = """
import multiprocessing, numpy

def in_a_child(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0

def fill(size=2**23):
    import fillgen
    assert (fillgen.fill(numpy.empty(size, "i4"), 7) == 7).all()
"""


def run(script, **variables):
    environment = {**os.environ, "OMP_NUM_THREADS": "4", **variables}
    subprocess.run([sys.executable, "-c", IN_A_CHILD + script], env=environment, check=True, timeout=150)


@pytest.mark.parametrize("use", ["import fillgen", "fill()"])
def test_other_libraries_keep_their_threads(use, load):
    library = load(THREAD_PRIVATE)._name
    run(
        f"import ctypes; other = ctypes.CDLL({library!r}); other.set(); {use}\n"
        "in_a_child(int); assert other.sum() == 400"
    )


@pytest.mark.parametrize("before", ["", "fill(9)", "fill()"], ids=["late import", "small fill", "large fill"])
def test_fill_in_a_child_whose_parent_used_openmp(before, load):
    library = load(THREAD_PRIVATE)._name
    run(
        f"import ctypes; ctypes.CDLL({library!r}).set()\n{before}\n"
        "in_a_child(lambda: (fill(), fill(2**20), in_a_child(fill)))"
    )


def test_worker_of_a_parent_that_used_pytorch(need_module):
    need_module("torch")
    run(
        """
import torch
torch.ones(2**20).sum()
def work():
    import fillgen
    in_a_child(fill)
    fill()
    assert set(fillgen.fill(torch.empty(2**16), 2).tolist()) == {2}
in_a_child(work)
"""
    )


def test_fork_while_another_thread_makes_the_first_fill(tmp_path):
    script = """
import sys, threading, time, fillgen
importing = threading.Event()
def dawdle(event, arguments):
    if event == "import" and arguments[0].startswith("platformdirs") and not importing.is_set():
        importing.set()
        time.sleep(0.5)
sys.addaudithook(dawdle)
threading.Thread(target=fill, args=[9]).start()
assert importing.wait(30)
in_a_child(lambda: fill(9))
"""
    run(script, XDG_CACHE_HOME=str(tmp_path))


def test_import_registers_nothing_for_forks():
    run("import os, jinja2; os.register_at_fork = None; import fillgen")
