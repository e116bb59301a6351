"""Which names may become a function or an argument in generated C++."""

import functools
import re
import tomllib
from pathlib import Path

from fillgen.errors import FillError, quoted

MAX_LENGTH = 200

_KEYWORDS = re.compile(
    r"""alignas|alignof|and|and_eq|asm|auto|bitand|bitor|bool|break|case|catch|char|class|co_await|co_return
    |co_yield|compl|concept|const|const_cast|consteval|constexpr|constinit|continue|decltype|default|delete|do
    |double|dynamic_cast|else|enum|explicit|export|extern|false|float|for|friend|goto|if|inline|int|long
    |mutable|namespace|new|noexcept|not|not_eq|nullptr|operator|or|or_eq|private|protected|public|register
    |reinterpret_cast|requires|restrict|return|short|signed|sizeof|static|static_assert|static_cast|struct
    |switch|template|this|thread_local|throw|true|try|typedef|typeid|typename|typeof|union|unsigned|using
    |virtual|void|volatile|while|xor|xor_eq""",
    re.VERBOSE,
)

# Macros and types that compilers predefine or that standard headers bring in.
_STANDARD = re.compile(
    r"""_.*|.*__.*|std|linux|unix|errno|stdin|stdout|stderr|math_errhandling
    |(u?int(_fast|_least)?(\d+|ptr|max)|s?size|ptrdiff|w?char\d*|wint|nullptr|max_align|float|double)_t
    |NULL|EOF|BUFSIZ|NAN|INFINITY|HUGE_VAL\w*|MAXFLOAT|CHAR_BIT|(BIG|LITTLE|PDP)_ENDIAN|BYTE_ORDER
    |M_(E|PI|LN|LOG|SQRT|[12]_)\w*|PIPE_BUF|(FD|FP|FLT|DBL|LDBL|EXIT|SEEK|CLOCK)_[A-Z0-9_]+
    |(U?INT(_FAST|_LEAST)?(\d*|PTR|MAX)|[USW]?CHAR|U?SHRT|U?L?LONG|S?SIZE|PTRDIFF|WINT|SIG_ATOMIC|RAND|PATH
     |NAME|LINE|IOV|TMP|FILENAME|FOPEN|NGROUPS)
     _(MIN|MAX|WIDTH|C)""",
    re.VERBOSE,
)

# Not exported by the C library, but no name for a function either.
_NO_FUNCTION = re.compile(
    r"""main|assert|offsetof|alloca|atexit|FILE|u(int|long|short)|u_[a-z]+|\w+_t|fd_(set|mask)|va_list
    |signbit|fpclassify|is(finite|normal|less\w*|greater\w*|unordered)""",
    re.VERBOSE,
)


def check_argument_name(name: object, role: str) -> str:
    """`name` if it can be an argument's name; `role` says in the error what it was to name."""
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        problem = "it is not an identifier. Use ASCII letters, digits and underscores, a letter first"
    elif len(name) > MAX_LENGTH:
        problem = f"it is longer than {MAX_LENGTH} characters"
    elif _KEYWORDS.fullmatch(name):
        problem = "it is a keyword of C or C++. Choose another name"
    elif _STANDARD.fullmatch(name):
        problem = "C++ or its standard headers reserve it. Choose another name"
    elif name in ("data", "value", "memcpy", "memset") or name.lower().startswith("fillgen_"):
        problem = "the generated code uses it. Choose another name"
    else:
        return name
    raise FillError(f"{quoted(name)} cannot name {role}: {problem}.")


def check_function_name(name: object) -> str:
    """As for an argument, and more: a function named `free` would replace the C library's at link time."""
    checked = check_argument_name(name, "the function")
    if _NO_FUNCTION.fullmatch(checked) or _in_c_library(checked):
        raise FillError(f"'{name}' cannot name the function: C or its library uses it. Try 'fill_{name}'.")
    return checked


def _in_c_library(name: str) -> bool:
    """From a list, so that a name gets the same answer on every machine and in every interpreter."""
    prefixes, names, mathematics = _c_library()
    return (
        ("_" in name and name.partition("_")[0] in prefixes)
        or not names.isdisjoint([name, re.sub(r"(64)?(_r|_l|_unlocked)?$", "", name, count=1)])
        or not mathematics.isdisjoint([name, re.sub(r"(f|l|f\d+x?)$", "", name)])
    )


@functools.cache
def _c_library() -> list[set[str]]:
    table = tomllib.loads(Path(__file__).with_name("c_library.toml").read_text(encoding="ascii"))
    return [set(table[key].split()) for key in ("prefixes", "names", "mathematics")]
