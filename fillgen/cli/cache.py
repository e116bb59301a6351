"""`fillgen cache`"""

import click

from fillgen.runtime import cache


@click.command("cache")
@click.option("--clear", is_flag=True, help="Remove the libraries. They are compiled again when needed.")
def command(clear: bool) -> None:
    """Show or clear the libraries that fillgen.fill has compiled.

    \b
    Examples:
      fillgen cache
      fillgen cache --clear
    """
    if clear:
        cache.clear()
    sizes = [path.stat().st_size for path in cache.entries() if path.suffix == ".so"]
    click.echo(f"{cache.folder()}: {len(sizes)} libraries, {sum(sizes) / 2**20:.1f} MiB")
