"""Telling `from_date` from `to_date` without an expert, by the slot's name and the word before."""

import re
from typing import Literal

from hotroute.model.schema.domain import words_of

Role = Literal["start", "end"]

_IN_NAMES: dict[Role, re.Pattern[str]] = {
    "start": re.compile(r"\b(from|start\w*|begin\w*|since|origin|source|check ?in|pick ?up|min)\b"),
    "end": re.compile(r"\b(to|end|until|destination|target|return|check ?out|drop ?off|max)\b"),
}
_SMALL = r"(?:\s+(?:on|the|at|of|my|about|around))*\s*$"
_BEFORE: dict[Role, re.Pattern[str]] = {
    "start": re.compile(rf"\b(?:from|since|between|after|start\w*|check\w*[ -]?in){_SMALL}"),
    "end": re.compile(
        r"(?:\b(?:to|into|till?|until|through|before|return\w*|back|end\w*|check\w*[ -]?out"
        rf"|between .{{1,40}} and)|[-\u2013]){_SMALL}"
    ),
}


def role_of_name(name: str) -> Role | None:
    words = words_of(name).lower()
    return next((role for role, names in _IN_NAMES.items() if names.search(words)), None)


def role_in_text(text: str, start: int) -> Role | None:
    before = text[max(0, start - 60) : start].lower()
    return next((role for role, words in _BEFORE.items() if words.search(before)), None)
