"""The options that a template declares, and users' values for them."""

from dataclasses import dataclass

from fillgen.codegen.catalog.settings import OptionSettings
from fillgen.errors import FillError, quoted, unknown

OptionValue = bool | int | str


@dataclass(frozen=True)
class Option(OptionSettings):
    name: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.default, OptionValue):
            raise FillError(f"the option '{self.name}' needs a default: an integer, a string, true or false.")
        if isinstance(self.default, str) and not self.choices:
            # Free text would go into source code unchecked.
            raise FillError(f"the option '{self.name}' is a string, so it needs choices.")
        self.parse(self.default)

    def parse(self, given: object) -> OptionValue:
        """The value for `given`, which may be its text."""
        text = option_text(given).strip().lower()
        choices: tuple[OptionValue, ...] = (True, False) if isinstance(self.default, bool) else self.choices
        if choices:
            by_text = {option_text(choice).lower(): choice for choice in choices}
            if text not in by_text:
                raise FillError(unknown(self.name, text, by_text))
            return by_text[text]
        try:
            if self.min <= (number := int(text, 0)) <= self.max:
                return number
        except ValueError:
            pass
        width = "" if self.min != Option.min and self.max != Option.max else ", in 64 signed bits"
        raise FillError(f"the option {self.name} is {quoted(given)}, but must be {self.domain}{width}.")

    @property
    def domain(self) -> str:
        if isinstance(self.default, bool):
            return "true or false"
        if self.choices:
            return "one of " + ", ".join(map(option_text, self.choices))
        least = f" from {self.min}" if self.min != Option.min else ""
        return "an integer" + least + (f" up to {self.max}" if self.max != Option.max else "")


def option_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return quoted(value) if isinstance(value, int | list | dict) else str(value)
