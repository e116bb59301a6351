"""`fillgen render`"""

from pathlib import Path

import click

from fillgen.cli import options as shared
from fillgen.files import write_all
from fillgen.renderer import render


@click.command("render")
@shared.selection
@shared.spec_fields
@shared.template_options
@click.option(
    "-o", "--output", type=shared.output_file, metavar="FILE", help="Write here, not to standard output."
)
def command(
    target: str | None,
    template: str | None,
    template_dirs: tuple[str, ...],
    options: dict[str, str],
    output: Path | None,
    **fields: str | None,
) -> None:
    """Generate the source code of a fill.

    \b
    Examples:
      fillgen render --target cuda
      fillgen render --template cuda/memset --value 0
      fillgen render --target cpu --dtype bf16 --shape rows,cols --strides ld,1 --value -inf -o mask.cpp
    """
    spec = shared.spec_from(fields)
    source = render(spec, target, template=template, options=options, template_dirs=template_dirs)
    if output is None or output == Path("-"):
        click.echo(source, nl=False)
    else:
        write_all({output: source})
