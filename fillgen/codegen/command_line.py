"""Writes the command that regenerates a piece of output."""

import os
import shlex
from collections.abc import Mapping

from fillgen.codegen.catalog import Folders
from fillgen.codegen.catalog.options import option_text
from fillgen.spec.fill import Fill, constant_of


def spec_arguments(spec: Fill) -> list[str]:
    words = ["--dtype", spec.dtype, "--shape", ",".join(map(str, spec.shape)) or "()"]
    if spec.strides:
        words += ["--strides", ",".join(map(str, spec.strides))]
    if spec.pattern:
        _, text = constant_of(spec)
        words += ["--value", text] if text else ["--bits", f"0x{spec.pattern[::-1].hex()}"]
    elif spec.source == "pointer":
        words += ["--value", "pointer"]
    return [*words, *spec.selection.command_words(), *["--many"] * bool(spec.many), "--name", spec.name]


def choice_arguments(
    target: str | None, template: str | None, options: Mapping[str, object], template_dirs: Folders
) -> list[str]:
    words = [word for folder in template_dirs for word in ("--template-dir", os.fspath(folder))]
    if target is not None:
        words += ["--target", target.strip().lower()]
    if template is not None:
        words += ["--template", template.strip().lower()]
    for name, value in sorted(options.items()):
        words += ["--option", f"{name}={option_text(value)}"]
    return words


def command(*words: str) -> str:
    """A shell command on one line of plain ASCII, so that it cannot leave a comment."""
    return " ".join(map(_quote, ("fillgen", *words)))


def _quote(word: str) -> str:
    if word.isascii() and word.isprintable() and "??" not in word:  # "??/" is a trigraph for a backslash
        return shlex.quote(word)
    plain = (chr(byte) if bytes([byte]).isalnum() else f"\\x{byte:02x}" for byte in os.fsencode(word))
    return f"$'{''.join(plain)}'"
