"""Entities' values and synonyms: they fill templates and give slots their canonical values."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from hotroute.service.formats.phrases import Part, Span, cut, nfc

FILLS = 5
"""The most examples that one template gives."""
ANY_ENTITY = ""

_TOKEN = re.compile(r"\w+|\S")
_LONGEST_LISTED = 12


def _key(text: str) -> str:
    return " ".join(_TOKEN.findall(nfc(text).casefold()))


class Vocabulary:
    def __init__(self) -> None:
        self._values: dict[str, dict[str, None]] = defaultdict(dict)
        self._canonical: dict[tuple[str, str], str] = {}
        self._listed: dict[str, str] = {}

    def __len__(self) -> int:
        return sum(map(len, self._values.values()))

    def add(self, entity: str, value: str, synonyms: Iterable[str] = ()) -> None:
        """A value as the file defines it. `ANY_ENTITY` holds synonyms that apply everywhere."""
        for text in (value, *synonyms):
            self.add_used(entity, text)
            self._canonical.setdefault((entity, _key(text)), value.strip())

    def add_listed(self, entity: str, value: str, synonyms: Sequence[str]) -> None:
        """A value of a list entity. LUIS and CLU match these anywhere, without a label."""
        self.add(entity, value, synonyms)
        for text in (value, *synonyms):
            self._listed.setdefault(_key(text), entity)

    def add_used(self, entity: str, text: str) -> None:
        """A value that an example uses."""
        if text.strip():
            self._values[entity][text.strip()] = None

    def has_values(self, entity: str) -> bool:
        return entity != ANY_ENTITY and entity in self._values

    def fill(self, parts: Sequence[Part]) -> Iterator[list[Part]]:
        """The template's examples. A blank with no values gets its slot's name, as plain words."""
        choices = {
            index: list(self._values[part.entity])
            for index, part in enumerate(parts)
            if part.text is None and self.has_values(part.entity)
        }
        filled = [Part(_words(part.slot)) if part.text is None else part for part in parts]
        if not choices:
            yield filled
            return
        # The first value depends only on this template, so editing another does not change it.
        start = zlib.crc32(ascii([part.text or part.slot for part in parts]).encode())
        for turn in range(min(FILLS, max(map(len, choices.values())))):
            for nth, (index, values) in enumerate(choices.items()):
                value = values[(start + turn + nth) % len(values)]
                filled[index] = replace(parts[index], text=value)
            yield list(filled)

    def annotate(self, parts: Iterable[Part]) -> list[Part]:
        """Marks list entities' values, and gives each synonym its canonical value."""
        marked = [piece for part in parts for piece in self._mark_listed(part)]
        return [self._resolve(part) if part.slot else part for part in marked]

    def unused_synonyms(self, used: Iterable[str]) -> list[str]:
        """The synonyms that are not among these slot values."""
        known = {_key(text) for text in used}
        pairs = self._canonical.items()
        return [text for (_, text), value in pairs if text not in known and text != _key(value)]

    def _resolve(self, part: Part) -> Part:
        text = (part.text or "").strip()
        key = _key(text)
        value = self._canonical.get((part.entity, key)) or self._canonical.get((ANY_ENTITY, key))
        return replace(part, canonical=part.canonical or (value if value != text else None))

    def _mark_listed(self, part: Part) -> list[Part]:
        if part.slot or not self._listed or not part.text:
            return [part]
        text = nfc(part.text)
        tokens = list(_TOKEN.finditer(text))
        words = [token[0].casefold() for token in tokens]
        spans, first = [], 0
        while first < len(words):
            for stop in range(min(len(words), first + _LONGEST_LISTED), first, -1):
                if entity := self._listed.get(" ".join(words[first:stop])):
                    spans.append(Span(tokens[first].start(), tokens[stop - 1].end(), entity))
                    break
            first = stop
        return cut(text, spans)


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).strip().lower()
