"""One description of a fill goes in; tuned, bit-exact code for a target comes out."""

from fillgen.errors import FillError
from fillgen.live import fill
from fillgen.regions import halo
from fillgen.renderer import render
from fillgen.spec import POINTER, Fill

__all__ = ["POINTER", "Fill", "FillError", "fill", "halo", "render"]
