"""Builds a batch of fills, runs its cases, and compares each buffer with NumPy's."""

import signal
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy

from fillgen.check.case import Case
from fillgen.check.cases import cases_for
from fillgen.check.program import fields, program
from fillgen.check.specs import offers_to_check
from fillgen.codegen.catalog import Template
from fillgen.codegen.choice import Offer
from fillgen.codegen.records import CASE
from fillgen.codegen.renderer import Unit
from fillgen.errors import FillError
from fillgen.runtime.toolchain import Build, CompileError
from fillgen.spec.reference import blank_for

_CHUNK = 2**18  # bytes that are compared at a time, few enough to stay in the cache
_TIME_LIMIT_SECONDS = 1800


@dataclass(frozen=True)
class Batch:
    """One template's functions and the calls to make of them."""

    template: Template
    offers: Sequence[Offer]
    cases: dict[int, Case]  # by number

    @classmethod
    def of(cls, template: Template, options: Mapping[str, object], large: bool = False) -> "Batch":
        if not (offers := offers_to_check(template, options)):
            raise FillError(f"{template.name} refuses every spec of the sweep, so nothing can be checked.")
        thresholds = template.meta.check.thresholds
        return cls(template, offers, dict(enumerate(cases_for(offers, thresholds, large))))


@dataclass(frozen=True)
class Failure:
    reason: str
    number: int | None = None  # of the case, if it came to running one


def run(batch: Batch, build: Build) -> Failure | None:
    """The first failure, which is that of the smallest case."""
    with tempfile.TemporaryDirectory(prefix="fillgen-") as folder:
        try:
            executable = _compile(batch, build, Path(folder))
        except CompileError as error:
            return Failure(str(error))
        return None if build.runs_on == "nothing" else _execute(batch, build, executable)


def _compile(batch: Batch, build: Build, folder: Path) -> Path:
    target = build.target
    source = build.write(folder / f"fills{target.settings.suffix}", Unit(batch.offers).source())
    if build.runs_on == "nothing" and batch.template.meta.kind == "function":
        return build.make(source)  # a device function is compiled only where it is called
    text = program(batch.offers, source=source.name, samples=())
    written = build.write(folder / (build.program or f"check{target.settings.suffix}"), text)
    return build.make(written) if build.compile else written


def _execute(batch: Batch, build: Build, executable: Path) -> Failure | None:
    records, log = executable.with_name("cases"), executable.with_name("log")
    with records.open("w") as file:
        file.writelines(_record(batch, number) for number in batch.cases)
    with (
        records.open("rb") as stdin,
        log.open("ab") as stderr,
        subprocess.Popen(
            [*build.launch, executable],
            cwd=executable.parent,
            env=build.process_environment,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            pipesize=_CHUNK,
        ) as process,
    ):
        assert process.stdout
        watchdog = threading.Timer(_TIME_LIMIT_SECONDS, process.kill)
        watchdog.start()
        try:
            for number, case in batch.cases.items():
                if difference := _compare(case, process.stdout):
                    return Failure(difference, number)
            return Failure(_how_it_ended(process, log)) if process.wait() else None
        except EOFError:
            return Failure(_how_it_ended(process, log), number)
        finally:
            watchdog.cancel()
            process.kill()


def _record(batch: Batch, number: int) -> str:
    case = batch.cases[number]
    return CASE.line(**fields(case, number, batch.offers[case.fill]))


def _compare(case: Case, output: IO[bytes]) -> str:
    """Describes the first wrong byte; empty if there is none."""
    place, blank = case.placement, blank_for(case.pattern)
    expected = case.expected()
    for start in range(0, place.buffer_bytes, _CHUNK):
        wanted = expected[start : start + _CHUNK]
        got = numpy.frombuffer(output.read(wanted.size), numpy.uint8)
        if got.size < wanted.size:
            raise EOFError
        if (wrong := got != wanted).any():
            at = int(wrong.argmax())
            byte = f"the byte at data{start + at - place.offset:+d}"
            if wanted[at] == blank:
                return f"{byte} is outside the view or its selection, but became {got[at]:#04x}"
            found = "was not written" if got[at] == blank else f"is {got[at]:#04x}"
            return f"{byte} should be {wanted[at]:#04x}, but {found}"
    return ""


def _how_it_ended(process: subprocess.Popen[bytes], log: Path) -> str:
    status = process.wait()
    how = f"was stopped ({signal.strsignal(-status)})" if status < 0 else f"exited with status {status}"
    lines = log.read_text(errors="replace").strip().splitlines()
    # Compilers and sanitizers name the cause first, and interpreters last.
    shown = lines if len(lines) <= 16 else [*lines[:12], "...", *lines[-3:]]
    return "\n".join([f"the program {how}", *shown])
