"""What counts as an integer in a spec, as an object and as text."""

import numbers
import re

from fillgen.errors import FillError, quoted


def is_integer(thing: object) -> bool:
    """Python counts booleans among the integers, and NumPy its time spans. Neither is a size or an index."""
    if type(thing) is int:
        return True
    return isinstance(thing, numbers.Integral) and not isinstance(thing, bool) and not is_time(thing)


def is_time(thing: object) -> bool:
    return getattr(getattr(thing, "dtype", None), "kind", None) in ("m", "M")


def refuse_digit_groups(text: str) -> None:
    """In a list of integers, `1,000,000` would be three of them."""
    if re.search(r"\d,0\d\d(?!\w)", text):
        raise FillError(f"{quoted(text)} has commas within a number. Write it like 1000000 or 1_000_000.")
