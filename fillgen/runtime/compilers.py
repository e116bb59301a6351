"""Finds the compiler for a live fill: where a variable says, on the PATH, or in a Python package."""

import importlib.metadata
import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from fillgen.codegen.catalog import Target
from fillgen.codegen.catalog.settings import CompilerSettings
from fillgen.runtime.toolchain import Build


@dataclass(frozen=True)
class LiveBuild(Build):
    declared: tuple[str, ...] = field(kw_only=True)  # the command as target.toml has it
    compiler: str | None = field(kw_only=True)  # its file, if it was found
    missing: str = field(kw_only=True)  # the message, if it was not

    @classmethod
    def of(cls, target: Target, architecture: str) -> "LiveBuild":
        settings = target.settings.live
        name, *flags = declared = tuple(
            word.replace("{architecture}", architecture) for word in settings.compile
        )
        path = {**os.environ, **settings.environment}.get("PATH")
        words, missing = _find(name, settings.compilers.get(name, CompilerSettings()), path)
        return cls(
            target=target,
            name="live",
            compile=(*words, *flags),
            environment=settings.environment,
            install=settings.install,
            declared=declared,
            compiler=shutil.which(words[0], path=path),
            missing=f"{missing} Install {settings.install}.",
        )


def _find(name: str, settings: CompilerSettings, path: str | None) -> tuple[list[str], str]:
    """The words that start the compiler, and what to say if they lead nowhere."""
    if given := os.environ.get(settings.variable, "").strip():
        # It may be a path with spaces, or a command such as `ccache g++`.
        program, *more = [given] if Path(given).is_file() else given.split()
        found = os.path.abspath(program) if os.sep in program else program  # noqa: PTH100 (keeps a link's name)
        return [found, *more], f"{settings.variable} is '{given}', which is no program."
    home = os.environ.get(settings.home, "").strip()
    if home and (within := Path(home, "bin", name).absolute()).is_file():
        return [str(within)], f"{within} cannot be run."
    if not shutil.which(name, path=path) and settings.package:
        for package in importlib.metadata.distributions(name=settings.package):
            for file in (Path(str(each.locate())) for each in package.files or () if each.name == name):
                return [str(file), f"-L{file.parents[1] / 'lib'}"], f"{file} cannot be run."
    return [name], f"{name} is not on the PATH."
