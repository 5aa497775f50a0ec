"""A text as tokens, with number words as digits, so that one rule reads every way to write a value.

`Twenty-five to 7 P.M.` becomes ` 25 to 7 pm `, and `the twenty-first` becomes ` the 21 th `.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

import text_to_num

from hotroute.model.schema.locales import Locale
from hotroute.model.slots.values.quantities import Quantity, quantities
from hotroute.model.slots.values.terms import TermSequence, Token
from hotroute.model.text.edits import Span
from hotroute.model.text.small_words import NO_NOUN

_TOKEN = re.compile(
    r"""(?P<half>(?<![^\W\d_])[ap]\ ?\.\ ?m\b\.?) | (?P<clock>\bo\ ?['\u2019]?\ ?clock\b)
      | (?<=\d)(?P<ordinal>st|nd|rd|th)\b | \d+(?:[.,'\u2019\u00a0\u202f]\d+)*
      | [^\W\d_]+(?:['\u2019](?!s\b)[^\W\d_]+)? | \S""",
    re.VERBOSE | re.IGNORECASE,
)
_MOST_MATCHES = 100  # Of one rule.
_SCALES = {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}
_PLAIN_NUMBER = re.compile(r"\d{1,6}(\.\d{1,6})?")
_SIGNS = str.maketrans("\u2019\u2010\u2011\u2013\u2212", "'----")


def rule(pattern: str) -> re.Pattern[str]:
    """Matches whole tokens of a `Phrase`, at every place, so that matches may overlap."""
    return re.compile(rf" (?=(?P<all>{pattern}) )")


class Phrase:
    def __init__(self, text: str, window: Span, locale: Locale) -> None:
        tokens = [Token(_word(match), *match.span()) for match in _TOKEN.finditer(text, *window)]
        if locale.language == "en":  # Only English has rules that read these tokens.
            tokens = _with_digits(tokens)
        self.sent, self.locale, self._tokens = text, locale, tokens
        self.text = f" {' '.join(token.word for token in tokens)} "
        self._places = list(accumulate((len(token.word) + 1 for token in tokens), initial=1))
        self._window = window

    @cached_property
    def terms(self) -> TermSequence:
        """The same text as numbers, amounts and durations read it."""
        return TermSequence(self.sent, self._window, self.locale)

    @cached_property
    def quantities(self) -> list[Quantity]:
        return quantities(self.terms)

    def matches(self, pattern: re.Pattern[str]) -> Iterator["Match"]:
        for found in islice(pattern.finditer(self.text), _MOST_MATCHES):
            if span := self.sent_span(*found.span("all")):
                yield Match(self, found, span)

    def tokens_of(self, span: Span) -> str:
        """The tokens of a part of the sent text, with a space at each end."""
        first, last = (bisect_left(self._tokens, at, key=lambda token: token.start) for at in span)
        return self.text[self._places[first] - 1 : self._places[last]]

    def sent_span(self, start: int, end: int) -> Span | None:
        """None for a part of a token, such as the 21 of "twenty-first"."""
        first, last = bisect_left(self._places, start), bisect_right(self._places, end) - 1
        if self._places[first] != start or self._places[last + 1] != end + 1:
            return None
        return self._tokens[first].start, self._tokens[last].end


class Match(NamedTuple):
    phrase: Phrase
    found: re.Match[str]
    span: Span
    """In the text as it was sent."""

    def get(self, group: str) -> str:
        """A group's tokens, or "" if it matched nothing or the rule has no such group."""
        return (self.found[group] or "").strip() if group in self.found.re.groupindex else ""

    def span_of(self, group: str) -> Span:
        return self.phrase.sent_span(*self.found.span(group)) or self.span

    @property
    def typed(self) -> str:
        return self.phrase.sent[self.span[0] : self.span[1]]

    def follows(self, words: str) -> bool:
        """Whether the tokens just before it match this expression."""
        start = self.found.start("all")
        return bool(re.search(rf" (?:{words}) $", self.phrase.text[max(0, start - 60) : start]))

    def precedes(self, words: str) -> bool:
        end = self.found.end("all")
        return bool(re.match(rf" (?:{words}) ", self.phrase.text[end : end + 60]))

    def ends_phrase(self) -> bool:
        """Whether no noun follows, as one does in "2nd card" and "at 7 stores"."""
        return self.found.end("all") + 1 == len(self.phrase.text) or self.precedes(NO_NOUN)


def _word(match: re.Match[str]) -> str:
    if match.lastgroup:
        words = {"half": f"{match[0][0].lower()}m", "clock": "oclock", "ordinal": "th"}
        return words[match.lastgroup]
    word = match[0]
    if word.isascii():
        return word.lower()
    if word[0].isdecimal():  # Digits of any script, and no-break spaces between thousands.
        return "".join(str(int(c)) if c.isdecimal() else c if c in ".," else "'" for c in word)
    folded = unicodedata.normalize("NFKC", word).lower().translate(_SIGNS)
    return word.lower() if " " in folded or word in "¼½¾²³" else folded


def _with_digits(tokens: list[Token]) -> list[Token]:
    merged: list[Token] = []
    cursor = 0
    for number in text_to_num.find_numbers(tokens, "en", 0):
        words = [token.word for token in tokens[number.start : number.end]]
        if words[0] == "o" and len(words) == 1:
            continue
        merged += tokens[cursor : number.start]
        start, digits, cursor = tokens[number.start].start, number.text, number.end
        if number.is_ordinal:
            digits = _ordinal(int(number.value), words[-1])
        elif words[0] in _SCALES and merged:
            if merged[-1].word == "a":
                start = merged.pop().start
            elif _PLAIN_NUMBER.fullmatch(merged[-1].word):  # "2.5 million"
                times, start, *_ = merged.pop()
                digits = _scaled(Decimal(times), _SCALES[words[0]], Decimal(digits), words)
        merged.append(Token(digits, start, tokens[number.end - 1].end))
    return merged + tokens[cursor:]


def _ordinal(value: int, last_word: str) -> str:
    """Keeps "second" as a word, since "thirty second" may be a length of time."""
    if last_word == "second" and value != 22:
        return f"{value - 2} second" if value > 2 else "second"
    return f"{value} th"


def _scaled(times: Decimal, scale: int, value: Decimal, words: list[str]) -> str:
    """Digits multiply all of "hundred thousand", but not the end of "hundred and five"."""
    whole = all(word in _SCALES for word in words)
    return f"{(times * value if whole else (times - 1) * scale + value).normalize():f}"
