"""The command line. Each command is a module, imported only when it is used."""

import gc
import importlib
import warnings
from typing import Any

import click

from fillgen.errors import FillError, unknown

_COMMANDS = ("render", "list", "explain", "check", "bench", "new", "cache")


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in _COMMANDS:
            raise _BadInput(unknown("command", cmd_name, _COMMANDS))
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_: click.echo(f"Warning: {message}", err=True)
                return super().invoke(ctx)
        except FillError as error:
            raise _BadInput(str(error)) from None
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            raise _BadInput(
                f"{error.filename or 'cannot write the output'}: {error.strerror or error}."
            ) from None


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="fillgen")
def main() -> None:
    """Generates bit-exact, tuned code that sets every element of an array or a view to a value.

    \b
    Examples:
      fillgen render --target cuda
      fillgen explain --target cpu --shape rows,cols --strides ld,1
      fillgen check --target cpu
    """
    gc.freeze()  # what is imported lives to the end, and scanning it is a tenth of a render
