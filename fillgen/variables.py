"""What a template is told about a fill. Plain data only: the sandbox lets templates call its methods."""

from collections.abc import Mapping
from typing import Any

from fillgen.catalog import Target, Template
from fillgen.catalog.options import OptionValue
from fillgen.layout import merge
from fillgen.spec import Fill, constant_of


def target_variables(target: Target) -> dict[str, Any]:
    return {"target": target.name, "dialect": target.settings.get("dialect", {})}


def fill_variables(spec: Fill, template: Template, options: Mapping[str, OptionValue]) -> dict[str, Any]:
    defaults = {name: option.default for name, option in template.options.items()}
    native = (template.target.settings.get("types") or {}).get(spec.dtype) or {}

    def local(name: str) -> str:
        """A name for a local variable that hides none of the arguments."""
        return local(f"{name}x") if name in spec.symbols else name

    return {
        **target_variables(template.target),
        "template": template.name,
        "kind": template.kind,
        "options": {**defaults, **options},
        "name": spec.name,
        "shape": spec.shape,
        "strides": spec.strides,
        "regions": spec.regions if isinstance(spec.regions, tuple | None) else spec.regions.value,
        "symbols": spec.symbols,
        "layout": merge(spec),
        "element": {
            "name": spec.dtype,
            "kind": spec.element.kind,
            "size": spec.element.size,
            "alignment": spec.element.alignment,
            "type": native.get("name", spec.element.c_type),
            "header": native.get("header"),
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
        "text": (text or f"bits 0x{pattern[::-1].hex()}") if pattern else None,
    }
