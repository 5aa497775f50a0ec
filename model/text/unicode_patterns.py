r"""Patterns that start with `(?u)`, whose `\w`, `\d`, `\s` and `\b` know every script.

RE2's own know only ASCII. So each character of the text becomes a cell: an ASCII sign for its kind,
a NUL, the character, and the sign again. "ü1" is `_ NUL ü _` and `0 NUL 1 0`. The pattern is
rewritten to match cells. `\w` then looks only at the sign, and RE2's `\b` sees the signs of both
neighbours.
"""

import re
import unicodedata
from functools import lru_cache

UNICODE = "(?u)"

_DIGIT, _LETTER, _SPACE, _NEWLINE, _OTHER = _SIGNS = "0", "_", " ", "\n", "!"
_SIGNS_OF = {r"\d": {_DIGIT}, r"\w": {_DIGIT, _LETTER}, r"\s": {_SPACE, _NEWLINE}}
_SIGNS_OF |= {name.upper(): set(_SIGNS) - signs for name, signs in _SIGNS_OF.items()}
_NOTHING = r"\p{Cs}"  # No text holds a surrogate.
_ESCAPE = re.compile(r"\\.", re.DOTALL)
_TOKEN = re.compile(
    r"""\\Q(?P<quoted>.*?)(?:\\E|\Z)
      | (?P<set>\[\^?+\]?+(?:\[:\^?[a-z]+:\]|\\.|[^\]])*+\])
      | (?P<syntax>\(\?[imsU-]*[:)]|\(\?P?<[^>]+>|\{\d+(?:,\d*)?\}|[()|*+?^$]|\\[bBAz])
      | \\[pPx]\{[^}]*\}|\\[pP].|\\x..|\\[0-7]{1,3}|\\?.""",
    re.VERBOSE | re.DOTALL,
)


def as_cells(text: str) -> bytes:
    return b"".join(map(_cell, text))


@lru_cache(maxsize=8192)
def _cell(character: str) -> bytes:
    """A combining mark is a part of its word, as the vowel signs of Hindi are."""
    if character.isspace():
        sign = _NEWLINE if character == "\n" else _SPACE
    elif character.isalnum() or character == "_" or unicodedata.category(character)[0] == "M":
        sign = _DIGIT if character.isdecimal() else _LETTER
    else:
        sign = _OTHER
    return f"{sign}\0{max(character, chr(1))}{sign}".encode()


def for_cells(pattern: str) -> str:
    """`pattern` is valid RE2, without its `(?u)`."""
    return _TOKEN.sub(_rewritten, pattern)


def _rewritten(token: re.Match[str]) -> str:
    text = token[0]
    if token["syntax"]:
        return text
    if token["quoted"] is not None:
        return "".join(_one(rf"\x{{{ord(each):x}}}") for each in token["quoted"])
    if text in _SIGNS_OF:
        return _one("(?s:.)", _SIGNS_OF[text])
    named = [each for each in _ESCAPE.findall(text) if each in _SIGNS_OF]
    if not (token["set"] and named):
        return _one(text)
    signs = set[str]().union(*(_SIGNS_OF[each] for each in named))
    rest = _ESCAPE.sub(lambda each: _NOTHING if each[0] in _SIGNS_OF else each[0], text)
    if text.startswith("[^"):
        return _one(rest, set(_SIGNS) - signs)
    return f"(?:{_one('(?s:.)', signs)}|{_one(rest)})"


def _one(character: str, signs: set[str] | None = None) -> str:
    """A cell with this character, and with one of these signs."""
    sign = r"\C" if signs is None else f"[{''.join(sorted(signs)) or _NOTHING}]"
    return rf"(?:{sign}\x00{character}\C)"
