"""`fillgen new`"""

from pathlib import Path

import click

from fillgen import tables
from fillgen.cli import options as shared
from fillgen.codegen.catalog import Catalog
from fillgen.codegen.catalog.target import NAME
from fillgen.codegen.command_line import choice_arguments
from fillgen.codegen.command_line import command as command_text
from fillgen.errors import FillError, quoted
from fillgen.files import read_text


@click.command("new")
@click.argument("name")
@click.option("--from", "parent_name", metavar="TARGET", required=True, help="The target to start from.")
@click.option("--dir", "folder", type=Path, metavar="DIR", required=True, help="Writes DIR/NAME/.")
@shared.template_dirs
def command(name: str, parent_name: str, folder: Path, template_dirs: tuple[str, ...]) -> None:
    """Write a small working target of your own, to edit. Overwrites nothing.

    \b
    Examples:
      fillgen new acme --from cpu --dir vendor
      fillgen new musa --from cuda --dir vendor
    """
    catalog = Catalog(template_dirs)
    if not NAME.fullmatch(name):
        raise FillError(f"{quoted(name)} cannot name a target. Use lower-case letters, digits, '_' and '-'.")
    if (folder / name).exists():
        raise FillError(f"{folder / name} exists. Choose another name or folder.")
    if name in catalog.target_names:
        raise FillError(f"'{name}' is a target already. To add to it, put a template in {folder / name}.")
    parent = catalog.target(parent_name)
    if not parent.file_or("_starter.j2", ""):
        raise FillError(
            f"'{parent.name}' has no _starter.j2 to copy. Copy its folder, or start from another target."
        )
    variables = {
        "name": name,
        "parent": parent.name,
        "format": tables.FORMAT,
        "dace_backend": parent.settings.dace.backend,
    }
    texts = {"target.toml": parent.sandbox.render("_core/new_target.j2", variables)}
    texts["fast.j2"] = read_text(parent.sandbox.find("_starter.j2"))

    (folder / name).mkdir(parents=True)
    for file, text in texts.items():
        (folder / name / file).write_text(text, encoding="utf-8")
    check = command_text("check", *choice_arguments(None, f"{name}/fast", {}, (folder, *template_dirs)))
    click.echo(f"Wrote {folder / name}. Edit fast.j2, then run:\n  {check}", err=True)
