"""Users' patterns. RE2 runs them, so a search is linear in the length of the text."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from hotroute.model.text.edits import Span
from hotroute.model.text.unicode_patterns import UNICODE, as_cells, for_cells
from hotroute.model.text.words import cuts_a_word

MOST_MATCHES = 64
"""Of one pattern or list, at each end of a text."""

_STEPS = 16_000_000  # The most work for a domain's patterns, as bytes times instructions.
_LONGEST_REST = 64
_MEMORY = 1 << 20
_MOST_INSTRUCTIONS, _MOST_TOGETHER = 15_000, 40_000
_TOO_LARGE = "is too large once its repeats are written out. Lower the counts in {...}"
_HINTS = {
    r"invalid perl operator: \(\?<?[=!]": " RE2 has no look-around.",
    r"invalid perl operator: \(\?\w*u": " (?u) must come first, and stand alone.",
    r"invalid escape sequence: \\[1-9k]": " RE2 has no back-references.",
    r"invalid escape sequence: \\Z": r" RE2 writes \Z as \z.",
    r"invalid escape sequence: \\[uU]": r" RE2 writes \u4e00 as \x{4e00}.",
    r"invalid repetition size": " A count is at most 1,000, also where repeats are nested.",
}


def compile_pattern(pattern: str) -> Any:
    """Raises a ValueError that names the cause. The result searches UTF-8 bytes, or cells."""
    plain = pattern.removeprefix(UNICODE)
    compiled = _compiled(plain)
    return compiled if plain == pattern else _compiled(for_cells(plain))


def _compiled(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors, options.never_capture, options.max_mem = False, True, _MEMORY
    try:
        compiled = re2.compile(pattern.encode(), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        if "too large" in cause:
            raise ValueError(_TOO_LARGE) from None
        hint = next((hint for start, hint in _HINTS.items() if re.match(start, cause)), "")
        raise ValueError(f"is not valid RE2: {cause[:100]!r}.{hint} Correct it") from None
    if compiled.programsize > _MOST_INSTRUCTIONS:
        raise ValueError(_TOO_LARGE)
    return compiled


def check_together(patterns: Iterable[str]) -> None:
    if sum(compile_pattern(pattern).programsize for pattern in patterns) > _MOST_TOGETHER:
        raise ValueError(
            "has patterns that are too large together, once their repeats are written out. "
            "Lower the counts in {...}, or list words as values"
        )


class Pattern:
    def __init__(self, pattern: str) -> None:
        self._compiled = compile_pattern(pattern)
        self._has_cells = pattern.startswith(UNICODE)
        self.instructions: int = self._compiled.programsize

    def matches(self, text: str) -> bool:
        return self._compiled.fullmatch(self._encoded(text)) is not None

    def find(self, text: str, window: Span, instructions: int = 0) -> Iterator[Span]:
        """Matches that start and end between words. `QP-482134` holds no `[A-Z]{2}-[0-9]{5}`.

        Each match starts a new search, so huge patterns get fewer in a long text. `instructions`
        is the size of all the domain's patterns.
        """
        part, cursor = text[slice(*window)], 0
        cost = max(instructions, self.instructions) * (len(part.encode()) + 1)
        for first, last in islice(self._spans(part, 1 + _STEPS // cost), MOST_MATCHES):
            start, found = window[0] + first, part[first:last]
            start, end = start + len(found) - len(found.lstrip()), start + len(found.rstrip())
            if start >= end or start < cursor or cuts_a_word(text, start):
                continue
            whole = end
            while whole < end + _LONGEST_REST and cuts_a_word(text, whole):
                whole += 1
            # Of `\d{3}|\d{5}`, the first choice matches a part of what the second matches whole.
            if whole == end or (not cuts_a_word(text, whole) and self.matches(text[start:whole])):
                cursor = whole
                yield start, whole

    def _spans(self, text: str, searches: int) -> Iterator[Span]:
        """The matches that are not empty. After an empty one, it goes on from the next word."""
        encoded, at, done = self._encoded(text), 0, 0
        for _ in range(searches):
            if not (match := self._compiled.search(encoded, at)):
                return
            start, end = (self._length(encoded[:edge]) for edge in match.span())
            if start < end:
                yield start, end
            else:
                ahead = range(end + 1, len(text))
                starts = (i for i in ahead if not (text[i].isspace() or cuts_a_word(text, i)))
                end = next(starts, len(text))
            if end == len(text):
                return
            at, done = at + len(self._encoded(text[done:end])), end

    def _encoded(self, text: str) -> bytes:
        return as_cells(text) if self._has_cells else text.encode()

    def _length(self, encoded: bytes) -> int:
        """In characters."""
        return encoded.count(0) if self._has_cells else len(encoded.decode(errors="ignore"))
