"""The keys of `target.toml` and of a template's meta comment. docs/contract.md says what each means."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from fillgen.spec.elements import SCALARS
from fillgen.tables import Regex

Words = tuple[str, ...]
_TypeName = Literal[tuple(SCALARS)]  # type: ignore[valid-type]
Feature = Literal[
    "narrow_floats", "any_element", "mask", "at", "between", "triangles", "named_regions", "many", "jobs"
]


@dataclass(frozen=True)
class OptionSettings:
    default: Any = None
    help: str = ""
    choices: tuple[Any, ...] = ()
    min: int = -(2**63)
    max: int = 2**63 - 1


@dataclass(frozen=True)
class NativeType:
    name: str | None = None
    header: str | None = None


@dataclass(frozen=True)
class Rewrite:
    pattern: Regex = ""  # type: ignore[assignment]
    to: str = ""


@dataclass(frozen=True)
class BuildSettings:
    extends: str = ""
    runs_on: Literal["hardware", "emulator", "model", "nothing"] = "hardware"
    compile: Words = ()
    flags: Words = ()
    program: str = ""
    launch: Words = ()
    probe: Words = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    install: str = "it"
    model: str = ""
    replaces: Words = ()
    rewrite: tuple[Rewrite, ...] = ()


@dataclass(frozen=True)
class DaceSettings:
    backend: Literal["cpu", "cuda", "hip"] | None = None
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class CompilerSettings:
    variable: str = ""
    home: str = ""
    package: str = ""


@dataclass(frozen=True)
class LiveSettings:
    memory: str = ""
    compile: Words = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    install: str = "it"
    compilers: Mapping[str, CompilerSettings] = field(default_factory=dict)
    threaded_options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Contender:
    function: str = ""
    template: str = ""


@dataclass(frozen=True)
class BenchSettings:
    build: str = ""
    compile: Words = ()
    link: Words = ()
    memory: str = ""
    peers: Mapping[str, Contender] = field(default_factory=dict)
    limits: Mapping[str, Contender] = field(default_factory=dict)


@dataclass(frozen=True)
class FrameSettings:
    source: str = ""
    header: str = ""
    comment: str = "// {}"


@dataclass(frozen=True)
class TargetSettings:
    format: int = 1
    summary: str = ""
    extends: str = ""
    suffix: str = ".cpp"
    frames: FrameSettings = FrameSettings()
    reserved: tuple[Regex, ...] = ()
    types: Mapping[_TypeName, NativeType] = field(default_factory=dict)  # type: ignore[valid-type]
    dialect: Mapping[str, Any] = field(default_factory=dict)
    options: Mapping[str, OptionSettings] = field(default_factory=dict)
    builds: Mapping[str, BuildSettings] = field(default_factory=dict)
    dace: DaceSettings = DaceSettings()
    live: LiveSettings = LiveSettings()
    bench: BenchSettings = BenchSettings()


@dataclass(frozen=True)
class CheckSettings:
    thresholds: tuple[int, ...] = ()
    options: tuple[Mapping[str, Any], ...] = ()
    every_choice: bool = False
    harness: str = ""
    builds: Words | None = None


@dataclass(frozen=True)
class TemplateSettings:
    summary: str = ""
    priority: int = 0
    threads: bool = False
    regions: bool = False
    serves: tuple[Feature, ...] = ()
    kind: Literal["function", "group", "fragment"] = "function"
    options: Mapping[str, OptionSettings] = field(default_factory=dict)
    check: CheckSettings = CheckSettings()
