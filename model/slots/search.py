"""A domain's slot types, compiled; and what they find in one utterance."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakValueDictionary

from pydantic_core import to_json

from hotroute.model.runtime.blobs import Blob
from hotroute.model.schema.answer import SlotValue
from hotroute.model.schema.locales import Locale
from hotroute.model.schema.query import Query
from hotroute.model.schema.slot_types import BuiltIn, Prefer, SlotType, unpack_types
from hotroute.model.slots.lists import ValueList, WordRuns
from hotroute.model.slots.near_matches import NearMatch, NearSpellings
from hotroute.model.slots.roles import Role, role_of_name
from hotroute.model.slots.slips import english_words
from hotroute.model.text.edits import Span, ends_of
from hotroute.model.text.patterns import MOST_MATCHES, Pattern

if TYPE_CHECKING:
    from hotroute.model.slots.values.mentions import Mention, Setting
    from hotroute.model.slots.values.reader import ValueReader

CERTAIN, LIKELY = 1.0, 0.5
"""The confidence of a plain match, and of one such as the 400 of "send 400" as money."""
PATTERN, LIST, BUILT_IN, NEARLY_LISTED = range(4)

# By content hash, so that what several slots, domains or versions share is compiled once.
_types = WeakValueDictionary[str, "CompiledTypes"]()
_lists = WeakValueDictionary[str, ValueList]()


@dataclass(frozen=True)
class CompiledType:
    pattern: Pattern | None
    values: ValueList | None
    type: BuiltIn | None
    prefer: Prefer | None
    role: Role | None


class CompiledTypes:
    """Immutable, and safe to use from several threads."""

    def __init__(self, types: Mapping[str, SlotType]) -> None:
        self.slots = {
            name: CompiledType(
                Pattern(kind.pattern) if kind.pattern else None,
                _compiled_list(kind.values) if kind.values else None,
                kind.type,
                kind.prefer,
                role_of_name(name),
            )
            for name, kind in types.items()
        }
        kinds = self.slots.values()
        self.longest_listed = max((k.values.longest for k in kinds if k.values), default=0)
        self.instructions = sum(kind.pattern.instructions for kind in kinds if kind.pattern)
        if self.longest_listed:
            english_words()
        # This imports what the types need, so that no request waits for that.
        SlotSearch(self, Query.model_construct(utterance="at 7 on 3 May, £5, +442079460018"))


def compiled_types(blob: Blob) -> CompiledTypes:
    types = _types.get(blob.hash) or CompiledTypes(unpack_types(blob.read()))
    return _types.setdefault(blob.hash, types)


def _compiled_list(values: dict[str, list[str]]) -> ValueList:
    key = Blob.of(to_json(values)).hash
    return _lists.setdefault(key, _lists.get(key) or ValueList(values))


class SlotMatch(NamedTuple):
    slot: SlotValue
    rank: int
    """Of two with the same span, the lower wins."""

    @property
    def span(self) -> Span:
        return self.slot.start, self.slot.end


class SlotSearch:
    """Only both ends of a long utterance are searched."""

    def __init__(self, types: CompiledTypes, query: Query) -> None:
        self.types, self.text, self._query = types.slots, query.utterance, query
        self._longest_listed, self._instructions = types.longest_listed, types.instructions
        self._windows = ends_of(self.text)
        self._near: dict[tuple[str, Span], NearMatch] = {}
        self._doubted: set[tuple[str, int, int]] = set()
        self.candidates = [each for name in self.types for each in self.of_slot(name)]

    def of_slot(self, name: str, *, asked: bool = False) -> Iterator[SlotMatch]:
        """With `asked`, a bare "7" is also a time. A slot with a pattern is found by that alone."""
        kind = self.types[name]
        if kind.pattern:
            for window in self._windows:
                for span in kind.pattern.find(self.text, window, self._instructions):
                    yield SlotMatch(self.with_values(self.slot(name, span)), PATTERN)
        if kind.values:
            for words in self._words:
                for span in islice(kind.values.find(words), MOST_MATCHES):
                    yield SlotMatch(self.with_values(self.slot(name, span)), LIST)
            for spellings in self._near_spellings:
                for near in islice(spellings.find(kind.values), MOST_MATCHES):
                    self._near[name, near.span] = near
                    slot = self.slot(name, near.span, near.confidence)
                    yield SlotMatch(self.with_values(slot), NEARLY_LISTED)
        if kind.type and not kind.pattern:
            for reader in self._readers:
                for found in reader.find(kind.type, self._setting(kind), asked=asked):
                    is_plain = found.strength == found.strength.SURE
                    slot = self.slot(name, found.span, CERTAIN if is_plain else LIKELY)
                    yield SlotMatch(self._read_as(slot, found), BUILT_IN)

    def slot(self, name: str, span: Span, confidence: float = CERTAIN) -> SlotValue:
        return SlotValue(name, self.text[slice(*span)], *span, None, confidence)

    def doubt(self, slot: SlotValue) -> SlotValue:
        """Notes that its value may be wrong, however sure an expert is of its span."""
        self._doubted.add((slot.name, slot.start, slot.end))
        return slot

    def capped(self, slot: SlotValue) -> SlotValue:
        """The last step for every slot: a doubted value has a confidence of at most 0.5."""
        is_doubted = (slot.name, slot.start, slot.end) in self._doubted
        return replace(slot, confidence=min(slot.confidence, LIKELY)) if is_doubted else slot

    def _read_as(self, slot: SlotValue, mention: "Mention | None") -> SlotValue:
        if mention is None or mention.value is None:
            return replace(slot, resolved=None, alternatives=None)
        slot = replace(slot, resolved=mention.value, alternatives=list(mention.others) or None)
        return self.doubt(slot) if mention.others or mention.is_doubtful else slot

    def with_values(self, slot: SlotValue) -> SlotValue:
        """Adds `canonical` and `resolved`. A listed value is resolved in place of its synonym."""
        if (kind := self.types.get(slot.name)) is None:
            return slot
        listed = kind.values.value_of(slot.value) if kind.values else None
        if not slot.canonical and (near := self._near.get((slot.name, (slot.start, slot.end)))):
            listed = near.value
        slot = replace(slot, canonical=listed or slot.canonical)
        return self._read_as(slot, self._mention(kind, slot) if kind.type else None)

    def as_option(self, slot: SlotValue, option: str) -> SlotValue:
        """The option is resolved in place of the reply's words: "the second" is not a date."""
        slot, kind = replace(slot, canonical=option), self.types.get(slot.name)
        if not (kind and kind.type):
            return slot
        whole = 0, len(option)
        read = self._reader(option, whole).resolve(kind.type, self._setting(kind), whole)
        return self._read_as(slot, read)

    def no_surer_than_listed(self, slot: SlotValue) -> SlotValue:
        """Caps the confidence of a near match. An expert is sure of the span, but not the value."""
        near = self._near.get((slot.name, (slot.start, slot.end)))
        is_surer = near and slot.canonical == near.value and slot.confidence > near.confidence
        return replace(slot, confidence=near.confidence) if near and is_surer else slot

    def _mention(self, kind: CompiledType, slot: SlotValue) -> "Mention | None":
        assert kind.type
        span, setting = (slot.start, slot.end), self._setting(kind)
        around = (r for r in self._readers if r.window[0] <= slot.start and slot.end <= r.window[1])
        reader = next(around, None) or self._reader(self.text, span)
        mention = reader.resolve(kind.type, setting, span)
        if mention is None and slot.canonical:
            whole = 0, len(slot.canonical)
            return self._reader(slot.canonical, whole).resolve(kind.type, setting, whole)
        return mention

    @cached_property
    def language(self) -> str:
        return Locale.of(self._query.locale).language

    @cached_property
    def _words(self) -> list[WordRuns]:
        return [WordRuns(self.text, window, self._longest_listed) for window in self._windows]

    @cached_property
    def _near_spellings(self) -> list[NearSpellings]:
        lists = list({kind.values: None for kind in self.types.values() if kind.values})
        return [NearSpellings(words, lists, self.language) for words in self._words]

    @cached_property
    def _readers(self) -> list["ValueReader"]:
        return [self._reader(self.text, window) for window in self._windows]

    @cached_property
    def _now(self) -> datetime:
        return self._query.now or datetime.now(UTC)

    def _reader(self, text: str, window: Span) -> "ValueReader":
        from hotroute.model.slots.values.reader import ValueReader

        return ValueReader(text, window, Locale.of(self._query.locale))

    def _setting(self, kind: CompiledType) -> "Setting":
        from hotroute.model.slots.values.mentions import Setting

        return Setting(self._now, kind.prefer, kind.role)


NO_TYPES = CompiledTypes({})
