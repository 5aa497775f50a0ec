"""A text as the terms that numbers, amounts and lengths of time are made of."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

import text_to_num

from hotroute.model.schema.locales import Locale
from hotroute.model.slots.values.vocabulary import TOKEN, Lexicon, PhraseTable, folded, vocabulary
from hotroute.model.text.edits import Span
from hotroute.model.text.small_words import NO_NOUN

SPELT_LANGUAGES = ("da", "de", "en", "es", "fr", "it", "nl", "pt")
"""Those whose number words text2num reads."""

T = TypeVar("T")
_NO_NOUN = re.compile(NO_NOUN)
_LONGEST_BEFORE = 4  # Terms in a phrase that is looked for backwards.


class Term(NamedTuple):
    word: str
    """Folded, and with ASCII digits."""
    start: int
    end: int
    spelt: str = ""
    """The digits of a number in words. All of "twenty-five" is one term."""
    is_ordinal: bool = False


class Token(NamedTuple):
    """A word, with the methods that text2num calls on it."""

    word: str
    start: int = 0
    end: int = 0
    is_kept: bool = False
    """Whether text2num must leave it out of any number."""

    def text(self) -> str:
        return "," if self.is_kept else self.word

    def nt_separated(self, _: object) -> bool:
        return False

    def not_a_number_part(self) -> bool:
        return self.is_kept


class TermSequence:
    """A place is the index of a term. One that is out of range holds the word ""."""

    def __init__(self, text: str, window: Span, locale: Locale) -> None:
        self.sent, self.locale, self.words = text, locale, vocabulary(locale.language)
        self._terms = list(_split(text, window, self.words))
        if locale.language in SPELT_LANGUAGES:
            self._terms = self._with_spelt_numbers()

    def __len__(self) -> int:
        return len(self._terms)

    def __getitem__(self, at: int) -> Term:
        return self._terms[at] if 0 <= at < len(self._terms) else Term("", -1, -1)

    def span(self, start: int, end: int) -> Span:
        return self[start].start, self[end - 1].end

    def typed(self, start: int, end: int) -> str:
        return self.sent[slice(*self.span(start, end))]

    def is_joined(self, at: int) -> bool:
        """Whether no space comes before this term."""
        return 0 < at < len(self) and self[at - 1].end == self[at].start

    def take(self, table: PhraseTable[T], at: int) -> tuple[T, int] | None:
        """The value and the end of the longest phrase that starts here."""
        for end in range(min(at + table.longest.get(self[at].word, 0), len(self)), at, -1):
            if (key := self._key(at, end)) in table.entries:
                return table.entries[key], end
        return None

    def skip(self, table: PhraseTable[T], at: int) -> int:
        """The end of the phrase that starts here, or else this place."""
        found = self.take(table, at)
        return found[1] if found else at

    def skip_back(self, table: PhraseTable[T], at: int) -> int:
        """The start of the phrase that ends here, or else this place."""
        starts = range(max(0, at - _LONGEST_BEFORE), at)
        return next((start for start in starts if self._key(start, at) in table.entries), at)

    def follows(self, table: PhraseTable[T], at: int) -> bool:
        return self.skip_back(table, at) < at

    def follows_words(self, expression: re.Pattern[str], at: int) -> bool:
        """The expression ends in `$`, and sees a space before each of the last few words."""
        before = self._key(max(0, at - _LONGEST_BEFORE), at)
        return bool(expression.search("".join(f" {word}" for word in before)))

    def ends_phrase(self, at: int) -> bool:
        """Whether no noun comes here, as one does after "at 7" in "at 7 stores"."""
        word = self[at].word
        if self.locale.language != "en" and word[:1].isalpha():
            return False
        return not word or bool(_NO_NOUN.fullmatch(word))

    def _key(self, start: int, end: int) -> tuple[str, ...]:
        return tuple(term.word for term in self._terms[start:end])

    def _with_spelt_numbers(self) -> list[Term]:
        """Scale words, fractions and points are hidden from text2num, which reads only some."""
        words, terms = self.words, self._terms
        kept: tuple[PhraseTable[Any], ...] = (words.scales, words.parts, words.points, words.units)
        if self.locale.language == "en":  # It reads "sixty and three quarters" as 63.
            kept += (words.ands,)
        tokens = [
            Token(self.typed(at, at + 1).lower(), is_kept=any((t.word,) in k.entries for k in kept))
            for at, t in enumerate(terms)
        ]
        merged: list[Term] = []
        cursor = 0
        for number in text_to_num.find_numbers(tokens, self.locale.language, 0):
            word = " ".join(self._key(number.start, number.end))
            if word == "o" and not (number.start and tokens[number.start - 1].is_kept):
                continue
            digits = str(int(number.value)) if number.is_ordinal else number.text
            if digits.isdecimal():
                span = self.span(number.start, number.end)
                merged += [
                    *terms[cursor : number.start],
                    Term(word, *span, digits, number.is_ordinal),
                ]
                cursor = number.end
        return merged + terms[cursor:]


def _split(text: str, window: Span, words: Lexicon) -> Iterator[Term]:
    for token in TOKEN.finditer(text, *window):
        word, start = token[0], token.start()
        if word[0].isdecimal():
            digits = (str(int(c)) if c.isdecimal() else c for c in folded(word))
            yield Term("".join(digits).replace(" ", "'"), *token.span())
        elif words.compound and (within := words.compound.fullmatch(word)):
            for group, part in enumerate(within.groups(), 1):
                if part:
                    yield Term(folded(part), start + within.start(group), start + within.end(group))
        else:
            yield Term(folded(word), *token.span())
