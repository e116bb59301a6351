"""The C++ program around a batch of fills: the one that `check` feeds, or a self-test that stands alone."""

import shlex
from collections.abc import Sequence
from typing import Any

from fillgen.check.cases import Case, cases_for
from fillgen.choice import Offer
from fillgen.errors import FillError
from fillgen.reference import blank_for
from fillgen.toolchain import builds_of
from fillgen.variables import fill_variables, target_variables


def program(offers: Sequence[Offer], **variables: Any) -> str:
    template = offers[0].template
    target = template.target
    harness = template.check.get("harness", target.harness("check"))
    fills = [fill_variables(offer.spec, offer.template, offer.options) for offer in offers]
    return target.sandbox.render(harness, {**target_variables(target), "fills": fills, **variables})


def fields(case: Case, number: int, offer: Offer) -> list[int]:
    """The integers of `Case` in _harness/check.j2."""
    place, sizes = case.placement, [case.sizes[name] for name in offer.spec.symbols]
    where = [place.buffer_bytes, place.offset, *place.bounds]
    flags = [int(offer.spec.source == "pointer"), int(case.refused)]
    return [number, case.fill, *where, blank_for(case.pattern), *flags, *sizes, *[0] * (16 - len(sizes))]


def self_test(offers: Sequence[Offer], source: str) -> str:
    """`source` with a `main` that fills a few buffers, reads them back and compares."""
    if len({offer.template.check.get("harness") for offer in offers}) > 1:
        raise FillError("--self-test cannot mix device functions with other fills. Render them apart.")
    if any(offer.spec.regions is not None for offer in offers):
        raise FillError("--self-test does not cover regions. Use `fillgen check`, which does.")
    samples: list[dict[str, Any]] = []
    for index, offer in enumerate(offers):
        cases = [case for case in cases_for([offer], (2**17,), large=False) if not case.refused]
        cases = [case for case in cases if case.placement.buffer_bytes < 2**21] or cases
        for case in (cases[len(cases) // 2], cases[len(cases) * 9 // 10], cases[-1]):
            place = case.placement
            numbers = fields(case, len(samples), offer)
            samples.append(
                {
                    "name": offer.spec.name,
                    "fields": [numbers[0], index, *numbers[2:-16]],
                    "sizes": numbers[-16:][: len(offer.spec.symbols)],
                    "value": list(case.pattern),
                    "shape": place.shape,
                    "strides": [stride * place.element_bytes for stride in place.strides],
                }
            )
    target = offers[0].template.target
    command = next((build.compile for build in builds_of(target).values() if build.runs_on == "hardware"), ())
    line = (
        shlex.join(command).replace("'{source}'", f"FILE{target.suffix}").replace("'{output}'", "self_test")
    )
    return program(offers, source=source, samples=samples, build_line=line)
