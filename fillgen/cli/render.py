"""`fillgen render`"""

import os
from pathlib import Path

import click

from fillgen.cli import options as shared
from fillgen.codegen.catalog import Catalog
from fillgen.codegen.choice import choose, choose_for_file
from fillgen.codegen.command_line import choice_arguments, spec_arguments
from fillgen.codegen.command_line import command as command_text
from fillgen.codegen.renderer import Unit
from fillgen.errors import FillError
from fillgen.files import write_all
from fillgen.spec.fill import spec_from


@click.command("render")
@shared.selection
@shared.spec_fields
@shared.template_options
@click.option("--spec", "spec_file", type=Path, metavar="FILE", help="Render all fills of a TOML file.")
@click.option(
    "-o", "--output", type=shared.output_file, metavar="FILE", help="Write here, not to standard output."
)
@click.option("--header", type=shared.output_file, metavar="FILE", help="Also write the declarations here.")
@click.option("--inline", is_flag=True, help="Render a header-only form, to include wherever it is called.")
@click.option("--self-test", is_flag=True, help="Add a main() that fills, reads back and compares.")
def command(
    target: str | None,
    template: str | None,
    template_dirs: tuple[str, ...],
    options: dict[str, str],
    spec_file: Path | None,
    output: Path | None,
    header: Path | None,
    inline: bool,
    self_test: bool,
    **fields: str | None,
) -> None:
    """Generate the source code of a fill, or of a file of fills.

    \b
    Examples:
      fillgen render --target cuda
      fillgen render --template cuda/memset --value 0
      fillgen render --target cpu --dtype bf16 --shape rows,cols --strides ld,1 --value -inf -o mask.cpp
      fillgen render --target hip --spec fills.toml -o fills.hip --header fills.h
    """
    files = [os.path.realpath(path) for path in (spec_file, output, header) if path]
    if len(set(files)) < len(files):
        raise FillError("--spec, -o and --header must name different files.")
    if inline and header:
        raise FillError("--inline writes a header that needs no other. Give its name with -o, not --header.")

    if inline and self_test:
        raise FillError("--self-test makes a program, and --inline a header. Give one of them.")

    catalog = Catalog(template_dirs)
    if spec_file:
        for key in (key for key, value in fields.items() if value is not None):
            raise FillError(f"{key} cannot be given with --spec. Put it in the file's [[fill]] tables.")
        offers = choose_for_file(spec_file, catalog, target, template, options)
        words = ["--spec", str(spec_file)]
    else:
        offers = [choose(catalog, spec_from(fields), target, template, options)]
        words = spec_arguments(offers[0].spec)
    words = [
        "render",
        *choice_arguments(target, template, options if spec_file else offers[0].options, template_dirs),
        *words,
    ]

    unit = Unit(offers)
    source = unit.inline(command_text(*words, "--inline")) if inline else unit.source(command_text(*words))
    if self_test:
        from fillgen.check import program  # only here, to keep other renders quick

        source = program.self_test(offers, unit.source(command_text(*words, "--self-test")))
    texts = {header: unit.header(command_text(*words, "--header", str(header)))} if header else {}
    to_file = output is not None and output != Path("-")
    write_all({output: source, **texts} if output and to_file else texts)
    if not to_file:
        click.echo(source, nl=False)
