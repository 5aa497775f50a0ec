"""Entities' values and synonyms: they fill templates and give slots their canonical values."""

import re
import zlib
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from hotroute.service.formats.budget import PATTERNS, SLOTS, TEXT, Budget
from hotroute.service.formats.phrases import PhrasePart, Span, cut, nfc
from hotroute.service.formats.regexes import Engine
from hotroute.service.formats.system_types import SAMPLES, system_type

FILLS = 5
"""The most examples that one template gives."""
ANY_ENTITY = ""
IGNORE_CASE = "(?i)"

_TOKEN = re.compile(r"\w+|\S")
_LONGEST_LISTED = 12


def _key(text: str) -> str:
    return " ".join(_TOKEN.findall(nfc(text).casefold()))


@dataclass
class Entity:
    """What the files define under one name: a list, patterns or a built-in type."""

    values: dict[str, dict[str, None]] = field(default_factory=dict)
    """Each value's spellings, itself included."""
    patterns: dict[str, Engine] = field(default_factory=dict)
    """As they were written, each with the engine that it was written for."""
    type: str | None = None
    is_everywhere: bool = False
    """Whether the product that exported it finds it in every intent, even unmarked."""
    only_synonyms: bool = False
    """Whether its values are Rasa's synonyms alone, and so no list."""
    count: int = 0
    characters: int = 0

    def add(self, value: str, text: str) -> None:
        if value and text and text not in self.values.setdefault(value, {}):
            self.values[value][text] = None
            self.count, self.characters = self.count + 1, self.characters + len(text)


class Glossary:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self.entities: dict[str, Entity] = defaultdict(Entity)
        self.slots: dict[str, dict[str, str]] = defaultdict(dict)
        """By label, the entity of each slot that the intent declares."""
        self._lookups: dict[str, None] = {}
        self._values: dict[str, list[str]] = defaultdict(list)
        self._known: set[tuple[str, str]] = set()
        self._canonical: dict[tuple[str, str], str] = {}
        self._listed: dict[str, str] = {}
        self._longest_from: dict[str, int] = {}
        """For a word, the most words of a listed value that starts with it."""

    def __len__(self) -> int:
        return len(self._known) + len(self.entities)

    def add(
        self,
        where: object,
        entity: str,
        value: str,
        synonyms: Iterable[str] = (),
        *,
        listed: bool = False,
    ) -> None:
        """A value as the file defines it. `ANY_ENTITY` holds synonyms that apply everywhere.

        A `listed` value is matched anywhere without a label, as in a list entity of LUIS or CLU.
        """
        value = value.strip()
        for text in chain([value], synonyms):
            self._add(where, entity, value, text)
            self._canonical.setdefault((entity, _key(text)), value)
            if listed:
                self._list(entity, text)

    def add_plain(self, where: object, entity: str, text: str) -> None:
        """A value that the file defines without a canonical form."""
        self._add(where, entity, text.strip(), text)

    def add_lookup(self, where: object, entity: str, texts: Iterable[str]) -> None:
        self._lookups[entity] = None
        for text in texts:
            self.add_plain(where, entity, text)

    def add_pattern(
        self, where: object, entity: str, pattern: str, engine: Engine, *, everywhere: bool = False
    ) -> None:
        self._budget.spend(PATTERNS, 1, where)
        if pattern.removeprefix(IGNORE_CASE):
            self.entities[entity].patterns[pattern] = engine
            self.entities[entity].is_everywhere |= everywhere

    def list_lookups(self, marked: Container[str]) -> None:
        """A lookup table that no example marks is matched wherever its words occur."""
        for entity in (entity for entity in self._lookups if entity not in marked):
            for text in self._values.get(entity, ()):
                self._list(entity, text)

    def share_synonyms(self, entities: Iterable[str]) -> list[str]:
        """Rasa's synonyms go to the entities that have one of their spellings. Gives the rest."""
        groups = self.entities[ANY_ENTITY].values
        value_of = {_key(text): value for value, texts in groups.items() for text in texts}
        shared: set[str] = set()
        for name in entities if groups else ():
            for value in dict.fromkeys(filter(None, map(value_of.get, map(_key, self.used(name))))):
                entity = self.entities[name]
                entity.only_synonyms |= not entity.values
                shared.add(value)
                self._budget.spend(SLOTS, len(groups[value]), "the files")
                for text in groups[value]:
                    entity.add(value, text)
            if name in self.entities:  # A lookup's "nyc" is now a spelling of "New York".
                own = self.entities[name].values
                self.entities[name].values = {
                    v: own[v] for v in own if value_of.get(_key(v), v) == v
                }
        left = ((value, texts) for value, texts in groups.items() if value not in shared)
        return [text for value, texts in left for text in texts if text != value]

    def used(self, entity: str) -> Sequence[str]:
        """Every spelling that a definition or an example has."""
        return self._values.get(entity, ())

    def _add(self, where: object, entity: str, value: str, text: str) -> None:
        self._budget.spend(SLOTS, 1, where)
        self._budget.spend(TEXT, len(text), where)
        self.add_used(entity, text)
        self.entities[entity].add(value, text.strip())

    def _list(self, entity: str, text: str) -> None:
        key = _key(text)
        self._listed.setdefault(key, entity)
        first, words = key.partition(" ")[0], min(key.count(" ") + 1, _LONGEST_LISTED)
        self._longest_from[first] = max(self._longest_from.get(first, 0), words)

    def add_used(self, entity: str, text: str) -> None:
        """A value that an example uses."""
        if (text := text.strip()) and (entity, text) not in self._known:
            self._known.add((entity, text))
            self._values[entity].append(text)

    def has_values(self, entity: str) -> bool:
        return bool(self._choices(entity))

    def _choices(self, entity: str) -> Sequence[str]:
        own = self._values.get(entity) if entity != ANY_ENTITY else None
        return own or SAMPLES.get(system_type(entity) or "", ())

    def fill(self, parts: Sequence[PhrasePart]) -> Iterator[list[PhrasePart]]:
        """The template's examples. A blank with no values gets its slot's name, as plain words."""
        choices = {
            index: self._choices(part.entity)
            for index, part in enumerate(parts)
            if part.text is None and self.has_values(part.entity)
        }
        filled = [PhrasePart(_words(part.slot)) if part.text is None else part for part in parts]
        if not choices:
            yield filled
            return
        # The first value depends only on this template, so editing another does not change it.
        start = zlib.crc32(ascii([part.text or part.slot for part in parts]).encode())
        for turn in range(min(FILLS, max(map(len, choices.values())))):
            for nth, (index, values) in enumerate(choices.items()):
                value = values[(start + turn + nth) % len(values)]
                filled[index] = PhrasePart(value, parts[index].slot, parts[index].entity)
            yield list(filled)

    def annotate(self, parts: Iterable[PhrasePart]) -> list[PhrasePart]:
        """Marks list entities' values, and gives each synonym its canonical value."""
        marked = [piece for part in parts for piece in self._mark_listed(part)]
        return [self._resolve(part) if part.slot else part for part in marked]

    def _resolve(self, part: PhrasePart) -> PhrasePart:
        text = (part.text or "").strip()
        key = _key(text)
        value = self._canonical.get((part.entity, key)) or self._canonical.get((ANY_ENTITY, key))
        return replace(part, canonical=part.canonical or (value if value != text else None))

    def _mark_listed(self, part: PhrasePart) -> list[PhrasePart]:
        if part.slot or not self._listed or not part.text:
            return [part]
        text = nfc(part.text)
        tokens = list(_TOKEN.finditer(text))
        words = [token[0].casefold() for token in tokens]
        spans, first = [], 0
        while first < len(words):
            most, stop = self._longest_from.get(words[first], 0), first + 1
            for end in range(min(len(words), first + most), first, -1):
                if entity := self._listed.get(" ".join(words[first:end])):
                    spans.append(Span(tokens[first].start(), tokens[end - 1].end(), entity))
                    stop = end
                    break
            first = stop
        return cut(text, spans)


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).strip().lower()
