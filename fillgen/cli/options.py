"""Options that several commands share."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from fillgen.errors import FillError, quoted

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def _together(*decorators: Decorator) -> Decorator:
    def apply(function: Callable[..., None]) -> Callable[..., None]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _parse_options(
    _context: click.Context, _parameter: click.Parameter, pairs: Sequence[str]
) -> dict[str, str]:
    options = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise FillError(f"--option takes NAME=VALUE, not {quoted(pair)}.")
        options[name.strip()] = value
    return options


def output_file(text: str) -> Path:
    if text.endswith(("/", os.sep)):
        raise FillError(f"cannot write {text}: it names a folder. Give a file's name.")
    return Path(text)


template_dirs = click.option(
    "--template-dir", "template_dirs", metavar="DIR", multiple=True, help="A folder of targets. Repeatable."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")

selection = _together(
    click.option("--target", metavar="NAME", help="A target, such as cuda; `fillgen list` shows them."),
    click.option("--template", metavar="TARGET/NAME", help="One template, such as cuda/kernel."),
    template_dirs,
)

template_options = click.option(
    "--option",
    "options",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_parse_options,
    help="An option of the template. Repeatable.",
)

spec_fields = _together(
    click.option(
        "--dtype", metavar="TYPE", help="The element type, such as bf16 or uint8x3.  [default: float32]"
    ),
    click.option(
        "--shape", metavar="A,B,...", help="Extents: integers, or names of arguments.  [default: n]"
    ),
    click.option("--strides", metavar="A,B,...", help="In elements: integers or names.  [default: dense]"),
    click.option(
        "--value",
        metavar="NUMBER",
        help="A constant, one for each lane, or 'pointer'.  [default: an argument]",
    ),
    click.option("--bits", metavar="PATTERN", help="The constant as raw bits, such as 0x7fc00001."),
    click.option(
        "--region",
        "regions",
        metavar="SLICES",
        multiple=True,
        callback=lambda *given: given[2] or None,
        help="Only this box, such as ':2,k:'. Repeatable.",
    ),
    click.option(
        "--halo", metavar="W,...", help="Only the outer W cells: an integer or a name, or one per axis."
    ),
    click.option(
        "--where", metavar="SELECTION", help="Only these elements: mask, at, between, triu(1), tril(k)."
    ),
    click.option("--many", is_flag=True, default=None, help="Fill a table of arrays in one call."),
    click.option("--name", metavar="NAME", help="The function's name.  [default: fill]"),
)
