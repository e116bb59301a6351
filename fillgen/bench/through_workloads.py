"""Checks and times a workload, beside its peers and a dense fill of as many bytes."""

import functools
from dataclasses import replace

import torch

import fillgen
from fillgen.bench import frameworks
from fillgen.bench.harness import Call, Harness, Work
from fillgen.bench.racing import OURS, Result, race, wall_clock
from fillgen.bench.workload_peers import Scene, Way
from fillgen.bench.workloads import RenderedWorkload, Workload

_BLANK = 111


def measure(workload: Workload, harness: Harness) -> Result:
    device = "cpu" if harness.settings.memory == "host" else "cuda"
    scene, wait = Scene(workload, device), getattr(torch, device).synchronize
    rendered = _rendered(workload, scene, harness) if isinstance(workload, RenderedWorkload) else None
    ways = scene.peers() | {OURS: functools.partial(rendered, 1) if rendered else scene.ours()}
    expected: list[torch.Tensor] = []
    wrong = []
    for name, way in list(ways.items()):
        for buffer in scene.buffers:
            buffer.fill_(_BLANK)
        wait()  # rendered source runs on the harness's own stream
        if name in (OURS, "PyTorch"):
            way()
        elif not frameworks.succeeds(name, way):
            del ways[name]
            continue
        wait()
        expected = expected or [buffer.clone() for buffer in scene.buffers]
        if not all(map(torch.equal, scene.buffers, expected)):
            wrong.append(name)
    selected = max(sum(int(each.ne(_BLANK).sum()) * each.element_size() for each in expected), 1)
    del expected

    words = torch.empty(-(-selected // 4), dtype=torch.int32, device=device)
    dense = words.numpy() if device == "cpu" else words
    fills = {name: _repeated(way, workload.in_graph) for name, way in ways.items() if name not in wrong}
    if rendered and OURS in fills:
        fills[OURS] = rendered
    limits = {"dense": _repeated(lambda: fillgen.fill(dense, max(workload.value)), workload.in_graph)}
    return race(replace(workload, view_bytes=selected), fills, limits, selected, wrong, wall_clock(wait))


def _rendered(workload: RenderedWorkload, scene: Scene, harness: Harness) -> Work:
    """The scene as the arguments that `workload.spec` takes."""
    spec, first, lanes = workload.spec, scene.views[0], len(workload.value)
    sizes = [*first.shape[:3], *(stride // lanes for stride in first.stride()[:3])]
    table = [number for view in scene.views for number in (view.data_ptr() - first.data_ptr(), *sizes)]
    operand = {"lengths": scene.lengths, "indices": scene.indices}.get(
        workload.select.split(" ")[-1], scene.mask
    )
    # The selection's array lies at offset 0 of the operands. The only other argument is a number of indices.
    sizes += [0 if kind.endswith("*") else workload.indices for kind, _ in spec.selection_parameters]
    pattern = scene.colour.cpu().numpy().tobytes()
    call = Call(first.data_ptr(), sizes, pattern, 0 if operand is None else operand.data_ptr(), table)
    return harness.contender(f"run_{spec.name}", call)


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
