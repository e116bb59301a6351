"""Renders templates' blocks, and lays them out in a frame."""

import hashlib
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fillgen.codegen.catalog import Catalog, Folders
from fillgen.codegen.choice import Offer, choose
from fillgen.codegen.command_line import choice_arguments, command, spec_arguments
from fillgen.codegen.variables import fill_variables, target_variables
from fillgen.errors import FillError, quoted
from fillgen.spec.fill import Fill

# A conditional group or a single line: the units in which includes are shared.
_INCLUDE = re.compile(r"^#if.*?^#endif|^[^\n]+", re.DOTALL | re.MULTILINE)


def render(
    spec: Fill,
    target: str | None = None,
    *,
    template: str | None = None,
    options: Mapping[str, object] | None = None,
    template_dirs: Folders = (),
) -> str:
    """The source code for `spec`, from the best template of `target` or from the one named."""
    if not isinstance(spec, Fill):
        raise FillError(f"spec is {quoted(spec)}, but must be a fillgen.Fill.")
    folders = Catalog.listed(template_dirs)
    offer = choose(Catalog(folders), spec, target, template, options or {})
    words = choice_arguments(target, template, offer.options, folders)
    return Unit([offer]).source(command("render", *words, *spec_arguments(spec)))


@dataclass(frozen=True)
class Function:
    """The rendered blocks of one fill."""

    interface_includes: tuple[str, ...]
    includes: tuple[str, ...]
    namespace: str
    helpers: str
    declarations: str
    comment: str
    linkage: str
    attributes: str  # for the compiler, and not for callers
    signature: str
    body: str
    needs_prototype: bool  # for -Wmissing-declarations
    silences_warnings: bool  # where the body may leave a parameter unused
    in_c: bool  # whether C can call it
    header_only: bool


class Unit:
    """Fills of one target, to be laid out as one text. An `origin` is the command that regenerates it."""

    def __init__(self, offers: Sequence[Offer]) -> None:
        self._offers = offers
        self.functions = [_function(offer) for offer in offers]

    def source(self, origin: str = "", linkage: str = "") -> str:
        """`linkage` takes the place of the templates' own."""
        return self._frame("source", origin=origin, linkage=linkage, guard="")

    def inline(self, origin: str = "") -> str:
        return self._frame("source", origin=origin, linkage="static inline", guard=self._guard(self.source()))

    def prerequisites(self) -> list[str]:
        """The includes and the helpers, apart, for a file in which other units may have put them already."""
        helpers = self._variables()["helpers"].items()
        guarded = (self._frame("helpers", namespace=name, code=code) for name, code in helpers)
        return [*self._variables()["includes"], *guarded]

    def definitions(self, linkage: str) -> str:
        """What `source` has after its prerequisites."""
        return self._frame("definitions", linkage=linkage).strip()

    def header(self, origin: str = "") -> str:
        for offer, function in zip(self._offers, self.functions, strict=True):
            if function.header_only:
                raise FillError(f"{offer.template.name} has no separate declaration. Use --inline.")
        signatures = "".join(function.signature for function in self.functions)
        return self._frame("header", origin=origin, guard=self._guard(signatures))

    @staticmethod
    def _guard(content: str) -> str:
        return f"FILLGEN_{digest(content).upper()}_H"

    def _frame(self, name: str, **variables: Any) -> str:
        target = self._offers[0].template.target
        return target.sandbox.render(
            f"_core/{name}.j2", target_variables(target) | self._variables() | variables
        )

    def _variables(self) -> dict[str, Any]:
        functions = self.functions
        interface = _once(function.interface_includes for function in functions)
        return {
            "functions": functions,
            "interface_includes": interface,
            "includes": _once([interface, *(function.includes for function in functions)]),
            "helpers": {function.namespace: function.helpers for function in functions if function.helpers},
        }


def digest(text: str) -> str:
    """For names that follow from content, so that equal code is shared and different code never clashes."""
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _once(groups: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(line for group in groups for line in group))


def _function(offer: Offer) -> Function:
    variables = fill_variables(offer.spec, offer.template, offer.options)

    def part(name: str) -> str:
        text = offer.template.target.sandbox.render(offer.template.path, {**variables, "part": name})
        return re.sub(r"\n{3,}", "\n\n", textwrap.dedent(text)).strip("\n")

    helpers = part("helpers")
    namespace = variables["helpers"] = f"fillgen_{digest(helpers)}"
    linkage, signature, body = part("linkage").strip(), " ".join(part("signature").split()), part("body")
    layout = offer.spec.layout
    needs_all = not layout.empty and layout.names == set(offer.spec.symbols) and offer.spec.known_views != ()
    return Function(
        interface_includes=tuple(_INCLUDE.findall(part("interface_includes"))),
        includes=tuple(_INCLUDE.findall(part("includes"))),
        namespace=namespace,
        helpers=helpers,
        declarations=part("declarations"),
        comment=part("comment"),
        linkage=linkage,
        attributes=part("attributes").strip(),
        signature=signature,
        body=body,
        needs_prototype=offer.template.is_built_in and not part("without_prototype"),
        silences_warnings=not (needs_all and offer.template.is_built_in),
        in_c=linkage == 'extern "C"' and not variables["element"]["header"],
        header_only=offer.template.meta.kind != "function",
    )
