"""The program around a batch of fills: the one that `check` feeds, or a self-test that stands alone."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fillgen.check.case import Case
from fillgen.check.cases import cases_for
from fillgen.codegen.choice import Offer
from fillgen.codegen.variables import fill_variables, target_variables
from fillgen.errors import FillError
from fillgen.runtime.toolchain import builds_of
from fillgen.spec.fill import MAX_RANK
from fillgen.spec.reference import blank_for


def program(offers: Sequence[Offer], **variables: Any) -> str:
    template = offers[0].template
    target = template.target
    harness = template.meta.check.harness or target.file_or("_check.j2", "_harness/check.j2")
    fills = [fill_variables(offer.spec, offer.template, offer.options) for offer in offers]
    return target.sandbox.render(harness, {**target_variables(target), "fills": fills, **variables})


def fields(case: Case, number: int, offer: Offer) -> dict[str, Any]:
    """The record that a check program reads for this case."""
    place, symbols, later = case.placement, offer.spec.symbols, offer.spec.selection_parameters
    return {
        "number": number,
        "fill": case.fill,
        "buffer_bytes": place.buffer_bytes,
        "offset": place.offset,
        "lowest": place.bounds[0],
        "end": place.bounds[1],
        "blank": blank_for(case.pattern),
        "value_in_target": offer.spec.source == "pointer",
        "refused": case.refused,
        "sizes": [*(case.sizes.get(name, 0) for name in symbols), *(case.sizes[name] for _, name in later)],
        "value": list(case.pattern),
        "operands": case.operands,
        "table": [
            each for sizes, own in case.arrays or () for each in (own.offset, *map(sizes.get, symbols))
        ],
    }


def self_test(offers: Sequence[Offer], source: str) -> str:
    """`source` with a `main` that fills a few buffers, reads them back and compares."""
    target = offers[0].template.target
    if target.settings.frames.source:
        raise FillError(
            f"--self-test adds C++, and {target.name} has a frame of its own. Use `fillgen check`."
        )
    if len({offer.template.meta.check.harness for offer in offers}) > 1:
        raise FillError("--self-test cannot mix device functions with other fills. Render them apart.")
    if any(offer.spec.selection.needs or offer.spec.many for offer in offers):
        raise FillError(
            "--self-test does not cover selections or many arrays. Use `fillgen check`, which does."
        )
    samples: list[dict[str, Any]] = []
    for index, offer in enumerate(offers):
        cases = [case for case in cases_for([offer], (2**17,), large=False) if not case.refused]
        cases = [case for case in cases if case.placement.buffer_bytes < 2**21] or cases
        for case in (cases[len(cases) // 2], cases[len(cases) * 9 // 10], cases[-1]):
            place = case.placement
            samples.append(
                {
                    "name": offer.spec.name,
                    "fields": fields(replace(case, fill=index), len(samples), offer),
                    "element_bytes": place.element_bytes,
                    "shape": place.shape,
                    "strides": [stride * place.element_bytes for stride in place.strides],
                }
            )
    command = next((build.compile for build in builds_of(target).values() if build.runs_on == "hardware"), ())
    line = (
        shlex.join(command)
        .replace("'{source}'", f"FILE{target.settings.suffix}")
        .replace("'{output}'", "self_test")
    )
    return program(offers, source=source, samples=samples, build_line=line, max_rank=MAX_RANK)
