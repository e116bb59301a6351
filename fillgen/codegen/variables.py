"""What a template is told about a fill. Plain data only: the sandbox lets templates call its methods."""

from collections.abc import Mapping
from typing import Any

from fillgen.codegen.catalog import Target, Template
from fillgen.codegen.catalog.options import OptionValue
from fillgen.codegen.catalog.settings import NativeType
from fillgen.spec.fill import JOBS, Fill, constant_of


def target_variables(target: Target) -> dict[str, Any]:
    return {"target": target.name, "dialect": target.settings.dialect}


def fill_variables(spec: Fill, template: Template, options: Mapping[str, OptionValue]) -> dict[str, Any]:
    defaults = {name: option.default for name, option in template.options.items()}
    native = template.target.settings.types.get(spec.dtype, NativeType())

    def local(name: str) -> str:
        """A name for a local variable that hides none of the arguments."""
        return local(f"{name}x") if name in spec.argument_names else name

    return {
        **target_variables(template.target),
        "template": template.name,
        "kind": template.meta.kind,
        "options": {**defaults, **options},
        "name": spec.name,
        "shape": spec.shape,
        "strides": spec.strides,
        "regions": spec.selection.regions,
        "where": spec.selection.variables(spec.shape),
        "many": "jobs" if spec.many is JOBS else spec.many,
        "needs": spec.needs,
        "selection_parameters": spec.selection_parameters,
        "symbols": spec.symbols,
        "layout": spec.layout,
        "known_views": spec.known_views,
        "element": {
            "name": spec.dtype,
            "kind": spec.element.kind,
            "size": spec.element.size,
            "alignment": spec.element.alignment,
            "word_count": spec.element.word_count,
            "type": native.name or spec.element.c_type,
            "header": native.header,
        },
        "value": _value(spec),
        "local": local,
    }


def _value(spec: Fill) -> dict[str, Any]:
    pattern, step = spec.pattern or b"", spec.element.alignment
    number, text = constant_of(spec)
    return {
        "source": spec.source,
        "uniform": spec.element.size == 1 or len(set(pattern)) == 1,
        "bytes": tuple(pattern),
        "number": number,
        "words": tuple(f"0x{pattern[at : at + step][::-1].hex()}" for at in range(0, len(pattern), step)),
        "text": _short(text or f"bits 0x{pattern[::-1].hex()}") if pattern else None,
    }


def _short(text: str) -> str:
    return text if len(text) <= 64 else f"{text[:60]}..."
