"""One list of slots, from what the expert tagged and what the slot types found."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from hotroute.model.experts.chances import TagChances
from hotroute.model.schema.answer import SlotValue
from hotroute.model.slots.roles import Role, role_in_text
from hotroute.model.slots.search import BUILT_IN, CERTAIN, PATTERN, SlotMatch, SlotSearch
from hotroute.model.text.edits import Span
from hotroute.model.text.words import overlap

MOST_SLOTS = 100

# `python -m benchmarks.slots DATA --split dev` measures these.
_DOUBTED = 0.02  # A doubtful match is dropped if the expert gives its slot less than this.
_TRUSTED = 0.5  # From this confidence, an expert's longer span wins over a listed part of it.
_BEFORE_A_COUNT = re.compile(r"(?:\b(?:for|of|is)|(?<!\d )\bto) $", re.IGNORECASE)


def choose(
    search: SlotSearch, tagged: Sequence[SlotValue], chances: TagChances | None
) -> list[SlotValue]:
    """The types decide where a value starts and ends, and the expert which slot it fills."""
    candidates = search.candidates
    kept: list[SlotValue] = []
    for slot in tagged[:MOST_SLOTS]:
        near = [each for each in candidates if overlap(each.span, _span(slot))]
        if slot.name in search.types:
            kept += _checked(search, slot, near)
        elif not _gives_way(slot, near, chances.labels.slots if chances else ()):
            kept.append(slot)
    slots = _without_overlaps(kept)
    taken = {place for slot in slots for place in range(slot.start, slot.end)}
    groups = defaultdict[Span, list[SlotMatch]](list)
    for each in candidates:
        groups[each.span].append(each)
    free = []
    for span in sorted(groups, key=lambda span: (span[0] - span[1], span)):
        rivals = [each for each in groups[span] if not _is_overruled(each, chances)]
        if rivals and taken.isdisjoint(range(*span)):
            taken.update(range(*span))
            free.append(rivals)
    for rivals in sorted(free, key=lambda rivals: rivals[0].span)[: MOST_SLOTS - len(slots)]:
        slots.append(_named(search, rivals, {slot.name for slot in slots}, chances))
    slots.sort(key=_span)
    return [search.capped(slot) for slot in (_as_range(search, slots) if chances else slots)]


def _span(slot: SlotValue) -> Span:
    return slot.start, slot.end


def _gives_way(slot: SlotValue, near: Sequence[SlotMatch], known: Collection[str]) -> bool:
    """For a tagged slot with no type. `known` are the names that the expert could have chosen."""
    for each in (each for each in near if each.slot.confidence == CERTAIN):
        is_new, covers = each.slot.name not in known, _covers(each.span, _span(slot))
        is_longer = covers and each.span != _span(slot)
        if is_longer or (is_new and (covers or each.rank == PATTERN)):
            return True
        if slot.confidence < _TRUSTED and (is_new or covers):
            return True
    return False


def _checked(search: SlotSearch, slot: SlotValue, near: Sequence[SlotMatch]) -> list[SlotValue]:
    """Checks a slot that the expert tagged against the slot's type, which may drop it."""
    kind, read = search.types[slot.name], search.with_values(slot)
    own = [each.slot for each in near if each.slot.name == slot.name]
    is_sole = len(own) == len(near)
    found = [replace(e, confidence=max(e.confidence * is_sole, slot.confidence)) for e in own]
    if any(_covers(_span(each), _span(slot)) for each in own):
        return found
    is_listed = kind.values and kind.values.value_of(slot.value)
    if is_listed or (
        kind.pattern.matches(slot.value) if kind.pattern else read.resolved is not None
    ):
        return [read]
    # A list need not have every value: "New York Mills" is not "New York".
    is_unlisted = kind.values and not kind.pattern and slot.confidence >= _TRUSTED
    if own and not (is_unlisted and len(own) == 1 and _covers(_span(slot), _span(own[0]))):
        return found
    is_another = any(
        e.slot.name != slot.name and _covers(e.span, _span(slot))
        for e in near
        if e.slot.confidence == CERTAIN
    )
    return [] if (kind.pattern and not kind.values) or is_another else [read]


def _covers(outer: Span, inner: Span) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def _without_overlaps(slots: Sequence[SlotValue]) -> list[SlotValue]:
    kept: list[SlotValue] = []
    for slot in sorted(slots, key=lambda s: (s.start - s.end, -s.confidence))[:MOST_SLOTS]:
        if not any(overlap(_span(slot), _span(other)) for other in kept):
            kept.append(slot)
    return kept


def _is_overruled(candidate: SlotMatch, chances: TagChances | None) -> bool:
    slot = candidate.slot
    is_doubtful = slot.confidence < CERTAIN or (
        candidate.rank == BUILT_IN and slot.resolved is None
    )
    if not (is_doubtful and chances):
        return False
    return chances.of_names(candidate.span).get(slot.name, 1.0) < _DOUBTED


def _named(
    search: SlotSearch, rivals: Sequence[SlotMatch], filled: set[str], chances: TagChances | None
) -> SlotValue:
    """Of the slots that one span could fill: by the expert, the words before it, or their order."""
    best = min(each.rank for each in rivals)
    slots = [each.slot for each in rivals if each.rank == best]
    if len(slots) == 1:
        return slots[0]
    known = chances.of_names(_span(slots[0])) if chances else {}
    if (total := sum(known.get(slot.name, 0.0) for slot in slots)) >= _DOUBTED:
        slot = max(slots, key=lambda slot: known.get(slot.name, 0.0))
        return replace(slot, confidence=slot.confidence * known[slot.name] / total)
    slots = _of_likeliest_type(search, slots)
    role = role_in_text(search.text, slots[0].start)
    slots = [slot for slot in slots if search.types[slot.name].role == role] or slots
    slot = max(slots, key=lambda slot: (slot.name not in filled, known.get(slot.name, 0.0)))
    return replace(slot, confidence=slot.confidence / len(slots))


def _of_likeliest_type(search: SlotSearch, slots: Sequence[SlotValue]) -> list[SlotValue]:
    """The 4 of "before 4" is rather a time than a number, but not that of "a table for 4"."""
    is_count = bool(_BEFORE_A_COUNT.search(search.text, max(0, slots[0].start - 8), slots[0].start))

    def merit(slot: SlotValue) -> tuple[bool, float, bool]:
        kind = search.types[slot.name].type
        return (kind == "number") == is_count, slot.confidence, kind == "time"

    best = max(map(merit, slots))
    return [slot for slot in slots if merit(slot) == best]


def _as_range(search: SlotSearch, slots: list[SlotValue]) -> list[SlotValue]:
    """The wording "from A to B" is a surer guide than an expert that saw few ranges."""
    named = {(each.span, each.slot.name): each.slot for each in search.candidates}

    def in_role(slot: SlotValue, role: Role) -> SlotValue | None:
        """The same span as the slot of its kind that has this role, if its words say so too."""
        own = search.types.get(slot.name)
        if not own or role_in_text(search.text, slot.start) != role:
            return None
        alike = [
            n for n, kind in search.types.items() if (kind.type, kind.role) == (own.type, role)
        ]
        found = [named[_span(slot), name] for name in alike if (_span(slot), name) in named]
        return slot if own.role == role else found[0] if len(found) == 1 else None

    for place in range(len(slots) - 1):
        start, end = in_role(slots[place], "start"), in_role(slots[place + 1], "end")
        if start and end:
            slots[place : place + 2] = start, end
    return slots
