"""`fillgen check`"""

import os
import textwrap
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace

import click
import numpy

from fillgen import check
from fillgen.check.case import Case
from fillgen.check.strides import known
from fillgen.cli import options as shared
from fillgen.codegen.catalog import Catalog, Template
from fillgen.codegen.command_line import choice_arguments, spec_arguments
from fillgen.codegen.command_line import command as command_text
from fillgen.errors import FillError, quoted, unknown
from fillgen.runtime.toolchain import Build, builds_of
from fillgen.spec.fill import Fill

_HOW = {
    "hardware": "ran on hardware",
    "emulator": "ran under an emulator",
    "model": "ran on a host model",
    "nothing": "only compiled",
}


@click.command("check")
@shared.selection
@click.option("--build", "build_names", metavar="NAME", multiple=True, help="Only this build. Repeatable.")
@click.option("--case", "number", type=click.IntRange(0), metavar="N", help="Only this case of --template.")
@click.option("--large", is_flag=True, help="Add fills past 2**32 elements, on hardware. Needs 10 GiB.")
def command(
    target: str | None,
    template: str | None,
    template_dirs: tuple[str, ...],
    build_names: tuple[str, ...],
    number: int | None,
    large: bool,
) -> None:
    """Build and run templates, and compare every byte with NumPy.

    Each of a target's builds that this machine has the tools for is used. One named with --build must be
    there. Exits 1 if a check fails. This compiles and runs the templates' code, outside any sandbox.

    \b
    Examples:
      fillgen check
      fillgen check --target cuda --large
      fillgen check --template cpu/openmp --build clang
    """
    if number is not None and template is None:
        raise FillError("--case needs --template, since each template numbers its own cases.")
    catalog = Catalog(template_dirs)
    templates = _templates(catalog, target, template)
    sound = {each.target.name for each in templates}
    broken = 0 if target or template else len({*catalog.target_names} - sound)
    builds = _usable_builds(templates, build_names)
    if large and all(build.runs_on != "hardware" for build in builds):
        raise FillError("--large needs a build that runs on hardware, and none here does.")
    jobs = []
    for each in templates:
        fitting = [build for build in builds if build.target is each.target and build.checks(each)]
        if not fitting:
            if template is not None:
                raise FillError(f"no build on this machine can check {each.name}.")
            click.echo(f"Skipped {each.name}: not compiled, since no build here can check it.", err=True)
            continue
        batches: dict[object, check.Batch] = {}
        for build in fitting:
            with_large = large and build.runs_on == "hardware"
            if (key := (with_large, *build.options.items())) not in batches:
                batches[key] = check.Batch.of(each, build.options, with_large)
            jobs.append((batches[key] if number is None else _only(batches[key], number), build))

    click.echo(f"Compiling and running {len(jobs)} batch{'es' * (len(jobs) != 1)} ...", err=True)
    failed = 0
    pool = ThreadPoolExecutor(1 if large else os.cpu_count())
    try:
        running = {pool.submit(check.run, *job): job for job in jobs}
        for done, future in enumerate(as_completed(running), 1):
            batch, build = running[future]
            failure = future.result()
            click.echo(f"[{done}/{len(jobs)}] {_verdict(batch, build, failure)}")
            if failure:
                failed += 1
                click.echo(textwrap.indent(_report(batch, build, failure, template_dirs, large), "    "))
    finally:
        pool.shutdown(cancel_futures=True)
    click.echo(f"{len(jobs) - failed} passed, {failed + broken} failed")
    raise SystemExit(1 if failed or broken else 0)


def _templates(catalog: Catalog, target: str | None, template: str | None) -> list[Template]:
    if template is not None:
        return [catalog.template(template, target)]
    targets = catalog.sound_targets() if target is None else [catalog.target(target)]
    return [template for each in targets for template in each.templates.values()]


def _usable_builds(templates: Sequence[Template], names: Sequence[str]) -> list[Build]:
    targets = dict.fromkeys(template.target for template in templates)
    declared = [build for target in targets for build in builds_of(target).values()]
    known = list(dict.fromkeys(build.name for build in declared))
    for name in names:
        if name not in known:
            raise FillError(unknown("build", name, known))
    obstacles = [(build, build.obstacle()) for build in declared if build.name in names or not names]
    usable = [build for build, obstacle in obstacles if not obstacle]
    missing = [
        f"{build.target.name}, build {build.name}: {obstacle}" for build, obstacle in obstacles if obstacle
    ]
    if not usable or (names and missing):
        raise FillError(
            "\n  ".join(["cannot check.", *(missing or ["No template has a build in target.toml."])])
        )
    for line in missing:
        click.echo(f"Skipped {line}", err=True)
    return usable


def _only(batch: check.Batch, number: int) -> check.Batch:
    """The batch with one case, and only the function that it calls."""
    if number not in batch.cases:
        raise FillError(f"{batch.template.name} has the cases 0 to {len(batch.cases) - 1}, not {number}.")
    case = batch.cases[number]
    return replace(batch, offers=[batch.offers[case.fill]], cases={number: replace(case, fill=0)})


def _verdict(batch: check.Batch, build: Build, failure: check.Failure | None) -> str:
    word = click.style("FAILED", "red") if failure else click.style("passed", "green")
    amount = f"{len(batch.offers)} functions" + (
        "" if build.runs_on == "nothing" else f", {len(batch.cases)} cases"
    )
    how = "" if failure and failure.number is None else f"  {_HOW[build.runs_on]} ({amount})"
    return f"{batch.template.name:<16} {build.name:<10} {word}{how}"


def _report(
    batch: check.Batch, build: Build, failure: check.Failure, folders: Sequence[str], large: bool
) -> str:
    name = batch.template.name
    again = ["check", *choice_arguments(None, name, {}, folders), "--build", build.name, *["--large"] * large]
    lines = [failure.reason]
    if failure.number is not None:
        case = batch.cases[failure.number]
        offer = batch.offers[case.fill]
        source = [
            "render",
            *choice_arguments(None, name, offer.options, folders),
            *spec_arguments(offer.spec),
        ]
        again += ["--case", str(failure.number)]
        lines += [
            f"case:      {offer.spec.dtype}, {_describe(case, offer.spec)}",
            f"source:    {command_text(*source)}",
        ]
    return "\n".join([*lines, f"reproduce: {command_text(*again)}"])


def _describe(case: Case, spec: Fill) -> str:
    bits, place = f"bits 0x{case.pattern[::-1].hex()}"[:80], case.placement
    if case.arrays is not None:
        return (
            f"{len(case.arrays)} arrays with the sizes {quoted([sizes for sizes, _ in case.arrays])}, {bits}"
        )
    shape = tuple(known(spec.shape, case.sizes))
    names = [*spec.selection.symbols, *(name for _, name in spec.selection_parameters)]
    given = (f", {name} {quoted(numpy.asarray(place.arguments[name]).tolist())}" for name in names)
    start = f"data at {place.offset % 256} modulo 256"
    return f"shape {shape}, strides {place.strides}, {bits}, {start}{''.join(given)}"
