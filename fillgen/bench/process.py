"""Times a target in a process of its own, since loaders and runtimes read their environment at the start."""

import multiprocessing
import os
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from unittest.mock import patch

import click

from fillgen.bench.cases import Case
from fillgen.bench.harness import Harness, bench_build
from fillgen.bench.runner import Bench, Result
from fillgen.codegen.catalog import Catalog, Target
from fillgen.codegen.choice import Offer, ask, choose
from fillgen.errors import FillError


@dataclass(frozen=True)
class Request:
    template_dirs: Sequence[str]
    template: str | None
    options: Mapping[str, str]
    cases: Sequence[Case]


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


def _measure_here(target: str, request: Request) -> tuple[str, list[Result]]:
    catalog = Catalog(request.template_dirs)
    offers = _offers(catalog, catalog.target(target), request)
    called = {case.spec.name for case in request.cases if not case.live}  # a live fill compiles its own
    harness = Harness(catalog.target(target), [offer for name, offer in offers.items() if name in called])
    cases = [case for case in request.cases if case.spec.name in offers]
    with (
        closing(Bench(harness, cases)) as bench,
        click.progressbar(
            cases, label="Timing", file=sys.stderr, item_show_func=lambda c: c and c.name
        ) as bar,
    ):
        return harness.machine, [bench.measure(case) for case in bar]


def _offers(catalog: Catalog, target: Target, request: Request) -> dict[str, Offer]:
    """By function name. A named template is timed on the cases that it serves."""
    named = catalog.template(request.template, target.name) if request.template else None
    offers = {}
    for spec, own in {case.spec: case.template for case in request.cases}.items():
        if named is None:
            offers[spec.name] = choose(
                catalog, spec, target.name, own or None, {} if own else request.options
            )
        elif named is target.template(own) if own else named.meta.kind == "function":
            offers[spec.name] = ask(named, spec, request.options)
    offers = {name: offer for name, offer in offers.items() if not offer.refusal}
    if not offers:
        raise FillError(f"{request.template} serves none of these cases.")
    return offers
