"""A device fill returns its own launch's result, and keeps within the limits of every device."""

import subprocess

import pytest

import fillgen
from fillgen import Fill


def status(build, text, folder):
    program = build.make(build.write(folder / f"program{build.target.settings.suffix}", text))
    return subprocess.run(program, env=build.process_environment).returncode


@pytest.mark.parametrize(("target", "build"), [("cuda", "model"), ("hip", "model"), ("cuda", "gpu")])
def test_error_that_the_caller_has_handled_stays_the_callers(target, build, need_build, tmp_path):
    build = need_build(target, build)
    options = {"early_launch": False, "launch_stores": 16384}
    program = """
        int main() {
          void *data, *too_large;
          cudaStream_t stream;
          float last = 0;
          cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
          if (cudaMalloc(&data, 4 << 20) != cudaSuccess) return 1;
          if (cudaMalloc(&too_large, size_t{1} << 50) == cudaSuccess) return 2;
          if (fill(static_cast<float*>(data), 1 << 20, stream) != cudaSuccess) return 3;
          cudaMemcpyAsync(&last, (float*)data + (1 << 20) - 1, 4, cudaMemcpyDeviceToHost, stream);
          cudaStreamSynchronize(stream);
          return last != 7 ? 4 : cudaGetLastError() != cudaErrorMemoryAllocation ? 5 : 0;
        }
    """
    source = fillgen.render(Fill(value=7), target, options=options)
    assert status(build, source + program.replace("cuda", target), tmp_path) == 0


def test_ascend_returns_the_error_of_its_launch(need_build, tmp_path):
    program = """
        int main() {
          void *data, *stream;
          aclrtMalloc(&data, 400, ACL_MEM_MALLOC_HUGE_FIRST), aclrtCreateStream(&stream);
          model::last_error = 1;
          const aclError after_an_old_error = fill(data, 100, stream);
          model::launch_error = 2;
          return after_an_old_error != ACL_SUCCESS || fill(data, 100, stream) != 2;
        }
    """
    source = fillgen.render(Fill(value=7), "ascend")
    assert "KERNEL_TASK_TYPE_DEFAULT" not in source
    assert status(need_build("ascend", "910B"), source + program, tmp_path) == 0


def test_sycl_launch_fits_the_grid_of_an_nvidia_gpu(need_build, tmp_path):
    source = fillgen.render(
        Fill("uint8", "rows,cols", "ld,1", 7), template="sycl/kernel", options={"piece_bytes": 16}
    )
    launch = "return queue.parallel_for(range,"
    assert launch in source
    program = """
        int main() {
          sycl::queue queue;
          uint8_t* const data = sycl::malloc_shared<uint8_t>(70000 * 256, queue);
          fill(queue, data, 70000, 254, 256).wait();
          return data[69999 * 256] != 7;
        }
    """
    limited = source.replace(launch, "if (range.get_group_range()[0] > 65535) exit(2);" + launch)
    assert status(need_build("sycl", "dpcpp"), limited + program, tmp_path) == 0
