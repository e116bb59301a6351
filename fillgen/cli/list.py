"""`fillgen list`"""

import json
from typing import Any

import click

from fillgen.cli import options as shared
from fillgen.codegen.catalog import Catalog, Template
from fillgen.codegen.catalog.options import option_text


@click.command("list")
@shared.template_dirs
@shared.as_json
def command(template_dirs: tuple[str, ...], as_json: bool) -> None:
    """Show the targets, their templates and options, and where each was found.

    \b
    Examples:
      fillgen list
      fillgen list --template-dir vendor --json
    """
    targets = [
        {
            "name": target.name,
            "summary": target.settings.summary,
            "templates": list(map(_describe, target.templates.values())),
        }
        for target in Catalog(template_dirs).sound_targets()
    ]
    click.echo(json.dumps({"targets": targets}, indent=2) if as_json else "\n\n".join(map(_as_text, targets)))


def _describe(template: Template) -> dict[str, Any]:
    return {
        "name": template.name,
        "summary": template.meta.summary,
        "path": str(template.path),
        "built_in": template.is_built_in,
        "shadows": list(map(str, template.shadows)),
        "options": [
            {"name": option.name, "default": option.default, "values": option.domain, "help": option.help}
            for option in template.options.values()
        ],
    }


def _as_text(target: dict[str, Any]) -> str:
    lines = [f"{target['name']}: {target['summary']}"]
    for template in target["templates"]:
        details = [f"{template['summary']}{' (built in)' * template['built_in']}"]
        details += [] if template["built_in"] else [f"from {template['path']}"]
        details += [f"shadows {path}" for path in template["shadows"]]
        details += [
            f"--option {option['name']}={option_text(option['default'])}  "
            f"{option['help']} ({option['values']})"
            for option in template["options"]
        ]
        lines.append(f"  {template['name']:<16} " + f"\n{'':19}".join(details))
    return "\n".join(lines)
