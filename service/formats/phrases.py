"""An utterance as a sequence of plain and slot parts. Every format's markup is parsed to it."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from hotroute.model.text.normal import normal_form

_FIRST_UNSPACED = "\u0e00"  # Thai, and after it Chinese and Japanese.
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


@dataclass(frozen=True, slots=True)
class PhrasePart:
    text: str | None
    """None for a template's blank, which one of the entity's values fills."""
    slot: str = ""
    entity: str = ""
    """The kind of value. Several slots may share one."""
    canonical: str | None = None


@dataclass(frozen=True, slots=True)
class Span:
    start: int
    end: int
    entity: str
    role: str = ""
    canonical: str | None = None


def slot_name(entity: str, role: str) -> str:
    return f"{entity}:{role}" if role else entity


def nfc(text: str) -> str:
    return normal_form("NFC", text)


def is_spaced(character: str) -> bool:
    """Whether it is a letter or digit of a script that has spaces between words."""
    return character.isalnum() and character < _FIRST_UNSPACED


def splits_a_word(text: str, span: Span) -> bool:
    """Whether it starts or ends between two letters, as when only its text was edited."""
    pairs = (text[at - 1 : at + 1] for at in (span.start, span.end) if 0 < at < len(text))
    return any(pair.isalpha() and all(map(is_spaced, pair)) for pair in pairs)


def innermost(spans: Iterable[Span], length: int) -> tuple[list[Span], list[Span]]:
    """Slots cannot overlap, so of two that do the shorter is kept. Gives (kept, dropped)."""
    kept, dropped = [], []
    taken = bytearray(length)
    for span in sorted(spans, key=lambda span: span.end - span.start):
        if taken.find(1, span.start, span.end) < 0:
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
            kept.append(span)
        else:
            dropped.append(span)
    return sorted(kept, key=lambda span: span.start), dropped


def cut(text: str, spans: Sequence[Span]) -> list[PhrasePart]:
    """`spans` must be sorted, and must not overlap."""
    parts, position = [], 0
    for span in spans:
        name = slot_name(span.entity, span.role)
        parts.append(PhrasePart(text[position : span.start]))
        parts.append(PhrasePart(text[span.start : span.end], name, span.entity, span.canonical))
        position = span.end
    return [*parts, PhrasePart(text[position:])]


def split_markup(
    text: str, markup: re.Pattern[str], slot: Callable[[re.Match[str]], PhrasePart]
) -> list[PhrasePart]:
    """Each match of `markup` becomes a slot, and the text between them plain parts."""
    parts, position = [], 0
    for match in markup.finditer(text):
        parts += [PhrasePart(text[position : match.start()]), slot(match)]
        position = match.end()
    return [*parts, PhrasePart(text[position:])]


def from_utf16(text: str, spans: Iterable[Span]) -> list[Span]:
    """Converts the offsets to code points. An offset past the text's end stays past it."""
    second_units = [match.end() + n for n, match in enumerate(_ASTRAL.finditer(text))]

    def index(offset: int) -> int:
        return offset - bisect_left(second_units, offset)

    return [replace(span, start=index(span.start), end=index(span.end)) for span in spans]


def join(parts: Iterable[PhrasePart]) -> tuple[str, list[dict[str, Any]]]:
    """The utterance and its slots, neither with spaces at its ends."""
    pieces, length, slots = [], 0, []
    for part in parts:
        piece = nfc(part.text or "")
        pieces.append(piece if length else piece.lstrip())
        if part.slot and piece.strip():
            end = length + len(pieces[-1].rstrip())
            slot = {"name": nfc(part.slot).strip(), "start": end - len(piece.strip()), "end": end}
            slots.append(slot | ({"canonical": part.canonical} if part.canonical else {}))
        length += len(pieces[-1])
    return "".join(pieces).rstrip(), slots
