"""Email addresses and URLs."""

import re
from collections.abc import Iterator

from hotroute.model.slots.values.mentions import Mention, Strength
from hotroute.model.text.edits import Span
from hotroute.model.text.small_words import word_set

_HOST = r"(?:[^\W_][\w-]{0,62}\.){1,8}[^\W\d_]{2,24}"
_EMAIL = re.compile(rf"(?<![\w.+%'-])(\w[\w.+%'-]{{0,63}})@({_HOST})(?![\w@-])")
_URL = re.compile(
    rf"(?<![\w@./-])(?:(?P<scheme>https?|ftp)://(?P<server>[\w.-]{{1,253}}(?<!\.))|(?P<host>{_HOST}))"
    r"(?P<port>:\d{1,5})?(?![\w@-]|\.\w)(?P<rest>[/?#][^\s<>\"]*)?",
    re.IGNORECASE,
)
_COMMON_ENDINGS = word_set(
    "com org net edu gov io dev app info biz ai co uk de fr es nl eu ca au jp cn ru br ch nz"
)
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def emails(text: str, window: Span) -> Iterator[Mention]:
    """The domain is put in lower case. The part before the @ is its owner's to interpret."""
    for match in _EMAIL.finditer(text, *window):
        is_valid = ".." not in match[1] and not match[1].endswith(".")
        yield Mention(match.span(), f"{match[1]}@{match[2].lower()}" if is_valid else None)


def urls(text: str, window: Span) -> Iterator[Mention]:
    """The scheme and the host are put in lower case. With no scheme, it is https."""
    for match in _URL.finditer(text, *window):
        whole, scheme = match["rest"] or "", (match["scheme"] or "https").lower()
        rest, host = _without_punctuation(whole), (match["server"] or match["host"]).lower()
        port = match["port"] if match["port"] not in (None, _DEFAULT_PORTS.get(scheme)) else ""
        is_plain = match["scheme"] or host.startswith("www.")
        is_common = host.rpartition(".")[2] in _COMMON_ENDINGS
        span = match.start(), match.end() - len(whole) + len(rest)
        strength = Strength.SURE if is_plain or is_common else Strength.ASKED
        yield Mention(span, f"{scheme}://{host}{port}{rest}", strength)


def _without_punctuation(rest: str) -> str:
    """A bracket at the end belongs to the URL only if the URL opened it."""
    rest = rest.rstrip(".,;:!?'\u2019\u201d]")
    return rest.rstrip(").,") if rest.count(")") > rest.count("(") else rest
