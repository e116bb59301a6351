"""Renders a template's blocks, and lays them out in a frame."""

import hashlib
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fillgen.catalog import Catalog, Folders
from fillgen.choice import Offer, choose
from fillgen.command_line import choice_arguments, command, spec_arguments
from fillgen.errors import FillError, quoted
from fillgen.spec import Fill
from fillgen.variables import fill_variables, target_variables

# A conditional group or a single line: the units in which includes are shared.
_INCLUDE = re.compile(r"^#if.*?^#endif|^[^\n]+", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Function:
    """The rendered blocks of one fill."""

    includes: tuple[str, ...]
    namespace: str
    helpers: str
    comment: str
    linkage: str
    signature: str
    body: str
    unused: tuple[str, ...]  # arguments that the body has no use for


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
    return render_frame("source", [offer], command("render", *words, *spec_arguments(spec)))


def render_frame(frame: str, offers: Sequence[Offer], origin: str, linkage: str | None = None) -> str:
    """Lays out fills of one target as one text. `origin` is the command that regenerates it.

    `linkage` takes the place of the templates' own, for functions that have one.
    """
    target = offers[0].template.target
    functions = [render_function(offer) for offer in offers]
    variables = {
        **target_variables(target),
        "origin": origin,
        "linkage": linkage,
        "functions": functions,
        "includes": list(dict.fromkeys(line for function in functions for line in function.includes)),
        "helpers": {function.namespace: function.helpers for function in functions if function.helpers},
    }
    return target.sandbox.render(f"_core/{frame}.j2", variables)


def render_function(offer: Offer) -> Function:
    variables = fill_variables(offer.spec, offer.template, offer.options)

    def part(name: str) -> str:
        text = offer.template.target.sandbox.render(offer.template.path, {**variables, "part": name})
        return re.sub(r"\n{3,}", "\n\n", textwrap.dedent(text)).strip("\n")

    helpers = part("helpers")
    # Named by content, so that equal helpers are shared and different ones never clash.
    namespace = variables["helpers"] = f"fillgen_{hashlib.sha256(helpers.encode()).hexdigest()[:10]}"
    signature, body = " ".join(part("signature").split()), part("body")
    used = set(re.findall(r"\w+", re.sub(r"//.*", "", body)))
    return Function(
        includes=tuple(_INCLUDE.findall(part("includes"))),
        namespace=namespace,
        helpers=helpers,
        comment=part("comment"),
        linkage=part("linkage"),
        signature=signature,
        body=body,
        unused=tuple(name for name in re.findall(r"[\s*&](\w+) ?[,)=]", signature) if name not in used),
    )
