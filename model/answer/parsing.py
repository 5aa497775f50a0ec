"""The intent and the slots of an utterance whose domain is known."""

from collections.abc import Sequence
from dataclasses import replace

from hotroute.model.answer.batch import Batch
from hotroute.model.experts.expert import Parse
from hotroute.model.experts.features import EncodedWords, encode_words
from hotroute.model.learning.model import Model
from hotroute.model.routing.confidence import SUREST
from hotroute.model.routing.decision import Result
from hotroute.model.schema.answer import Intent, SlotValue
from hotroute.model.schema.domain import Example, Slot
from hotroute.model.schema.query import Query
from hotroute.model.slots.choosing import choose
from hotroute.model.slots.replies import Reply
from hotroute.model.slots.search import NO_TYPES, SlotSearch
from hotroute.model.state.state import DomainState
from hotroute.model.text.edits import EditedText
from hotroute.model.text.masking import mask, masking
from hotroute.model.text.stand_ins import made_up_edits

_NOTHING = Parse(None, [], [])


def find_slots(batch: Batch) -> None:
    """Add the intent and the slots, where the winning domain has an expert or slot types."""
    domains = batch.state.domains
    for i, result in enumerate(batch.results):
        if (name := result.answer.domain) and (domain := domains.get(name)):
            if domain.expert or domain.slot_types or i in batch.replies:
                result = batch.results[i] = _parsed(batch, i, domain)
            if result.taught:
                batch.results[i] = _as_taught(domain, batch.queries[i], result, result.taught)


def _parsed(batch: Batch, place: int, domain: DomainState) -> Result:
    model, query, result = batch.model, batch.queries[place], batch.results[place]
    text, encoded, words, anonymous = batch.texts[place], batch.encoded, None, None
    if domain.expert and text.unmasked:
        words, anonymous = _words_with_values(model, query.utterance)
    elif domain.expert and encoded.tokens:
        words = encode_words(text, model.encoder, encoded.tokens[place], encoded.truncated[place])
    parsed = parse(domain, query, words, batch.replies.get(place))
    if domain.expert and anonymous:
        parsed = replace(parsed, intent=domain.expert.network.intent(anonymous))
    answer = replace(result.answer, intent=parsed.intent, slots=parsed.slots)
    return result._replace(answer=answer, attended=parsed.attended if words else None)


def _words_with_values(model: Model, utterance: str) -> list[EncodedWords]:
    """The router's encoding has no masked value, so an expert needs two of its own.

    Slots are read from the text as sent. The intent is read with made-up values, so that it is the
    same for the masked form.
    """
    masked = mask(utterance)
    both = utterance, EditedText.of(masked, made_up_edits(masked)).text
    texts = [model.features.tidy(text) for text in both]
    encoded = model.encoder.encode([each.text for each in texts], states=True)
    each = zip(texts, encoded.tokens or (), encoded.truncated, strict=True)
    return [encode_words(text, model.encoder, tokens, cut) for text, tokens, cut in each]


def _as_taught(domain: DomainState, query: Query, result: Result, example: Example) -> Result:
    """A correction's own intent and slots hold at once, whatever the expert says."""
    answer = result.answer
    if example.intent is not None:
        answer = replace(answer, intent=Intent(example.intent, SUREST))
    if (marks := taught_marks(example, query.utterance)) is not None:
        answer = replace(answer, slots=taught_slots(domain, query, marks))
    return result._replace(answer=answer)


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
