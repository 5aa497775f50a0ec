"""A text with its dates and times put into English, so that the English rules read them.

"Morgen um halb acht" becomes "tomorrow at 30 minutes to 8". Each character remembers where it came
from. `wordings/` has each language's rules.
"""

import re
from collections.abc import Callable, Iterable
from importlib import import_module

import text_to_num

from hotroute.model.schema.locales import Locale
from hotroute.model.slots.values.calendar_words import MONTH_NAMES
from hotroute.model.slots.values.mentions import Mention
from hotroute.model.slots.values.terms import SPELT_LANGUAGES, Token
from hotroute.model.slots.values.wordings.rules import Replacement, Wording, small, unaccented
from hotroute.model.text.edits import Span

WITH_OWN_RULES = {
    "de": "german",
    "es": "spanish",
    "fr": "french",
    "ja": "japanese",
    "zh": "chinese",
}
_ARTICLES = ("ein", "eine", "un", "una", "unos", "unas", "une", "um", "uma", "een", "en", "et")
_WORD = re.compile(r"[^\W\d_]+|\S")
_LEFT_OVER = re.compile(
    r"(?:(?![A-Z])[^\W\d]|[\u0300-\u036f\u064b-\u065f\u0900-\u0e3a\u0e40-\u0eff])+"
)
_UNKNOWN_BEFORE = re.compile(r"\b(?:x|so) (?:the |of )?$")
_UNKNOWN_AFTER = re.compile(r" (?:the |of )?(?:x|so)\b")
_YEAR_NEAR = re.compile(r"\d{4}")
_DAY_AND_MONTH = re.compile(rf"\d.*(?:{MONTH_NAMES})|(?:{MONTH_NAMES}) \d|\d{{4}}")
_SPACES = re.compile(r"\s\s+")


class Translation:
    def __init__(self, sent: str, window: Span, locale: Locale, wording: Wording) -> None:
        self.locale = Locale("en", locale.region or wording.home)
        self._is_partial = wording.is_partial
        self.text = "".join(map(small, sent[slice(*window)]))
        self._origins = [(at, at + 1) for at in range(*window)]
        if locale.language in SPELT_LANGUAGES:
            # Portuguese weekdays are ordinals: "sexta" is Friday.
            self._replace(_number_words(self.text, locale.language, ordinals=not self._is_partial))
        self.text = "".join(map(unaccented, self.text))
        for pattern, replacement in wording.rules:
            self._rewrite(pattern, replacement)
        # Of any other word, the English rules ask only whether it may be a noun: "at 7 stores".
        has_capitals = wording.nouns_have_capitals and not sent[window[0] + 1 : window[1]].islower()

        def stand_in(word: re.Match[str]) -> str:
            is_small = has_capitals and sent[self._origins[word.start()][0]].islower()
            return "so" if is_small or not wording.has_spaces else "x"

        self._rewrite(_LEFT_OVER, stand_in)
        self._replace([(match.span(), " ") for match in _SPACES.finditer(self.text)])
        self.text = self.text.lower()

    def as_sent(self, mentions: Iterable[Mention]) -> list[Mention]:
        """With their spans in the text as it was sent."""
        return [
            each._replace(
                span=(self._origins[each.span[0]][0], self._origins[each.span[1] - 1][1]),
                is_doubtful=each.is_doubtful or self._may_go_on(*each.span),
            )
            for each in mentions
        ]

    def _may_go_on(self, start: int, end: int) -> bool:
        """Whether an unknown word touches it, in a language of which only some words are known."""
        if not self._is_partial:
            return False
        if _DAY_AND_MONTH.search(self.text, start, end):
            return bool(_YEAR_NEAR.search(f"{self.text[:start][-16:]} {self.text[end:][:16]}"))
        before = _UNKNOWN_BEFORE.search(self.text, max(0, start - 10), start)
        return bool(before or _UNKNOWN_AFTER.match(self.text, end))

    def span_of(self, sent: Span) -> Span:
        """The English for a span of the text as it was sent."""
        places = [
            at
            for at, (start, end) in enumerate(self._origins)
            if start < sent[1] and sent[0] < end and not self.text[at].isspace()
        ]
        return (places[0], places[-1] + 1) if places else (0, 0)

    def _rewrite(self, pattern: re.Pattern[str], replacement: Replacement) -> None:
        make: Callable[[re.Match[str]], str] = (
            replacement if callable(replacement) else lambda match: match.expand(replacement)
        )
        self._replace([(_without_spaces(m), f" {make(m)} ") for m in pattern.finditer(self.text)])

    def _replace(self, edits: list[tuple[Span, str]]) -> None:
        """New words get the whole span of those they replace, and one space on each side."""
        if not edits:
            return
        text, origins, cursor = "", [], 0
        for (start, end), words in edits:
            text += self.text[cursor:start]
            origins += self._origins[cursor:start]
            new = words.removeprefix(" ") if text.endswith(" ") else words
            new = new.removesuffix(" ") if self.text[end : end + 1] == " " else new
            text += new
            origins += [(self._origins[start][0], self._origins[end - 1][1])] * len(new)
            cursor = end
        self.text, self._origins = text + self.text[cursor:], origins + self._origins[cursor:]


def translated(text: str, window: Span, locale: Locale) -> Translation | None:
    """None for English, and for a language that no library knows."""
    if locale.language == "en":
        return None
    if (name := WITH_OWN_RULES.get(locale.language)) is None:
        from hotroute.model.slots.values.wordings.listed import listed_wording

        wording = listed_wording(locale.language)
        return Translation(text, window, locale, wording) if wording else None
    module = import_module(f"hotroute.model.slots.values.wordings.{name}")
    return Translation(text, window, locale, module.WORDING)


def _without_spaces(match: re.Match[str]) -> Span:
    start = match.end() - len(match[0].lstrip())
    return start, start + len(match[0].strip())


def _number_words(text: str, language: str, *, ordinals: bool) -> list[tuple[Span, str]]:
    words = [Token(match[0], *match.span()) for match in _WORD.finditer(text)]
    return [
        (
            (words[number.start].start, words[number.end - 1].end),
            f"{int(number.value)}TH" if number.is_ordinal else number.text,
        )
        for number in text_to_num.find_numbers(words, language, 0)
        if number.value < 10_000
        and (number.end - number.start > 1 or words[number.start].word not in _ARTICLES)
        and (ordinals or not number.is_ordinal)
    ]
