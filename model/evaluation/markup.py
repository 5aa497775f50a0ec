"""Builds HTML and SVG. Every value that is not `Markup` is escaped."""

import html
import re

# Control characters, and the marks that would reorder the text around them.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Markup(str):
    __slots__ = ()


def tag(name: str, /, *children: object, **attributes: object) -> Markup:
    """In an attribute's name, `_` stands for `-`, and one at the end is dropped."""
    spelt = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_escaped(value)}"'
        for key, value in attributes.items()
    )
    return Markup(f"<{name}{spelt}>{''.join(map(_escaped, children))}</{name}>")


def _escaped(value: object) -> str:
    if isinstance(value, Markup):
        return value
    text = f"{value:.1f}" if isinstance(value, float) else str(value)
    return html.escape(_UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text))
