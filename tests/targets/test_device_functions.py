"""What `check` cannot see of cooperative fills, fragments and SYCL events."""

import re
import subprocess

import pytest

import fillgen
from fillgen import Fill, FillError
from fillgen.check.specs import offers_to_check
from fillgen.codegen.catalog import Catalog
from fillgen.spec.elements import ELEMENTS


def test_fragments_are_those_of_mma_h(need, write):
    """Each that the header declares for our types is legal and is swept by `check`, and no other is."""
    need("nvcc")
    header = subprocess.check_output(
        ["nvcc", "-arch=sm_80", "-E", write("mma.cu", "#include <mma.h>")], text=True
    )
    names = {
        "__half": "float16",
        "__nv_bfloat16": "bfloat16",
        "signed char": "int8",
        "unsigned char": "uint8",
    }
    names |= {"float": "float32", "precision::tf32": "float32", "double": "float64", "int": "int32"}
    declared = re.findall(r"class fragment<(\w+), (\d+), (\d+), (\d+), ([\w: ]+)", header)
    expected = {(use, "x".join(tile), names[type_]) for use, *tile, type_ in declared if type_ in names}
    offers = offers_to_check(Catalog().template("cuda/wmma"), {})
    assert {(o.options["use"], o.options["tile"], o.spec.dtype) for o in offers if o.options} == expected


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (Fill("f32", (8, 16)), "filled whole"),
        (Fill("f32", (16, 16), (0, 1)), "filled whole"),
        (Fill("f32", (16, 16), (32, 1)), "filled whole"),
        (Fill("int16"), r"The legal ones are float16 \(16x16x16, 32x8x16, 8x32x16\); float32"),
    ],
)
def test_illegal_fragment_is_refused(spec, message):
    with pytest.raises(FillError, match=message):
        fillgen.render(spec, template="cuda/wmma")


def test_rocwmma_form():
    options = {"use": "matrix_b", "tile": "32x32x8", "layout": "col_major"}
    source = fillgen.render(Fill("f16", (8, 32)), template="hip/wmma", options=options)
    assert "rocwmma::fragment<rocwmma::matrix_b, 32, 32, 8, __half, rocwmma::col_major>" in source
    assert "cuda" not in source


@pytest.mark.parametrize("target", ["cuda", "hip", "sycl"])
@pytest.mark.parametrize("dtype", list(ELEMENTS)[::5])
def test_device_functions_are_never_chosen_unasked(target, dtype):
    assert not re.search("fragment|Group", fillgen.render(Fill(dtype), target))


def test_device_function_has_no_separate_header(cli, tmp_path):
    result = cli("render", "--template", "cuda/group", "--header", tmp_path / "fill.h")
    assert (result.exit_code, "Use --inline" in result.stderr) == (2, True)


def test_group_stores_are_wide_and_nothing_is_divided(need, write):
    need("nvcc")
    caller = """
        #include <cooperative_groups.h>
        __global__ void user(__half* data, int rows, int columns, int pitch, __half value) {
          fill(cooperative_groups::this_thread_block(), data, rows, columns, pitch, value);
        }"""
    source = fillgen.render(Fill("f16", "rows,columns", "pitch,1"), template="cuda/group") + caller
    ptx = subprocess.check_output(["nvcc", "-ptx", write("user.cu", source), "-o", "/dev/stdout"], text=True)
    assert "st.global.v4.u32" in ptx
    assert not re.search(r"\b(div|rem)\.", ptx)


def test_sycl_fill_waits_for_its_dependencies(need_build, tmp_path):
    """A host task that the program holds back writes the array. No fill may finish before it does."""
    build = need_build("sycl", "dpcpp")
    source = "".join(
        fillgen.render(Fill("int32", shape, value=-1, name=name), template=f"sycl/{template}")
        for name, template, shape in [
            ("by_kernel", "kernel", "n"),
            ("by_memset", "memset", "n"),
            ("none", "kernel", 0),
        ]
    )
    program = """
        #include <future>
        #include <thread>
        int main() {
          sycl::queue queue;
          int* const data = sycl::malloc_shared<int>(9999, queue);
          for (int which = 0; which < 5; ++which) {
            const auto fill = [&](sycl::event after) {
              if (which == 4) return none(queue, data, {after});
              return (which % 2 ? by_kernel : by_memset)(queue, data, which < 2 ? 9999 : 0, {after});
            };
            fill({}).wait();  // so that the time below is not spent compiling the kernel
            std::promise<void> release;
            const sycl::event filled = fill(queue.submit([&](sycl::handler& handler) {
              handler.host_task([data, gate = release.get_future().share()] { gate.wait(), *data = 7; });
            }));
            auto finished = std::async(std::launch::async, [&] { sycl::event(filled).wait(); });
            const bool early = finished.wait_for(std::chrono::milliseconds(200)) == std::future_status::ready;
            release.set_value();
            finished.wait();
            if (early || *data != (which < 2 ? -1 : 7)) return 1 + which;
          }
        }
    """

    def status(text):
        return subprocess.run(
            build.make(build.write(tmp_path / "waits.cpp", text + program)), timeout=120
        ).returncode

    assert status(source) == 0
    assert status(source.replace("group)), depends,", "group)), ((void)depends, sycl::event()),")) == 2
