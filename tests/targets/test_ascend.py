"""The Ascend model refuses code that breaks each rule, and counts what the tiled kernel does."""

import re
import subprocess
from pathlib import Path

import pytest

import fillgen
from fillgen import Fill, FillError
from fillgen.codegen.catalog import Catalog
from fillgen.runtime.toolchain import CompileError, builds_of

BUILDS = builds_of(Catalog().target("ascend"))

# Each kernel has 1024 bytes at `data`, and 256 filled and ordered bytes in `tile` and `words`.
KERNELS = """
#include "kernel_operator.h"
using namespace AscendC;
template <HardEvent kEvent> void sync() { SetFlag<kEvent>(0), WaitFlag<kEvent>(0); }
int chosen;

__global__ __aicore__ void kernel(GM_ADDR data) {
  if (chosen != -1) KERNEL_TASK_TYPE_DEFAULT(model::k310P ? KERNEL_TYPE_AICORE : KERNEL_TYPE_AIV_ONLY);
  TPipe pipe;
  TBuf<TPosition::VECCALC> buffer, other;
  [[maybe_unused]] TQue<TPosition::VECOUT, 1> queue;
  pipe.InitBuffer(buffer, 256), pipe.InitBuffer(other, 512), pipe.InitBuffer(queue, 2, 256);
  [[maybe_unused]] const auto words = buffer.Get<uint32_t>(), fresh = other.Get<uint32_t>();
  [[maybe_unused]] const auto tile = buffer.Get<uint8_t>();
  [[maybe_unused]] uint64_t mask[2] = {1, 0};
  Duplicate(words, 1u, 64);
  sync<HardEvent::V_MTE3>(), PipeBarrier<PIPE_V>();
  GlobalTensor<uint8_t> out;
  GlobalTensor<uint32_t> out_words;
  out.SetGlobalBuffer(data, 1000), out_words.SetGlobalBuffer(reinterpret_cast<uint32_t*>(data), 250);
  switch (chosen) { CASES }
}

int main(int, char** words) {
  void *data, *stream;
  aclrtMalloc(&data, 1024, ACL_MEM_MALLOC_HUGE_FIRST), aclrtCreateStream(&stream);
  chosen = atoi(words[1]);
  kernel<<<atoi(words[2]), 0, stream>>>(static_cast<uint8_t*>(data));
  return aclrtSynchronizeStream(stream);
}
"""


def pad(rows, length, from_gap=0, to_gap=0, to="out", source="tile"):
    fields = f"shape.blockCount = {rows}, shape.blockLen = {length}, shape.srcStride = {from_gap}"
    return (
        f"DataCopyExtParams shape; {fields}, shape.dstStride = {to_gap}; DataCopyPad({to}, {source}, shape);"
    )


TAKE = "auto t = queue.AllocTensor<uint32_t>(); Duplicate(t, 1u, 64);"
LEGAL = [
    "DataCopy(out[968], tile, 32); PipeBarrier<PIPE_MTE3>(); DataCopy(out[960], tile, 32);",
    pad(8, 3, 0, 1),
    "DataCopy(out, tile, 32); sync<HardEvent::MTE3_V>(); Duplicate(words, 2u, mask, 1, 1, 8);",
    TAKE + "queue.EnQue(t); t = queue.DeQue<uint32_t>(); DataCopy(out_words, t, 64); queue.FreeTensor(t);",
]
BROKEN = {
    "DataCopy(out[992], tile, 32);": "past the SetGlobalBuffer extent",  # a rounded-up tail
    "DataCopy(out, tile, 33);": "rounds its length down",
    "out.SetGlobalBuffer(data, 1025);": "outside the device's allocations",
    "out_words.SetGlobalBuffer(reinterpret_cast<uint32_t*>(data + 1), 8);": "not aligned",
    "out.GetValue(1000);": "read lies outside",
    "Duplicate(fresh, 1u, 8); DataCopy(out_words, fresh, 8);": "no V_MTE3 event",
    "DataCopy(out, tile, 32); Duplicate(words, 2u, 8);": "no MTE3_V event",
    "Duplicate(fresh, 1u, 8); Duplicate(fresh, 2u, 8);": "PipeBarrier<PIPE_V>",
    "DataCopy(out, tile, 32); DataCopy(out[16], tile, 32);": "PipeBarrier<PIPE_MTE3>",
    "DataCopy(out_words, fresh, 8);": "never written",
    "Duplicate(fresh, 1u, mask, 256, 1, 8);": "would be truncated",
    "Duplicate(fresh, 1u, mask, 3, 1, 8);": "runs past its buffer",
    "Duplicate(fresh[1], 1u, 8);": "starts on 32 bytes",
    "mask[1] = 1; Duplicate(fresh, 1u, mask, 1, 1, 8);": r"mask\[1\] must be 0",
    "Duplicate(fresh, 1u, uint64_t{65}, 1, 1, 8);": "exceeds the lanes",
    pad(9, 3): "runs past its buffer",  # each row takes 32 bytes
    pad(2, 32, 7): "runs past its buffer",  # this gap is in blocks
    pad(4096, 1): "at most 4095 rows",
    pad(2, 1, 0, "int64_t{1} << 32"): "would be truncated",
    pad(1, 6, to="out_words", source="words"): "whole elements",
    "TPipe second;": "one live TPipe",
    "pipe.InitBuffer(other, 188160);": "exceed the unified buffer",
    "pipe.InitBuffer(queue, 61, 32);": "at most 64 buffers",
    "SetFlag<HardEvent::V_MTE3>(0);": "left set",
    "SetFlag<HardEvent::V_MTE3>(0); SetFlag<HardEvent::V_MTE3>(0);": "set twice",
    "WaitFlag<HardEvent::V_MTE3>(0);": "has no SetFlag",
    "SetFlag<HardEvent::V_MTE3>(6);": "ids are 0 to 5",
    TAKE: "never freed",
    TAKE + "DataCopy(out_words, t, 8);": "no V_MTE3 event",
    TAKE + "queue.FreeTensor(t);": "needs a tensor from DeQue",
    TAKE + "queue.EnQue(t); queue.EnQue(queue.AllocTensor<uint32_t>());": "depth",
    "for (int i = 0; i < 3; ++i) queue.AllocTensor<uint32_t>();": "no free buffer",
    "queue.DeQue<uint32_t>();": "queue empty",
}


def build(chip, text, folder):
    return BUILDS[chip].make(BUILDS[chip].write(folder / "main.asc", text))


def kernels(chip, bodies, folder):
    cases = "".join(f"case {index}: {{ {body} break; }}\n" for index, body in enumerate(bodies))
    program = build(chip, KERNELS.replace("CASES", cases), folder)

    def run(index, cores=1):
        command = [program, str(index), str(cores)]
        return subprocess.run(command, capture_output=True, text=True, env=BUILDS[chip].process_environment)

    return run


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return kernels("910B", [*LEGAL, *BROKEN], tmp_path_factory.mktemp("ascend"))


@pytest.mark.parametrize("index", range(len(LEGAL)))
def test_legal_kernel_runs(index, run):
    assert (run(index).returncode, run(index).stderr) == (0, "")


@pytest.mark.parametrize(("index", "rule"), list(enumerate(BROKEN.values(), len(LEGAL))))
def test_kernel_that_breaks_a_rule_fails(index, rule, run):
    assert re.search(f"host model: .*{rule}", run(index).stderr)


@pytest.mark.parametrize(
    ("index", "cores", "rule"),
    [
        (0, 2, "two cores write one byte"),
        (0, 0, "1 to 65535"),
        (0, 65536, "1 to 65535"),
        (-1, 1, "state its type"),
    ],
)
def test_launch_that_breaks_a_rule_fails(index, cores, rule, run):
    assert rule in run(index, cores).stderr


@pytest.mark.parametrize(("chip", "status"), [("910B", 0), ("310P", 1), ("950", 1)])
def test_count_of_zero_depends_on_the_chip(chip, status, tmp_path):
    assert kernels(chip, ["Duplicate(fresh, 1u, 0);"], tmp_path)(0).returncode == status


@pytest.mark.parametrize(
    ("chip", "body", "error"),
    [
        ("910B", "Duplicate(tile, uint8_t{1}, 32);", "cannot Duplicate"),
        ("310P", "Duplicate(other.Get<bfloat16_t>(), bfloat16_t{}, 16);", "cannot Duplicate"),
        ("910B", "Duplicate(fresh, 0, 8);", "no matching function"),
        ("310P", pad(1, 1), "DataCopyExtParams.* not declared"),
        ("A3", "out.ReinterpretCast<uint32_t>();", "no member named"),
        ("910B", "DataCopyExtParams shape(65536, 1, 0, 0, 0);", "deleted function"),
    ],
)
def test_code_that_the_chip_lacks_does_not_compile(chip, body, error, tmp_path):
    with pytest.raises(CompileError, match=error):
        kernels(chip, [body], tmp_path)


COUNTING = r"""
int main(int count, char** words) {
  void *data, *stream;
  aclrtMalloc(&data, atoll(words[1]), ACL_MEM_MALLOC_HUGE_FIRST), aclrtCreateStream(&stream);
  (void)count, CALL, aclrtSynchronizeStream(stream);
  const model::Counts& c = model::counts;
  printf("%ld %ld %ld %ld %ld %ld %ld", c.cores, c.vector_instructions, c.vector_bytes, c.copies,
         c.copied_bytes, c.events, c.shared_lines);
  for (const auto& w : model::writes) printf(" %ld %ld", w.begin - uintptr_t(data), w.end - uintptr_t(data));
}
"""


def counted(spec, arguments, buffer_bytes, folder):
    """The model's counts, and the runs of bytes that were written."""
    text = fillgen.render(spec, template="ascend/tiled") + COUNTING.replace(
        "CALL", f"fill(data, {arguments}, stream)"
    )
    command = [build("910B", text, folder), str(buffer_bytes)]
    numbers = list(map(int, subprocess.check_output(command, env=BUILDS["910B"].process_environment).split()))
    runs = []
    for begin, end in zip(numbers[7::2], numbers[8::2], strict=True):
        runs.append((runs.pop()[0] if runs and runs[-1][1] == begin else begin, end))
    return numbers[:7], runs


@pytest.mark.parametrize(
    ("spec", "arguments", "expected"),
    [
        (Fill("float32", value=1), 2**30 + 3, [(0, 2**32 + 12)]),
        (Fill("int8", "2,n", "ld,1", 1), f"100, {2**33}", [(0, 100), (2**33, 2**33 + 100)]),
    ],
)
def test_offsets_past_4_gibibytes(spec, arguments, expected, tmp_path):
    assert counted(spec, arguments, expected[-1][1], tmp_path)[1] == expected


@pytest.mark.parametrize(("dtype", "size"), [("float32", 4), ("int8", 1)])
def test_counts_in_the_docs_are_the_models(dtype, size, tmp_path):
    counts, runs = counted(Fill(dtype, value=3), 2**26 // size, 2**26, tmp_path)
    assert runs == [(0, 2**26)]
    row = f"| {dtype} | fillgen | " + " | ".join(f"{count:,}" for count in counts) + " |"
    assert row in (Path(__file__).parents[2] / "docs" / "ascend.md").read_text()


@pytest.mark.parametrize(
    ("template", "spec", "reason"),
    [("tiled", Fill(shape="n", strides=2), "at least 32 bytes"), ("memset", Fill(), "no 32-bit memset")],
)
def test_what_the_310p_cannot_do_is_refused(template, spec, reason):
    with pytest.raises(FillError, match=reason):
        fillgen.render(spec, template=f"ascend/{template}", options={"chip": "310p"})
