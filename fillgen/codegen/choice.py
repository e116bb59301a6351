"""Asks templates whether they serve a spec, and picks one. Errors and `explain` read the same answers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from fillgen.codegen.catalog import Catalog, Target, Template
from fillgen.codegen.catalog.options import OptionValue
from fillgen.codegen.variables import fill_variables
from fillgen.errors import FillError, RefusalError, quoted, unknown
from fillgen.spec.fill import Fill
from fillgen.spec.spec_file import read_spec_file

_FEATURES = {
    "narrow_floats": "the type {}",
    "any_element": "the type {}",
    "regions": "regions",
    "named_regions": "regions with named bounds",
    "mask": "masks",
    "at": "index lists",
    "between": "ranges",
    "triangles": "triangles",
    "many": "lists of arrays",
    "jobs": "live arrays with selections, unusual elements or in lists",
}


@dataclass(frozen=True)
class Offer:
    """One template's answer to one spec."""

    spec: Fill
    template: Template
    options: Mapping[str, OptionValue]
    refusal: str = ""  # why it cannot serve the spec
    drawback: str = ""  # why, although it can, another would be better

    @property
    def rank(self) -> tuple[bool, bool, int]:
        """Lower is better."""
        return bool(self.refusal), bool(self.drawback), -self.template.meta.priority


def ask(template: Template, spec: Fill, options: Mapping[str, object]) -> Offer:
    offer = Offer(spec, template, template.parse_options(options))
    for need in spec.needs:
        if not template.serves(need):
            return replace(offer, refusal=f"it does not serve {_FEATURES[need].format(spec.dtype)}")
    refusal = statement(offer, "refusal")
    return replace(offer, refusal=refusal, drawback="" if refusal else statement(offer, "drawback"))


def ask_with_defaults(
    template: Template, spec: Fill, options: Mapping[str, object], defaults: Mapping[str, object]
) -> Offer:
    """An option that the template lacks is a refusal here, not an error; such a default is left out."""
    if missing := options.keys() - template.options.keys():
        return Offer(spec, template, {}, f"it has no option '{min(missing)}'")
    known = {name: value for name, value in defaults.items() if name in template.options}
    return ask(template, spec, {**known, **options})


def statement(offer: Offer, block: str) -> str:
    """What a template says of a spec in one of its blocks, on one line."""
    variables = {**fill_variables(offer.spec, offer.template, offer.options), "part": block}
    return " ".join(offer.template.target.sandbox.render(offer.template.path, variables).split())


def offers(target: Target, spec: Fill, options: Mapping[str, object]) -> list[Offer]:
    """The answers of all of a target's templates, best first."""
    templates = target.templates.values()
    declared = sorted({name for template in templates for name in template.options})
    for name in options:
        if name not in declared:
            raise FillError(f"{target.name}: {unknown('option', str(name), declared)}")

    def answer(template: Template) -> Offer:
        if template.meta.kind != "function":
            return Offer(spec, template, {}, "it is a device function, which is chosen only by name")
        return ask_with_defaults(template, spec, options, {})

    return sorted(map(answer, templates), key=lambda offer: offer.rank)


def choose(
    catalog: Catalog, spec: Fill, target: str | None, template: str | None, options: Mapping[str, object]
) -> Offer:
    """The offer of the named template, or else the target's best. Raises if it is a refusal."""
    for name in (target, template):
        if not isinstance(name, str | None):
            raise FillError(f"a target or a template is given by its name, not as {quoted(name)}.")
    if template is not None:
        offer = ask(catalog.template(template, target), spec, options)
        if offer.refusal:
            best = offers(offer.template.target, spec, {})[0]
            advice = "No other template serves it." if best.refusal else f"Use {best.template.name}."
            if offer.template.meta.kind != "function" and not best.refusal:
                advice = f"To fill memory from the host, use {best.template.name}."
            raise RefusalError(f"{offer.template.name} cannot serve this fill: {offer.refusal}. {advice}")
    elif target is not None:
        answers = offers(catalog.target(target), spec, options)
        if not answers or answers[0].refusal:
            reasons = "".join(f"\n  {answer.template.name}: {answer.refusal}" for answer in answers)
            raise FillError(f"no template of '{target}' can serve this fill.{reasons}")
        offer = answers[0]
    else:
        raise FillError(f"give a target ({', '.join(catalog.target_names)}) or a template.")
    for name in (spec.name, *spec.argument_names):
        if offer.template.target.reserves(name):
            raise FillError(
                f"the target {offer.template.target.name} uses the name '{name}'. Choose another."
            )
    return offer


def choose_for_file(
    path: Path, catalog: Catalog, target: str | None, template: str | None, options: Mapping[str, object]
) -> list[Offer]:
    """One offer for each fill of a spec file. An entry overrides `template` and `options`."""

    def choose_entry(spec: Fill, own_template: str | None, own_options: Mapping[str, object]) -> Offer:
        nonlocal target
        offer = choose(
            catalog,
            spec,
            target,
            template if own_template is None else own_template,
            {**options, **own_options},
        )
        target = offer.template.target.name  # one file is for one compiler
        return offer

    return read_spec_file(path, choose_entry)
