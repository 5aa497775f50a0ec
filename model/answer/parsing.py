"""The intent and the slots of an utterance whose domain is known."""

from collections.abc import Sequence
from dataclasses import replace

from hotroute.model.experts.expert import Parse
from hotroute.model.experts.features import EncodedWords
from hotroute.model.schema.answer import SlotValue
from hotroute.model.schema.domain import Example, Slot
from hotroute.model.schema.query import Query
from hotroute.model.slots.choosing import choose
from hotroute.model.slots.replies import Reply
from hotroute.model.slots.search import NO_TYPES, SlotSearch
from hotroute.model.state.state import DomainState
from hotroute.model.text.masking import masking

_NOTHING = Parse(None, [], [])


def search_of(domain: DomainState, query: Query) -> SlotSearch:
    return SlotSearch((domain.slot_types and domain.compiled_types) or NO_TYPES, query)


def parse(
    domain: DomainState, query: Query, words: EncodedWords | None, reply: Reply | None = None
) -> Parse:
    """`words` are needed if the domain has an expert."""
    expert = domain.expert.network if domain.expert and words else None
    parsed = expert.parse(words) if expert and words else _NOTHING
    if not (domain.slot_types or reply):
        return parsed
    search = reply.search if reply else search_of(domain, query)
    # An expert learnt from whole sentences, and what it tags in a bare value means little.
    tagged = [] if reply and reply.is_bare else parsed.slots
    slots = choose(search, tagged, parsed.chances)
    slots = reply.filled(slots) if reply else slots
    slots = list(map(search.no_surer_than_listed, slots))
    if expert:
        slots = [
            replace(s, canonical=s.canonical or expert.canonical(s.name, s.value)) for s in slots
        ]
    return replace(parsed, slots=slots)


def taught_marks(example: Example, utterance: str) -> list[Slot] | None:
    """A correction's slots, if they hold for this utterance: it has the same masked form."""
    if example.slots is None or example.utterance == utterance:
        return example.slots
    masked, example = masking(utterance), example.masked()
    if example.slots is None or example.utterance != masked.text:
        return None
    spans = ((slot, masked.sent_span(slot.start, slot.end)) for slot in example.slots)
    return [slot.replaced(start=start, end=end) for slot, (start, end) in spans]


def taught_slots(domain: DomainState, query: Query, marks: Sequence[Slot]) -> list[SlotValue]:
    """The slots that a correction marked, with the values that their types give."""
    text, search = query.utterance, search_of(domain, query)
    slots = (
        SlotValue(s.name, text[s.start : s.end], s.start, s.end, s.canonical)
        for s in sorted(marks, key=lambda slot: slot.start)
    )
    return [search.capped(search.with_values(slot)) for slot in slots]
