"""An utterance as a sequence of plain and slot parts. Every format's markup is parsed to it."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True, slots=True)
class Part:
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
    return unicodedata.normalize("NFC", text)


def innermost(spans: Iterable[Span]) -> tuple[list[Span], list[Span]]:
    """Slots cannot overlap, so of two that do the shorter is kept. Gives (kept, dropped)."""
    kept, dropped = [], []
    taken: set[int] = set()
    for span in sorted(spans, key=lambda span: span.end - span.start):
        covered = range(span.start, span.end)
        if taken.isdisjoint(covered):
            taken.update(covered)
            kept.append(span)
        else:
            dropped.append(span)
    return sorted(kept, key=lambda span: span.start), dropped


def cut(text: str, spans: Sequence[Span]) -> list[Part]:
    """`spans` must be sorted, and must not overlap."""
    parts, position = [], 0
    for span in spans:
        name = slot_name(span.entity, span.role)
        parts.append(Part(text[position : span.start]))
        parts.append(Part(text[span.start : span.end], name, span.entity, span.canonical))
        position = span.end
    return [*parts, Part(text[position:])]


def split_markup(
    text: str, markup: re.Pattern[str], slot: Callable[[re.Match[str]], Part]
) -> list[Part]:
    """Each match of `markup` becomes a slot, and the text between them plain parts."""
    parts, position = [], 0
    for match in markup.finditer(text):
        parts += [Part(text[position : match.start()]), slot(match)]
        position = match.end()
    return [*parts, Part(text[position:])]


def from_utf16(text: str, span: Span) -> Span:
    """Converts the offsets to code points. An offset past the text's end stays past it."""
    units = text.encode("utf-16-le", "surrogatepass")

    def index(offset: int) -> int:
        before = units[: 2 * offset].decode("utf-16-le", "surrogatepass")
        return len(before) + max(0, offset - len(units) // 2)

    return replace(span, start=index(span.start), end=index(span.end))


def join(parts: Iterable[Part]) -> tuple[str, list[dict[str, Any]]]:
    """The utterance and its slots, neither with spaces at its ends."""
    text, slots = "", []
    for part in parts:
        piece = nfc(part.text or "")
        text = (text + piece).lstrip()
        if part.slot and piece.strip():
            end = len(text.rstrip())
            slot = {"name": nfc(part.slot).strip(), "start": end - len(piece.strip()), "end": end}
            slots.append(slot | ({"canonical": part.canonical} if part.canonical else {}))
    return text.rstrip(), slots
