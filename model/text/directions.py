"""English wordings that name both what is left and what is wanted, as "from A to B" does."""

import re
from collections.abc import Container
from typing import NamedTuple

_LONGEST = 300
_HINT = re.compile(r" (?:to|into|instead|rather|not|and|but|so) |[,.;] ")
_PHRASE = r"(?:[\w'$£€-]+ ){0,3}?[\w'$£€-]+"
_FROM_TO = re.compile(rf"\bfrom (?!\d)(?P<left>{_PHRASE}) (?P<to>(?:over |back )?(?:in)?to) (?=\w)")
_TO_FROM = re.compile(rf"\b(?:in)?to (?P<wanted>{_PHRASE}) from (?P<left>{_PHRASE})\W*$")
_INSTEAD = re.compile(rf",? (?:instead of|rather than|(?<=, )not|and not) (?P<left>{_PHRASE})\W*$")
_STATE_THEN_WISH = re.compile(
    r"(?P<state>(?:(?:currently|right now|at the moment|today),? )?(?:i|we|my|our|it)\b.{4,}?)"
    r"(?:[,.;] (?:and |but |so )?| (?:and|but|so) )(?:now )?"
    r"(?P<wish>(?:(?:i|we)(?:'d)? )?(?:now )?(?:would|want|wanna|like|prefer|rather|need|wish|can"
    r"|could|how|please|switch|change|move|make|put|let's)\b.{4,})"
)
# "My card broke and I want to report it" names one thing, and not two.
_SAME_THING = re.compile(
    r"(?<!make )(?<!change )(?<!switch )(?<!move )\b(?:it|this|that|them)\b"
    r"|\b(?:why|help|know|tell|check|explain|long|when|where|what)\b"
)
_BARE = re.compile(r"(\w+) (?:in)?to (?:my |the )?(\w+)")


class Direction(NamedTuple):
    """Two shorter requests: for what the message wants, and for the opposite."""

    wanted: str
    opposite: str


def has_two_ends(sent: str) -> bool:
    """A quick test, which is false for most requests, and true wherever there is a direction."""
    return len(sent) <= _LONGEST and bool(_HINT.search(sent.lower()))


def direction(sent: str) -> Direction | None:
    text = sent.lower().replace("\u2019", "'")
    if found := _FROM_TO.search(text):
        head = text[: found.start()]
        return Direction(head + text[found.start("to") :], f"{head}to {found['left']}")
    if found := _TO_FROM.search(text):
        return Direction(text[: found.end("wanted")], text[: found.start("wanted")] + found["left"])
    if found := _INSTEAD.search(text):
        return Direction(text[: found.start()], found["left"])
    found = _STATE_THEN_WISH.match(text)
    is_change = found and not _SAME_THING.search(found["wish"])
    return Direction(found["wish"], found["state"]) if found and is_change else None


def between(sent: str, names: Container[str]) -> Direction | None:
    """For "celsius to fahrenheit", where both words are among `names`."""
    for found in _BARE.finditer(text := sent.lower()):
        if found[1] in names and found[2] in names:
            head, tail = text[: found.start()], text[found.end() :]
            return Direction(text, f"{head}{found[2]} to {found[1]}{tail}")
    return None
