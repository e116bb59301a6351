"""The one exception that users see, and the wording that its messages share."""

import difflib
import reprlib
from collections.abc import Iterable
from decimal import Decimal


class _ShortRepr(reprlib.Repr):
    def repr_int(self, x: int, level: int) -> str:
        """Python refuses to print a very long integer, even within a list."""
        return f"an integer of {x.bit_length()} bits" if x.bit_length() > 256 else repr(x)


_SHORT = _ShortRepr()
_SHORT.maxstring = _SHORT.maxother = 80


class FillError(ValueError):
    """Bad input. The message names the cause and the fix."""


class RefusalError(FillError):
    """A template that was named cannot serve the spec."""


def quoted(thing: object) -> str:
    """A user's input, cut to a length that fits a message."""
    return _SHORT.repr(thing) if not isinstance(thing, Decimal) else str(thing)[:80]


def near_miss(name: str, known: Iterable[str]) -> str:
    """The sentence that suggests the closest known name, or nothing."""
    close = difflib.get_close_matches(name[:200].lower(), list(known), n=1)
    return f" Did you mean '{close[0]}'?" if close else ""


def unknown(kind: str, name: str, known: Iterable[str], hints: Iterable[str] | None = None) -> str:
    """The message for a name that is none of the known ones. It may suggest only the `hints`, if given."""
    choices = list(known)
    listing = f"Choose from: {', '.join(choices)}." if choices else "There are none to choose from."
    return f"unknown {kind} {quoted(name)}.{near_miss(name, choices if hints is None else hints)} {listing}"
