"""Times a target in a process of its own, since loaders and runtimes read their environment at the start."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any
from unittest.mock import patch

import click

from fillgen.bench.cases import Case
from fillgen.bench.harness import Harness, bench_build
from fillgen.bench.racing import Result
from fillgen.bench.runner import Bench
from fillgen.bench.workloads import RenderedWorkload, Workload
from fillgen.codegen.catalog import Catalog, Target
from fillgen.codegen.choice import Offer, ask, choose
from fillgen.errors import FillError

_HAS_SPEC = Case, RenderedWorkload


@dataclass(frozen=True)
class Request:
    template_dirs: Sequence[str]
    template: str | None
    options: Mapping[str, str]
    cases: Sequence[Case | Workload]


def measure(target: Target, request: Request) -> tuple[str, list[Result]]:
    """The machine's description, and a result for each case that is served."""
    with (
        patch.dict(os.environ, bench_build(target).environment),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process,
    ):
        try:
            return process.submit(_measure_here, target.name, request).result()
        except BrokenProcessPool:
            raise FillError(f"the benchmark of {target.name} crashed. Try `fillgen check` on it.") from None


def _measure_here(name: str, request: Request) -> tuple[str, list[Result]]:
    catalog = Catalog(request.template_dirs)
    target = catalog.target(name)
    wanted = [each for each in request.cases if isinstance(each, Case) or _can_run(each, target)]
    offers = _offers(catalog, target, request, [each for each in wanted if isinstance(each, _HAS_SPEC)])
    # Any other workload is a call of `fillgen.fill`, which chooses its own template.
    served = [
        each
        for each in wanted
        if (each.spec.name in offers if isinstance(each, _HAS_SPEC) else not request.template)
    ]
    if not served:
        raise FillError(f"{request.template or name} can time none of these cases.")
    cases = [each for each in served if isinstance(each, Case)]
    workloads = [each for each in served if isinstance(each, Workload)]
    called = {case.spec.name for case in cases if not case.live}  # a live fill compiles its own
    called |= {each.spec.name for each in workloads if isinstance(each, RenderedWorkload)}
    harness = Harness(target, [offer for name, offer in offers.items() if name in called])
    results = []
    if cases:
        with closing(Bench(harness, cases)) as bench:
            results += _with_progress(bench.measure, cases)
    if workloads:
        from fillgen.bench import through_workloads

        results += _with_progress(lambda each: through_workloads.measure(each, harness), workloads)
    return harness.machine, results


def _can_run(workload: Workload, target: Target) -> bool:
    missing = [name for name in ("torch", *["torchvision"] * bool(workload.model)) if not find_spec(name)]
    if missing:
        click.echo(f"Skipped {workload.name}: install {missing[0]}.", err=True)
    return not missing and target.name == {"host": "cpu", "cuda": "cuda"}.get(target.settings.bench.memory)


def _with_progress(measure_one: Callable[[Any], Result], cases: Sequence[Any]) -> list[Result]:
    with click.progressbar(
        cases, label="Timing", file=sys.stderr, item_show_func=lambda c: c and c.name
    ) as bar:
        return list(map(measure_one, bar))


def _offers(
    catalog: Catalog, target: Target, request: Request, cases: Sequence[Case | RenderedWorkload]
) -> dict[str, Offer]:
    """By function name. A named template is timed on the cases that it serves."""
    named = catalog.template(request.template, target.name) if request.template else None
    offers = {}
    for spec, own in {case.spec: getattr(case, "template", "") for case in cases}.items():
        if named is None:
            offers[spec.name] = choose(
                catalog, spec, target.name, own or None, {} if own else request.options
            )
        elif named is target.template(own) if own else named.meta.kind == "function":
            offers[spec.name] = ask(named, spec, request.options)
    return {name: offer for name, offer in offers.items() if not offer.refusal}
