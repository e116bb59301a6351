"""Compiles rendered code with the commands that a target declares."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from fillgen.codegen.catalog import Target, Template
from fillgen.codegen.catalog.settings import BuildSettings
from fillgen.codegen.variables import target_variables
from fillgen.errors import FillError
from fillgen.spec.elements import SCALARS


class CompileError(FillError):
    """The compiler ran, and refused the code."""


@dataclass(frozen=True)
class Build(BuildSettings):
    """One way to compile and run a target's code: a `[builds.NAME]` table."""

    target: Target = field(kw_only=True)
    name: str = field(kw_only=True)

    @property
    def process_environment(self) -> dict[str, str]:
        return {**os.environ, **self.environment}

    def checks(self, template: Template) -> bool:
        return template.meta.check.builds is None or self.name in template.meta.check.builds

    def obstacle(self) -> str:
        """Why this machine cannot use the build; empty if it can."""
        for command in (self.compile, self.launch, self.probe):
            if command and not shutil.which(command[0], path=self.process_environment.get("PATH")):
                return f"{command[0]} is not on the PATH. Install {self.install}."
        with tempfile.TemporaryDirectory() as folder:
            if self.probe and self._execute(self.probe, Path(folder)).returncode:
                return f"`{shlex.join(self.probe)}` fails. Install {self.install}."
        return ""

    def write(self, path: Path, code: str) -> Path:
        """Writes a source file as this build needs it, with the model's headers beside it."""
        for rule in self.rewrite:
            code = re.sub(rule.pattern, rule.to, code)
        path.write_text(code, encoding="utf-8")
        for header in self.replaces:
            (path.parent / header).parent.mkdir(parents=True, exist_ok=True)
            (path.parent / header).write_text(self._model(), encoding="utf-8")
        return path

    def make(self, source: Path, command: Sequence[str] = (), objects: Sequence[Path] = ()) -> Path:
        """Runs the build's compile command, or another, and returns what it made."""
        output = source.with_suffix(".o")
        places = {"{source}": [source.name], "{output}": [output.name], "{objects}": list(map(str, objects))}
        words = _substituted(command or self.compile, places)
        result = self._execute(words, source.parent)
        if result.returncode:
            raise CompileError(f"`{shlex.join(words)}` failed:\n{result.stdout[:4000].rstrip()}")
        return output

    def _execute(self, command: Sequence[str], folder: Path) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                command,
                cwd=folder,
                env=self.process_environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
            )
        except OSError as error:
            raise FillError(f"cannot start {command[0]}: {error.strerror}. Install {self.install}.") from None

    def _model(self) -> str:
        natives = self.target.settings.types.items()
        types = [{"name": each.name, "size": SCALARS[dtype].size} for dtype, each in natives if each.name]
        return self.target.sandbox.render(self.model, {**target_variables(self.target), "types": types})


def builds_of(target: Target) -> dict[str, Build]:
    builds = {name: _build(target, name, each) for name, each in target.settings.builds.items()}
    for build in builds.values():
        place = f"{target.folders[0] / 'target.toml'}: builds.{build.name}"
        is_script = build.launch and not build.compile and build.runs_on != "nothing"
        if not is_script and not {"{source}", "{output}"} <= {*build.compile}:
            raise FillError(
                f"{place}.compile must be a command with the words {{source}} and {{output}}. "
                "If the program is a script, give its interpreter as `launch` instead."
            )
        if not re.fullmatch(r"(\w[\w.-]*)?", build.program):
            raise FillError(f"{place}.program must be a file's name without a folder, such as check.py.")
    return builds


def _build(target: Target, name: str, settings: BuildSettings) -> Build:
    build = Build(**vars(settings), target=target, name=name)
    return replace(build, compile=tuple(_substituted(build.compile, {"{flags}": build.flags})))


def _substituted(command: Sequence[str], places: Mapping[str, Sequence[str]]) -> list[str]:
    return [word for item in command for word in places.get(item, [item])]
