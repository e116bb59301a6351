"""Builds and loads a target's `_bench.j2`: its memory, its clock, the fills, and its native peers."""

import array
import ctypes
import tempfile
from collections.abc import Callable, Mapping, Sequence
from ctypes import c_bool, c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any

from fillgen.codegen.catalog import Target
from fillgen.codegen.catalog.settings import Contender
from fillgen.codegen.choice import Offer
from fillgen.codegen.records import ARGUMENTS, BENCH_CALL
from fillgen.codegen.renderer import Unit
from fillgen.codegen.variables import fill_variables, target_variables
from fillgen.errors import FillError
from fillgen.runtime.toolchain import Build, builds_of

Work = Callable[[int], object]
"""Fills so many times. Returns False if it cannot serve the case."""


class Call:
    """One call of a contender, as `Call` in _harness/bench.j2 reads it."""

    def __init__(
        self,
        data: int,
        sizes: Sequence[int],
        pattern: bytes,
        operands: int = 0,
        table: Sequence[int] = (),
        **facts: int,
    ) -> None:
        self._value, self._table = ctypes.create_string_buffer(pattern), array.array("q", table)
        arguments = ARGUMENTS.numbers(
            data=data,
            sizes=sizes,
            value=ctypes.addressof(self._value),
            operands=operands,
            table=self._table.buffer_info()[0],
            table_length=len(table),
        )
        fields = [*arguments, *BENCH_CALL.numbers(**facts)]
        self._as_parameter_ = array.array("q", fields).tobytes()  # what ctypes passes


def bench_build(target: Target) -> Build:
    """The build whose tools and hardware the target's benchmark needs."""
    settings = target.settings.bench
    build = builds_of(target).get(settings.build)
    if build is None or not (settings.compile and settings.link):
        raise FillError(f"the target {target.name} has no [bench] table with a build, compile and link.")
    return build


def compile_harness(target: Target, offers: Sequence[Offer], folder: Path) -> Path:
    build, settings = bench_build(target), target.settings.bench
    # A device function must be compiled with its caller. Others are kept apart, with a user's flags.
    apart = [offer for offer in offers if offer.template.meta.kind == "function"]
    inline = [offer for offer in offers if offer not in apart]
    unit = Unit(apart) if apart else None
    source = build.write(folder / f"fills{target.settings.suffix}", unit.source() if unit else "")
    header = unit.header() if unit and unit.header_frame else ""
    variables = {
        **target_variables(target),
        "declarations": header + (Unit(inline).inline() if inline else ""),
        "fills": [fill_variables(offer.spec, offer.template, offer.options) for offer in offers],
        "peers": list(settings.peers),
    }
    harness = build.write(
        folder / f"bench{target.settings.suffix}", target.sandbox.render("_bench.j2", variables)
    )
    return build.make(harness, settings.link, [build.make(source, settings.compile)])


class Harness:
    def __init__(self, target: Target, offers: Sequence[Offer]) -> None:
        self.settings = target.settings.bench
        with tempfile.TemporaryDirectory(prefix="fillgen-") as folder:
            path = compile_harness(target, offers, Path(folder))
            try:
                self._library = ctypes.CDLL(str(path))
            except OSError as error:
                reason = str(error).removeprefix(f"{path}: ")
                raise FillError(f"cannot load the benchmark of {target.name}: {reason}") from None
        self.allocate = self._function("bench_allocate", c_void_p, c_int64)
        self.release = self._function("bench_release", None, c_void_p, c_int64)
        self.set = self._function("bench_set", None, c_void_p, c_int, c_int64)
        self.upload = self._function("bench_upload", None, c_void_p, c_void_p, c_int64)
        self.equal = self._function("bench_equal", c_bool, c_void_p, c_void_p, c_int64)
        self.wait = self._function("bench_wait", None)
        self.start = self._function("bench_start", None, c_char_p)
        self.stop = self._function("bench_stop", c_double)
        if not (machine := self._function("bench_machine", c_char_p)()):
            raise FillError(f"{target.name} finds no device. Put its runtime on LD_LIBRARY_PATH.")
        self.machine: str = machine.decode()
        self.stream: int = self._function("bench_stream", c_void_p)() or 0

    def contender(self, function: str, call: Call) -> Work:
        native = self._function(function, c_bool, c_char_p, c_int64)
        return lambda times: native(call, times)

    def declared(self, contenders: Mapping[str, Contender], call: Call, template: str) -> dict[str, Work]:
        """Those of target.toml's `bench.peers` or `bench.limits` that serve this template's cases."""
        fitting = {name: each for name, each in contenders.items() if each.template == template}
        return {name: self.contender(each.function, call) for name, each in fitting.items()}

    def _function(self, name: str, result: Any, *parameters: Any) -> Any:
        if not hasattr(self._library, name):
            raise FillError(f"the target's _bench.j2 does not define {name}.")
        return ctypes.CFUNCTYPE(result, *parameters)((name, self._library))
