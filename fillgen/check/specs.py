"""The specs that `check` renders with each template."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

from fillgen.codegen.catalog import Template
from fillgen.codegen.choice import Offer, ask
from fillgen.spec.elements import ELEMENTS, Element, find_element
from fillgen.spec.fill import POINTER, Fill
from fillgen.spec.regions import halo

_Form = tuple[Any, Any]  # shape and strides

_DENSE: _Form = ("n", None)
_PITCHED: _Form = ("rows,cols", "ld,1")
_DENSE_3D: _Form = ("a,b,c", None)
_ANY_3D: _Form = ("a,b,c", "sa,sb,sc")

# Forms that render time settles wholly or in part. Each is tried with two element types.
_OTHER_FORMS: list[_Form] = [
    ((), None),
    ((0,), None),
    ((3, 0), (8, 1)),
    ("n,0", None),
    ((7,), None),
    ((5, 1, 61), None),
    ("a,b,c", None),
    ("rows,cols", "1,rows"),
    ("n", "-1"),
    ("n", "step"),
    ("n", "2"),
    ("n", "0"),
    ("n,3", "4,1"),
    ("n,5", "2,1"),
    ("n,n", "ld,-1"),
    ("n,131", "-137,1"),
    ((4, 1), (2, 1)),
    ((5, 3), (1, 8)),
    ((9, 126), (128, 1)),
    ((6, 5), (3, 2)),
    ((40, 40), (1, 1)),
    ((3, 2, 37), (50, 40, 1)),
    ((1100,), (3,)),
    ((3, 4, 70), (-400, 80, -1)),
    ((300,), None),
    ((5000,), None),
    ((70, 66), (80, 1)),
    ((2500, 2), (3, 1)),
    ((20, 30, 9), (-400, 12, 1)),
    ("n,4,3", "64,-9,2"),
    ("a,b,c", "sa,sb,1"),
    ("a,b,c,d,e,f,g,h", "sa,sb,sc,sd,se,sf,sg,sh"),
]

_REGIONS: list[tuple[_Form, Any]] = [
    (_ANY_3D, halo(3, 2)),
    (_PITCHED, ["1::2, ::-3", "-1, 2:", "..., 5:-300:-1", "3:1"]),
    (((8,), None), ["6:12"]),
    (((5, 6, 7), (60, -9, 1)), [*halo(3, 1), "::2, ::-3, 5:1:-2"]),
    (((70, 70), None), [":60", "1::2, -3:"]),
    (((8,), None), ["9:12"]),
    (_PITCHED, [f"{index % 3}, {index}" for index in range(70)]),  # more than one launch holds
    (("a,b,c", None), halo(3, 1)),
    (_DENSE, [":3", "-200:"]),
    (_DENSE, []),
    (_ANY_3D, halo(3, "wa,wb,wc")),
    (_PITCHED, ["k:, :-m", "-k:m:2, cols::-1"]),
]

# Each selection with the view and the type that it is tried on. The first of each kind also serves `--large`.
_SELECTIONS: list[tuple[str, _Form, str]] = [
    ("mask[0,c,1]", _DENSE_3D, "uint8"),
    *(("mask", _DENSE, dtype) for dtype in ("uint8", "float16", "float32", "int64", "uint8x3")),
    ("mask[mr,mc]", _PITCHED, "float16"),
    ("mask[mr,1]", _PITCHED, "float32"),
    ("mask[ma,mb,mc]", _ANY_3D, "complex64"),
    ("mask", ((), None), "float32"),
    ("at(ids,axis=1)", _DENSE_3D, "uint8"),
    ("at(ids)", _PITCHED, "float32"),
    ("at(int32(ids[step]),axis=2)", _ANY_3D, "float16"),
    ("at(uint64(ids),axis=1)", _ANY_3D, "complex128"),
    ("at(uint8(ids))", _DENSE, "bytes21"),
    ("at([2,-1,0,2,70],axis=1)", _ANY_3D, "float32"),
    (f"at({list(range(-1100, 1100, 2))})", _PITCHED, "float32"),  # more than one piece of a launch holds
    ("between(None,stops[1,0])", _DENSE_3D, "uint8"),
    ("between", _PITCHED, "float16"),
    ("between(int32(starts[first]),stop,axis=1)", _ANY_3D, "float32"),
    ("between(int8(starts[p,q]),uint16(stops[...]))", _ANY_3D, "float32x3"),
    ("between(start,stop)", _DENSE, "uint8x3"),
    ("between(1,-1,axis=0)", ((5, 40), None), "float32"),
    ("triu(k)", _DENSE_3D, "uint8"),
    ("triu(1)", _PITCHED, "float16"),
    ("triu(k)", _ANY_3D, "uint8x3"),
    ("tril(k)", _ANY_3D, "float32"),
]
_MANY: list[dict[str, Any]] = [
    {"dtype": "float32"},
    {"dtype": "uint8x3", "shape": "a,b,c", "strides": "sa,sb,sc"},
    {"dtype": "float16", "shape": "rows,cols", "strides": "ld,1", "regions": halo(2, "w"), "value": POINTER},
    {"dtype": "float32", "shape": "rows,cols", "strides": "ld,1", "where": "at(ids)", "value": 0},
    {"dtype": "float16", "where": "mask"},
    {"dtype": "uint8", "shape": "a,b,c", "where": "triu(k)"},
]
_ODD_ELEMENTS = ("uint8x3", "bytes5", "float32x3", "bytes21", "bytes100", "bytes4096")

# One type for each size and alignment: to a template that moves bits, the others are the same.
REPRESENTATIVES = ("uint8", "float16", "float32", "int64", "complex64", "complex128")


def offers_to_check(template: Template, base_options: Mapping[str, object]) -> list[Offer]:
    """Every spec of the sweep that the template accepts, under each set of options that it asks for."""
    requests: list[tuple[list[dict[str, Any]], Mapping[str, Any]]] = [
        (fields, {}) for fields in (*_full_sweep(), *_feature_sweep())
    ]
    for turn, options in enumerate(template.meta.check.options):
        requests += [(fields, options) for fields in (*_option_sweep(turn), *_feature_option_sweep(turn))]
    if template.meta.check.every_choice:
        requests += [(fields, options) for options in _every_choice(template) for fields in _type_sweep()]
    offers: list[Offer] = []
    for alternatives, options in requests:
        specs = (Fill(**fields, name=f"fill_{len(offers)}") for fields in alternatives)
        answers = (ask(template, spec, {**base_options, **options}) for spec in specs)
        offers += itertools.islice((answer for answer in answers if not answer.refusal), 1)
    return offers


def _full_sweep() -> Iterator[list[dict[str, Any]]]:
    for element in ELEMENTS.values():
        for value in [{}, {"value": POINTER}, *_constants(element)]:
            yield _alternatives(element.name, _DENSE, value)[:1]
    for turn, dtype in enumerate(REPRESENTATIVES):
        yield _alternatives(dtype, _PITCHED, {})
        yield _alternatives(dtype, _ANY_3D, {"value": POINTER} if turn % 2 else {})
    types = itertools.cycle(REPRESENTATIVES[:5])
    for form in _OTHER_FORMS:
        yield _alternatives(next(types), form, {})
        yield _alternatives(dtype := next(types), form, _constants(ELEMENTS[dtype])[-1])
    yield _alternatives("complex128", ("n", "2"), {"value": 0})
    for dtype, (form, regions) in zip(itertools.cycle(REPRESENTATIVES), _REGIONS):
        yield _alternatives(dtype, form, {"regions": regions})[:1]


def _feature_sweep() -> Iterator[list[dict[str, Any]]]:
    """What only some templates serve. The others are never asked."""
    for dtype in ("float8_e4m3fnuz", "float8_e8m0fnu", "float4_e2m1fn_x2"):
        yield _alternatives(dtype, _DENSE, {"value": 0.5})[:1]
    for turn, dtype in enumerate(_ODD_ELEMENTS):
        yield _alternatives(dtype, _DENSE, {})
        yield _alternatives(
            dtype, _ANY_3D if turn % 2 else _PITCHED, {"value": POINTER} if turn in (1, 2) else {}
        )
    yield _alternatives("uint8x3", _PITCHED, {"value": (10, 20, 30), "regions": halo(2, 2)})[:1]
    yield _alternatives("uint8x3", ((3, 4, 70), (-400, 80, -1)), {"value": (10, 20, 30)})
    yield _alternatives("bytes21", ((6, 5), (3, 2)), {"value": POINTER})
    yield _alternatives("float32x3", ((9, 9), None), {"regions": halo(2, 2)})[:1]
    yield _alternatives("uint8x2", _DENSE, {"value": POINTER})
    yield _alternatives("complex32", _PITCHED, {"value": 1 + 2j})
    yield _alternatives("float32x4", _DENSE, {"value": (1, 2, 3, 4)})
    for turn, (where, form, dtype) in enumerate(_SELECTIONS):
        yield _alternatives(dtype, form, {"where": where} | ({"value": POINTER} if turn % 9 == 7 else {}))[:1]
    yield from ([{"many": True, **fields}] for fields in _MANY)


def _feature_option_sweep(turn: int) -> Iterator[list[dict[str, Any]]]:
    yield _alternatives("bytes21", _DENSE, {})
    yield _alternatives("uint8x3", _ANY_3D, {})
    for where, form, dtype in _SELECTIONS[2 + turn % 2 :: 4]:
        yield _alternatives(dtype, form, {"where": where})[:1]
    yield [{"many": True, **_MANY[turn % 2]}]


def _option_sweep(turn: int) -> Iterator[list[dict[str, Any]]]:
    for index, dtype in enumerate(REPRESENTATIVES):
        yield _alternatives(dtype, _DENSE, {})
        yield _alternatives(dtype, _ANY_3D if (index + turn) % 2 else _PITCHED, {})
    yield _alternatives(REPRESENTATIVES[turn % 6], _PITCHED, {"regions": [*halo(2, 1), ":, 3:-3"]})[:1]


def _every_choice(template: Template) -> Iterator[dict[str, Any]]:
    choices = {name: option.choices for name, option in template.options.items() if option.choices}
    return (dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values()))


def _type_sweep() -> Iterator[list[dict[str, Any]]]:
    return (_alternatives(dtype, _DENSE, {}) for dtype in ELEMENTS)


def _alternatives(dtype: str, form: _Form, value: dict[str, Any]) -> list[dict[str, Any]]:
    """A template that refuses the value still has the form tried, with one that memset can write."""
    view = {"dtype": dtype, "shape": form[0], "strides": form[1]}
    return [
        view | value,
        view | {"bits": 1 if dtype == "bool" else 256 ** find_element(dtype).size // 255 * 0x3C},
    ]


def _constants(element: Element) -> list[dict[str, Any]]:
    """The values that fills get wrong. In the last, all bytes differ."""
    if element.kind == "bool":
        return [{"value": False}, {"value": True}]
    special: list[Any] = {
        "int": [-1, -(256**element.size) // 2],
        "uint": [256**element.size - 1],
        "float": [-0.0, "nan", -448 if element.name == "float8_e4m3fn" else "-inf"],
        "complex": [1 + 2j],
    }[element.kind]
    distinct = int.from_bytes(bytes(range(0x11, 0x11 + element.size)))
    return [*({"value": value} for value in (0, *special)), {"bits": distinct}]
