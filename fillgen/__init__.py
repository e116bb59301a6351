"""One description of a fill goes in; tuned, bit-exact code for a target comes out."""

from fillgen.codegen.renderer import render
from fillgen.errors import FillError
from fillgen.runtime.call import fill
from fillgen.spec.fill import POINTER, Fill
from fillgen.spec.regions import halo
from fillgen.spec.where import at, between, tril, triu

__all__ = ["POINTER", "Fill", "FillError", "at", "between", "fill", "halo", "render", "tril", "triu"]
