"""`fillgen bench`"""

import json
import math
from collections.abc import Sequence
from pathlib import Path

import click

from fillgen.bench import process, report
from fillgen.bench.cases import Case, cases_of
from fillgen.bench.drawn import INTERFACES, drawn_cases, drawn_workloads
from fillgen.bench.harness import bench_build
from fillgen.bench.racing import OURS
from fillgen.bench.workloads import Workload
from fillgen.cli import options as shared
from fillgen.codegen.catalog import Catalog, Target
from fillgen.errors import FillError


@click.command("bench")
@shared.selection
@shared.template_options
@click.option(
    "--match", "words", metavar="TEXT", multiple=True, help="Only cases with this text. Repeatable."
)
@click.option("--seed", type=int, help="Draw the cases from this seed, and list them worst first.")
@click.option(
    "--count", type=click.IntRange(1, 10_000), default=40, show_default=True, help="How many cases to draw."
)
@click.option(
    "--most-mib",
    type=click.IntRange(1),
    default=4096,
    show_default=True,
    help="The largest array to draw, in MiB.",
)
@click.option(
    "--through",
    type=click.Choice(INTERFACES),
    default="source",
    show_default=True,
    help="The interface through which drawn cases are timed.",
)
@click.option(
    "--workloads", is_flag=True, help="Draw colours, selections and lists of arrays, in place of views."
)
@click.option("--plot", "chart", type=shared.output_file, metavar="FILE", help="Also draw a chart.")
@shared.as_json
def command(
    target: str | None,
    template: str | None,
    template_dirs: tuple[str, ...],
    options: dict[str, str],
    words: tuple[str, ...],
    seed: int | None,
    count: int,
    most_mib: int,
    through: str,
    workloads: bool,
    chart: Path | None,
    as_json: bool,
) -> None:
    """Time generated code beside the peers that are installed.

    Each result is compared with NumPy's before it counts. Exits 1 if one of fillgen's is wrong. Without
    --target, every target that this machine can run is timed.

    \b
    Examples:
      fillgen bench --target cpu
      fillgen bench --target cuda --match views --match "float32 1 GiB" --json
      fillgen bench --target cuda --seed 7 --through fill --plot drawn.png
    """
    if seed is None and (workloads or through != "source"):
        raise FillError(
            "--through and --workloads are for drawn cases. Give --seed, or choose fixed cases with --match."
        )
    if chart:
        from fillgen.bench import plot

        plot.check_format(chart)
    catalog = Catalog(template_dirs)
    runs, wrong = [], False
    for each in _targets(catalog, target, template):
        memory = each.settings.bench.memory
        if through != "source" and memory not in ("host", "cuda"):
            raise FillError(f"{each.name} can be timed only through its source.")
        if seed is None:
            cases = _matching(cases_of(each), words)
        elif workloads:
            cases = _matching(drawn_workloads(seed, count, most_mib << 20, through), words)
        else:
            cases = _matching(drawn_cases(seed, count, most_mib << 20, through, memory), words)
        click.echo(f"Compiling for {each.name} ...", err=True)
        machine, results = process.measure(each, process.Request(template_dirs, template, options, cases))
        if seed is not None:
            results.sort(key=lambda result: result.ratio or math.inf)
        wrong |= any(OURS in result.wrong for result in results)
        runs.append({"target": each.name, "machine": machine, **report.as_data(results)})
        if not as_json:
            click.echo(f"{template or each.name} on {machine}\n\n{report.as_text(results)}")
    if as_json:
        click.echo(json.dumps({"runs": runs}, indent=2))
    if chart:
        plot.draw(runs, chart)
    raise SystemExit(1 if wrong else 0)


def _targets(catalog: Catalog, target: str | None, template: str | None) -> list[Target]:
    if template is not None:
        wanted = [catalog.template(template, target).target]
    elif target is not None:
        wanted = [catalog.target(target)]
    else:
        wanted = [each for each in catalog.sound_targets() if each.settings.bench.build]
    obstacles = {each: bench_build(each).obstacle() for each in wanted}
    missing = [f"{each.name}: {obstacle}" for each, obstacle in obstacles.items() if obstacle]
    if len(missing) == len(wanted):
        raise FillError("\n  ".join(["cannot time anything.", *missing]))
    for line in missing:
        click.echo(f"Skipped {line}", err=True)
    return [each for each in wanted if not obstacles[each]]


def _matching(cases: Sequence[Case | Workload], words: Sequence[str]) -> list[Case | Workload]:
    labels = {f"{case.suite} {case.name}".lower(): case for case in cases}
    found = [case for label, case in labels.items() if any(word.lower() in label for word in words or [""])]
    if not found:
        suites = ", ".join(dict.fromkeys(case.suite for case in cases))
        raise FillError(f"no case matches. Try a type, a size such as '1 GiB', or a suite: {suites}.")
    return found
