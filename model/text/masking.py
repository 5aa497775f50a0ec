"""Hiding emails, long numbers and secrets. It takes linear time, and a masked text stays as it is.

The traffic log and feedback store masked texts, and a model whose recipe `masks` reads only those.
"""

import re
import unicodedata
from collections.abc import Iterator

from hotroute.model.text.credentials import credentials, may_hold_credentials, short_codes
from hotroute.model.text.edits import EditedText, Span, TextEdit
from hotroute.model.text.long_numbers import LEAST_DIGITS, digit_count, long_numbers

EMAIL, NUMBER, SECRET = "[email]", "[number]", "[secret]"
PLACEHOLDER = re.compile(r"\[(?:email|number|secret)\]")

_HAN_DIGITS = "〇零一二三四五六七八九幺"
_LEAST_IN_AN_IBAN = 10  # Digits.
_CAREFUL_ROUNDS, _MOST_ROUNDS = 3, 6

# Scripts that put no space before or after an address: Thai to Myanmar, Khmer, kana, Han, Hangul.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff"
_LETTER = rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0dff-])"
_LOCAL = rf"(?:{_LETTER}|[.+']|%(?!40|2540))"
_DOT = r"(?:\.|%2e|\ ?[(\[]dot[)\]]\ ?)"
_HOST = rf"(?:{_LETTER}{{1,63}}{_DOT}){{1,8}}(?![\d_-]){_LETTER}{{2,63}}"
_EMAIL = re.compile(
    rf"""(?<!{_LETTER})(?<![.+'%])[.']*+(?P<address>(?>{_LOCAL}+)
           (?: (?:@|\ @\ |@\ |%40|%2540|\ ?[(\[]at[)\]]\ ?){_HOST} | @(?![\d_-]){_LETTER}+ ))
       | [{_UNSPACED}]{{1,4}}@(?:{_HOST}|[{_UNSPACED}]{{1,8}}\.[{_UNSPACED}]{{2}})""",
    re.VERBOSE | re.IGNORECASE,
)
_AT = re.compile(r"@|%40|%2540|\([Aa][Tt]\)|\[[Aa][Tt]\]")
_IBAN = re.compile(
    r"""(?<![a-z\d])[a-z]{2}\d\d[ -]?(?:(?-i:[A-Z\d]{4})|\d{4}|[a-z]{4}(?=[ -]?\d{4}[ -]?\d{4}))
        (?:[ -]?(?=[a-z]{0,3}\d)[a-z\d]{4}){2,6}(?:[ -]?(?=[a-z]{0,2}\d)[a-z\d]{1,3})?(?![a-z\d])
      | (?<![a-z\d])no\d\d[ -]?\d{4}[ -]?\d{4}[ -]?\d{3}(?![a-z\d])""",
    re.VERBOSE | re.IGNORECASE,
)
_DIGITS = re.compile(r"\d+")
_SIGN_OF_A_VALUE = re.compile(r"[@%(\[]|[0-9][^0-9]*[0-9]")
_IN_HAN = re.compile(rf"[{_HAN_DIGITS}](?:[ -]?[{_HAN_DIGITS}]){{7,}}")


class _AsciiForms(dict[int, str]):
    """For `str.translate`: digits, dashes and spaces of any script, and full-width letters."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category, plain = unicodedata.category(character), unicodedata.normalize("NFKC", character)
        if (digit := unicodedata.digit(character, None)) is not None:
            plain = str(digit)
        elif category == "Pd" or character == "\u2212":
            plain = "-"
        elif category == "Zs" or character == "\t":
            plain = " "
        plain = _PUNCTUATION.get(plain, plain) if len(plain) == 1 else character
        if code < 0x10000:  # So that the table is bounded.
            self[code] = plain
        return plain


_PUNCTUATION = dict(
    zip("\u3001\u060c\u066c\u066b\u3002\u2018\u2019\u201c\u201d", ",,,.;''\"\"", strict=True)
)
_ASCII_FORMS = _AsciiForms()


def mask(text: str) -> str:
    return text if _is_plain(text) else masking(text).text


def _is_plain(text: str) -> bool:
    """A quick test, true of most requests, which shows that there is nothing to mask."""
    return text.isascii() and not (_SIGN_OF_A_VALUE.search(text) or may_hold_credentials(text))


def masking(text: str) -> EditedText:
    """The masked text, with the edits that lead to it."""
    masked = EditedText(text, text)
    # Masking one value can expose another, as where a number touches a date.
    for rounds in range(_MOST_ROUNDS):
        if not (found := _values(masked.text)):
            break
        if rounds == _CAREFUL_ROUNDS:  # Only a crafted text gets here, and it loses every digit.
            found += (TextEdit(*run.span(), NUMBER) for run in _DIGITS.finditer(masked.text))
        edits = [TextEdit(*masked.sent_span(e.start, e.end), e.replacement) for e in found]
        masked = EditedText.of(text, _joined([*masked.edits, *edits]))
    return masked


def has_values(text: str) -> bool:
    """Whether the text holds an email, a long number or a secret, or the mask of one."""
    return bool(PLACEHOLDER.search(mask(text)))


def _values(text: str) -> list[TextEdit]:
    text = text if text.isascii() else text.translate(_ASCII_FORMS)
    digits, found = digit_count(text), list[TextEdit]()
    if _AT.search(text):
        found += (TextEdit(*span, EMAIL) for span in _emails(text))
    if digits >= _LEAST_IN_AN_IBAN:
        found += (TextEdit(*span, NUMBER) for span in _ibans(text))
    found += [TextEdit(*span, SECRET) for span in credentials(text)]
    if not text.isascii():
        found += (TextEdit(run.start(), run.end(), NUMBER) for run in _IN_HAN.finditer(text))
    if digits < 2:
        return found
    if found:  # Their digits are no part of a number beside them.
        blanks = (TextEdit(start, end, "\0" * (end - start)) for start, end, _ in _joined(found))
        text = EditedText.of(text, list(blanks)).text
    spans = list(short_codes(text))
    spans += long_numbers(text) if digits >= LEAST_DIGITS else ()
    return found + [TextEdit(*span, NUMBER) for span in spans]


def _emails(text: str) -> Iterator[Span]:
    for found in _EMAIL.finditer(text):
        yield found.span("address") if found["address"] else found.span()


def _ibans(text: str) -> Iterator[Span]:
    return (
        each.span() for each in _IBAN.finditer(text) if digit_count(each[0]) >= _LEAST_IN_AN_IBAN
    )


def _joined(edits: list[TextEdit]) -> list[TextEdit]:
    """Edits that overlap become one, of the first one's kind."""
    joined: list[TextEdit] = []
    for edit in sorted(edits, key=lambda edit: (edit.start, -edit.end)):
        if joined and edit.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(edit.end, joined[-1].end))
        else:
            joined.append(edit)
    return joined
