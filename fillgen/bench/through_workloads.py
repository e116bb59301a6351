"""Checks and times a workload, beside its peers and a dense fill of as many bytes."""

import time
from dataclasses import replace

import torch

import fillgen
from fillgen.bench import frameworks
from fillgen.bench.harness import Work
from fillgen.bench.racing import OURS, Result, race
from fillgen.bench.workload_peers import Scene, Way
from fillgen.bench.workloads import Workload

_BLANK = 111


def measure(workload: Workload, memory: str) -> Result:
    device = "cpu" if memory == "host" else "cuda"
    scene = Scene(workload, device)
    ways = scene.peers() | {OURS: scene.ours()}
    expected: list[torch.Tensor] = []
    wrong = []
    for name, way in list(ways.items()):
        for buffer in scene.buffers:
            buffer.fill_(_BLANK)
        if name in (OURS, "PyTorch"):
            way()
        elif not frameworks.succeeds(name, way):
            del ways[name]
            continue
        expected = expected or [buffer.clone() for buffer in scene.buffers]
        wrong += [name] * (not all(map(torch.equal, scene.buffers, expected)))
    selected = max(sum(int(each.ne(_BLANK).sum()) * each.element_size() for each in expected), 1)
    del expected

    words = torch.empty(-(-selected // 4), dtype=torch.int32, device=device)
    dense = words.numpy() if device == "cpu" else words
    fills = {name: _repeated(way, workload.in_graph) for name, way in ways.items() if name not in wrong}
    limits = {"dense": _repeated(lambda: fillgen.fill(dense, max(workload.value)), workload.in_graph)}
    wait = getattr(torch, device).synchronize

    def clock(work: Work, times: int) -> float:
        wait()
        start = time.perf_counter()
        work(times)
        wait()
        return time.perf_counter() - start

    return race(replace(workload, view_bytes=selected), fills, limits, selected, wrong, clock)


def _repeated(way: Way, in_graph: bool) -> Work:
    way()
    if in_graph:
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            way()
        way = graph.replay

    def work(times: int) -> None:
        for _ in range(times):
            way()

    return work
