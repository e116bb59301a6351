"""Loads and renders a target's Jinja files, without letting them run Python or read other files."""

import re
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jinja2
from jinja2.bccache import Bucket
from jinja2.loaders import split_template_path
from jinja2.sandbox import ImmutableSandboxedEnvironment

from fillgen.codegen.records import RECORDS
from fillgen.errors import FillError, near_miss
from fillgen.files import read_text

PASTE_MARK = "// Templates paste what follows.\n"


class _CompiledFiles(jinja2.BytecodeCache):
    """Compiling a file takes far longer than rendering it, so all sandboxes share each file's latest code."""

    def __init__(self) -> None:
        self._buckets: dict[str, Bucket] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        if (known := self._buckets.get(bucket.key)) and known.checksum == bucket.checksum:
            bucket.code = known.code

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._buckets[bucket.key] = bucket


_COMPILED = _CompiledFiles()


class Sandbox(ImmutableSandboxedEnvironment):
    """A name with a folder is sought in the template folders; a bare one in the target's, then nearby."""

    def __init__(self, roots: Sequence[Path], target_folders: Sequence[Path]) -> None:
        super().__init__(
            loader=jinja2.FunctionLoader(self._load),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
            cache_size=-1,
            bytecode_cache=_COMPILED,
            optimized=False,  # folding constants costs more than a render saves
        )
        self.globals["records"] = RECORDS
        self._roots = roots
        self._target_folders = target_folders
        self._found: dict[tuple[str, Path | None], Path] = {}
        self._loaded: set[str] = set()

    def find(self, name: str, asker: Path | None = None) -> Path:
        """The file for `name`. A file that asks for its own name gets the one that it shadows."""
        if (name, asker) not in self._found:
            parts = split_template_path(name)
            beside = [asker.parent] if asker and asker.parent not in self._target_folders else []
            folders = self._roots if len(parts) > 1 else [*self._target_folders, *beside]
            files = [file for folder in folders if (file := folder.joinpath(*parts)).is_file()]
            if asker in files:
                files = files[files.index(asker) + 1 :]
            if not files:
                raise jinja2.TemplateNotFound(name)
            self._found[name, asker] = files[0]
        return self._found[name, asker]

    def join_path(self, template: str, parent: str) -> str:
        return str(self.find(template, Path(parent)))

    def render(self, file: Path | str, variables: dict[str, Any]) -> str:
        """Renders a file, given by path or by name."""
        with self.located_errors(variables):
            path = file if isinstance(file, Path) else self.find(file)
            return self.get_template(str(path)).render(variables)

    @contextmanager
    def located_errors(self, variables: dict[str, Any]) -> Iterator[None]:
        """Turns whatever a template raises into a message with its file and line."""
        try:
            yield
        except FillError:
            raise
        except jinja2.TemplateSyntaxError as error:
            raise FillError(f"{error.filename}:{error.lineno}: {error.message}") from None
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            places = [
                f"{frame.filename}:{frame.lineno}: " for frame in frames if frame.filename in self._loaded
            ]
            raise FillError("".join(places[-1:]) + _describe(error, variables)) from None

    def _load(self, path: str) -> tuple[str, str, Callable[[], bool] | None]:
        self._loaded.add(path)
        text = read_text(Path(path))
        return (_as_literal_template(text) if path.endswith(".h") else text), path, None


def _as_literal_template(header: str) -> str:
    """A C++ header is pasted as it is, less the lines at its top that let it compile alone."""
    return f"{{% raw %}}{header.split(PASTE_MARK, 1)[-1].lstrip()}\n{{% endraw %}}"


def _describe(error: Exception, variables: dict[str, Any]) -> str:
    if isinstance(error, jinja2.TemplateNotFound):
        return f"no template folder has the file '{error.name}'."
    if isinstance(error, jinja2.exceptions.SecurityError):
        return f"templates cannot reach into Python: {error}"
    if isinstance(error, RecursionError):
        return "this includes or calls itself without end."
    if isinstance(error, jinja2.UndefinedError) and (names := re.findall(r"'(\w+)'", str(error))):
        known = {*variables}
        for value in variables.values():
            known.update(map(str, value) if isinstance(value, dict) else dir(value))
        message = re.sub(r"'[\w. ]+ object' has no attribute", "there is no field", str(error))
        return f"{message}.{near_miss(names[-1], sorted(known - {names[-1]}))}"
    return f"{type(error).__name__}: {error}"
