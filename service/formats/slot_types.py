"""Gives each domain the `slot_types` of its slots, from the entities that the files define."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from hotroute.model.schema.slot_types import LONGEST_VALUE
from hotroute.model.text.patterns import Pattern, check_together, compile_pattern
from hotroute.service.formats.budget import MIB, PATTERN_SEARCHES
from hotroute.service.formats.findings import Findings
from hotroute.service.formats.glossary import ANY_ENTITY, Entity
from hotroute.service.formats.regexes import Engine, any_of, to_re2
from hotroute.service.formats.system_types import system_type

MOST_VALUES = 1_000_000
MOST_CHARACTERS = 32 * MIB
"""In all domains together, since each has its own copy of a list."""
_SEARCHED = 20_000

SlotType = dict[str, Any]


class SlotTypes:
    def __init__(self, found: Findings) -> None:
        self._found, self._entities = found, found.glossary.entities
        self._slots: dict[str, dict[str, str]] = defaultdict(dict)
        """By domain, each slot's entity."""
        self._labels = set(found.declared)
        self._values_left, self._characters_left = MOST_VALUES, MOST_CHARACTERS
        self._type_of, self._pattern_of = cache(self._type), cache(self._pattern)

    def use(self, domain: str, slot: str, entity: str) -> None:
        if slot.strip() and entity != ANY_ENTITY:
            self._slots[domain].setdefault(slot.strip(), entity)

    def of_domains(self, examples: Mapping[str, list[Any]]) -> dict[str, dict[str, SlotType]]:
        """Each domain's slot types. An entity that no domain gets is reported as skipped."""
        for entity in self._unused():
            for domain in self._domains_for(entity, examples):
                self.use(domain, entity, entity)
        for entity in self._unused():
            self._found.skip("entities that no example uses", entity)
        used = dict.fromkeys(e for slots in self._slots.values() for e in slots.values())
        for synonym in self._found.glossary.share_synonyms(used):
            self._found.skip("synonyms of a value that no entity has", synonym)
        return {name: types for name in examples if (types := self._of_domain(name))}

    def _unused(self) -> list[str]:
        used = {entity for slots in self._slots.values() for entity in slots.values()}
        return [name for name in self._entities if name not in used and name != ANY_ENTITY]

    def _domains_for(self, name: str, examples: Mapping[str, list[Any]]) -> Iterable[str]:
        """The domains that get an unmarked entity: those whose examples match it, or else all."""
        entity, matching = self._entities[name], []
        if not (entity.is_everywhere or entity.patterns) or name in self._labels:
            return ()  # In Rasa, a pattern named after an intent is a hint, not an entity.
        self._found.budget.spend(PATTERN_SEARCHES, len(examples), "the files")
        if pattern := self._pattern_of(name):
            compiled = Pattern(pattern)
            matching = [domain for domain, own in examples.items() if _matches(compiled, own)]
        return matching or (examples if entity.is_everywhere and self._type_of(name) else ())

    def _of_domain(self, domain: str) -> dict[str, SlotType]:
        types: dict[str, SlotType] = {}
        limits, values = self._found.limits, 0
        for slot, entity in self._slots[domain].items():
            if not (kind := self._type_of(entity)):
                continue
            own = self._entities.get(entity) or Entity()
            fits = len(types) < limits.max_slot_types and own.characters <= self._characters_left
            fits = fits and own.count <= min(self._values_left, limits.max_slot_values - values)
            if not (fits and ("pattern" not in kind or _fit_together([*types.values(), kind]))):
                self._found.skip("slot types past a limit on their number or size", slot)
                continue
            types[slot], values = kind, values + own.count
            self._values_left -= own.count
            self._characters_left -= own.characters
        return types

    def _type(self, name: str) -> SlotType:
        entity = self._entities.get(name) or Entity()
        values = {
            value: [text for text in synonyms if text != value and self._is_short(text)]
            for value, synonyms in entity.values.items()
            if self._is_short(value)
        }
        if pattern := self._pattern_of(name):
            # A pattern alone would refuse such a value, though an example marks it.
            compiled, listed = Pattern(pattern), {t for own in entity.values.values() for t in own}
            marked = (text for text in self._found.glossary.used(name) if text not in listed)
            values |= {
                t: [] for t in marked if len(t) <= LONGEST_VALUE and not compiled.matches(_whole(t))
            }
        is_own = entity.patterns or (entity.values and not entity.only_synonyms)
        built_in = entity.type or (None if is_own else system_type(name))
        given = {"pattern": pattern, "values": values, "type": built_in}
        return {key: each for key, each in given.items() if each}

    def _is_short(self, text: str) -> bool:
        if len(text) > LONGEST_VALUE:
            self._found.skip(f"entity values of over {LONGEST_VALUE} characters", text[:60])
        return len(text) <= LONGEST_VALUE

    def _pattern(self, name: str) -> str:
        """The entity's patterns as one, without those that cannot be used."""
        given = self._entities[name].patterns if name in self._entities else {}
        usable = [own for each in given.items() if (own := self._usable(name, *each))]
        return self._usable(name, any_of(usable), Engine.RE2) if usable[1:] else "".join(usable)

    def _usable(self, name: str, pattern: str, engine: Engine) -> str:
        """The pattern rewritten for RE2, or an empty one if RE2 cannot take it."""
        most = self._found.limits.max_pattern_characters
        try:
            if len(pattern) > most or len(pattern := to_re2(pattern, engine)) > most:
                raise ValueError(f"has over {most:,} characters")
            compile_pattern(pattern)
        except ValueError as error:
            self._found.skip("regular expressions that RE2 cannot take", f"{name[:40]} {error}")
            return ""
        return pattern


def _matches(pattern: Pattern, examples: list[Any]) -> bool:
    left = _SEARCHED
    for text in (str(example.get("utterance")) for example in examples):
        if any(pattern.find(_whole(text), (0, min(len(text), left)))):
            return True
        if (left := left - len(text) - 100) <= 0:
            break
    return False


def _whole(text: str) -> str:
    """Validation refuses half a surrogate pair later, with its line."""
    return text.encode(errors="replace").decode()


def _fit_together(types: Iterable[SlotType]) -> bool:
    try:
        check_together(kind["pattern"] for kind in types if "pattern" in kind)
    except ValueError:
        return False
    return True
