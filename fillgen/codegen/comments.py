"""Text as a comment, in a target's own style."""

from fillgen.errors import FillError, quoted


def commented(text: str, style: str) -> str:
    """`style` is one line of comment with `{}` in place of the text, such as `# {}` or `/* {} */`."""
    before, place, after = style.partition("{}")
    if not (place and before.strip()):
        raise FillError(f"frames.comment is {quoted(style)}, but must be like '# {{}}' or '/* {{}} */'.")
    if after.strip():
        for mark in (after.strip(), before.strip()):
            text = _without(mark, text)
    return "\n".join((before + line + after).rstrip() for line in text.splitlines())


def _without(mark: str, text: str) -> str:
    """A path in a command may hold a comment's mark. Two quotes break it up, and a shell ignores them."""
    text = text.replace(mark, f"{mark[0]}''{mark[1:]}")
    if mark in text:
        raise FillError(
            f"{quoted(text)} cannot stand in a comment, because it has '{mark}'. Rename that file."
        )
    return text
