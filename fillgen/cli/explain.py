"""`fillgen explain`"""

import click
from tabulate import tabulate

from fillgen.cli import options as shared
from fillgen.codegen.catalog import Catalog
from fillgen.codegen.choice import Offer, choose, offers
from fillgen.codegen.renderer import Unit
from fillgen.spec.fill import Fill, constant_of, spec_from
from fillgen.spec.layout import Layout


@click.command("explain")
@shared.selection
@shared.spec_fields
@shared.template_options
def command(
    target: str | None,
    template: str | None,
    template_dirs: tuple[str, ...],
    options: dict[str, str],
    **fields: str | None,
) -> None:
    """Show the merged layout, the template chosen, and why no other was.

    \b
    Examples:
      fillgen explain --target cuda --value 0
      fillgen explain --target cpu --shape 8,n,64 --strides 1,-512,8
    """
    spec = spec_from(fields)
    chosen = choose(Catalog(template_dirs), spec, target, template, options)
    rows = [
        ("value", _describe_value(spec)),
        ("layout", _describe_layout(spec.layout)),
        ("function", Unit([chosen]).functions[0].signature),
        (chosen.template.name, f"chosen: {chosen.template.meta.summary}"),
    ]
    for other in offers(chosen.template.target, spec, options):
        if other.template is not chosen.template:
            rows.append((other.template.name, _why_not(other, chosen)))
    click.echo(tabulate(rows, tablefmt="plain"))


def _describe_value(spec: Fill) -> str:
    if spec.pattern:
        _, text = constant_of(spec)
        return f"{text or 'a'} {spec.dtype}, bits 0x{spec.pattern[::-1].hex()}"
    return f"{spec.dtype}, " + ("read from memory" if spec.source == "pointer" else "passed at run time")


def _describe_layout(layout: Layout) -> str:
    if layout.empty:
        return "empty"
    if layout.boxed:
        return "the selection is applied to the view at run time, and what is left is merged"
    lines = [f"{'dense,' if layout.dense else 'rows of'} {layout.row} element{'s' * (layout.row.known != 1)}"]
    lines += [f"repeated {axis.extent} times at a stride of {axis.stride}" for axis in layout.axes]
    if layout.offset:
        lines.append(f"starting at element {layout.offset}")
    if not layout.final:
        lines.append("(run time may merge more)")
    return "\n".join(lines)


def _why_not(other: Offer, chosen: Offer) -> str:
    if other.refusal:
        return f"cannot: {other.refusal}"
    if other.rank < chosen.rank:
        return "can, and would be the automatic choice"
    if other.drawback:
        return f"can, but {other.drawback}"
    return f"can, but its priority is {other.template.meta.priority} against {chosen.template.meta.priority}"
