"""Builds and loads a target's `_bench.j2`: its memory, its clock, the fills, and its native peers."""

import ctypes
import tempfile
from collections.abc import Callable, Sequence
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any

from fillgen.catalog import Target
from fillgen.choice import Offer
from fillgen.errors import FillError
from fillgen.renderer import Unit
from fillgen.toolchain import Build, builds_of
from fillgen.variables import fill_variables, target_variables

Work = Callable[[int], object]
"""Fills so many times. Returns False if it cannot serve the case."""


class Call(ctypes.Structure):
    """`Call` in _harness/bench.j2."""

    _fields_ = (
        ("data", c_void_p),
        ("sizes", c_int64 * 16),
        ("value", c_char_p),
        *(
            (name, c_int64)
            for name in ("bytes", "element_bytes", "rank", "dense", "uniform", "read_after", "fresh_pages")
        ),
    )


def bench_build(target: Target) -> Build:
    """The build whose tools and hardware the target's benchmark needs."""
    settings = target.settings.get("bench") or {}
    build = builds_of(target).get(settings.get("build", ""))
    if build is None or not {"compile", "link"} <= settings.keys():
        raise FillError(f"the target {target.name} has no [bench] table with a build, compile and link.")
    return build


def compile_harness(target: Target, offers: Sequence[Offer], folder: Path) -> Path:
    build, settings = bench_build(target), target.settings["bench"]
    # A device function must be compiled with its caller. Others are kept apart, with a user's flags.
    apart = [offer for offer in offers if offer.template.kind == "function"]
    inline = [offer for offer in offers if offer not in apart]
    source = build.write(folder / f"fills{target.suffix}", Unit(apart).source() if apart else "")
    variables = {
        **target_variables(target),
        "declarations": (Unit(apart).header() if apart else "") + (Unit(inline).inline() if inline else ""),
        "fills": [fill_variables(offer.spec, offer.template, offer.options) for offer in offers],
        "peers": list(settings.get("peers") or ()),
    }
    harness = build.write(folder / f"bench{target.suffix}", target.sandbox.render("_bench.j2", variables))
    return build.make(harness, settings["link"], [build.make(source, settings["compile"])])


class Harness:
    def __init__(self, target: Target, offers: Sequence[Offer]) -> None:
        self.settings = target.settings["bench"]
        with tempfile.TemporaryDirectory(prefix="fillgen-") as folder:
            self._library = ctypes.CDLL(str(compile_harness(target, offers, Path(folder))))
        self.allocate = self._function("bench_allocate", c_void_p, c_int64)
        self.release = self._function("bench_release", None, c_void_p, c_int64)
        self.set = self._function("bench_set", None, c_void_p, c_int, c_int64)
        self.upload = self._function("bench_upload", None, c_void_p, c_void_p, c_int64)
        self.equal = self._function("bench_equal", c_bool, c_void_p, c_void_p, c_int64)
        self.wait = self._function("bench_wait", None)
        self.start = self._function("bench_start", None, POINTER(Call))
        self.stop = self._function("bench_stop", c_double)
        if not (machine := self._function("bench_machine", c_char_p)()):
            raise FillError(f"{target.name} finds no device from Python. Put its runtime on LD_LIBRARY_PATH.")
        self.machine: str = machine.decode()
        self.stream: int = self._function("bench_stream", c_void_p)() or 0

    def contender(self, function: str, call: Call) -> Work:
        native = self._function(function, c_bool, POINTER(Call), c_int64)
        return lambda times: native(call, times)

    def declared(self, role: str, call: Call, template: str) -> dict[str, Work]:
        """The native contenders of target.toml's `bench.peers` or `bench.limits`."""
        tables = self.settings.get(role) or {}
        return {
            name: self.contender(table["function"], call)
            for name, table in tables.items()
            if table and table.get("template", "") == template
        }

    def _function(self, name: str, result: Any, *parameters: Any) -> Any:
        if not hasattr(self._library, name):
            raise FillError(f"the target's _bench.j2 does not define {name}.")
        return ctypes.CFUNCTYPE(result, *parameters)((name, self._library))
