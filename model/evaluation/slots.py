"""Scoring a domain's intents, slots and values, as a query would get them."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

from hotroute.model.answer.parsing import parse
from hotroute.model.experts.features import encode_all_words
from hotroute.model.experts.score import Score, score
from hotroute.model.schema.answer import SlotValue, written_forms
from hotroute.model.schema.domain import Domain, Example
from hotroute.model.schema.query import Query
from hotroute.model.state.state import State
from hotroute.model.text.keys import masked_key
from hotroute.model.text.normal import normalise
from hotroute.model.text.words import overlap

_HELD_OUT_EVERY = 5


@dataclass(frozen=True)
class ValueScore:
    """Counts. A marked slot's `canonical` is its right value."""

    typed: int = 0
    """How many slots of a built-in type were found."""
    resolved: int = 0
    """How many of those had a value."""
    wanted: int = 0
    right: int = 0
    wrong: int = 0
    """How many got a wrong value. Those that are neither right nor wrong got none."""

    def __add__(self, other: "ValueScore") -> "ValueScore":
        return ValueScore(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


def hold_out(domain: Domain) -> tuple[Domain, list[Example]]:
    """A fifth of the annotated examples, and the domain without their annotations."""
    kept, held = [], []
    for example in domain.expanded():
        if example.is_annotated() and masked_key(example.utterance) % _HELD_OUT_EVERY == 0:
            held.append(example)
            example = example.replaced(intent=None, slots=None)
        kept.append(example)
    return domain.replaced(examples=kept), held


def measure_slots(
    state: State, name: str, rows: Sequence[Example], asking: Query
) -> tuple[Score, ValueScore]:
    """`asking` gives `now` and `locale`."""
    assert state.model
    domain, texts = state.domains[name], [row.utterance for row in rows]
    words = encode_all_words(texts, state.model.encoder) if domain.expert else [None] * len(rows)
    each = zip(texts, words, strict=True)
    parses = [parse(domain, asking.replaced(utterance=text), own) for text, own in each]
    types = domain.compiled_types.slots if domain.compiled_types else {}
    typed = [s for p in parses for s in p.slots if s.name in types and types[s.name].type]
    values = ValueScore(len(typed), sum(slot.resolved is not None for slot in typed))
    for row, parsed in zip(rows, parses, strict=True):
        values += _values(row, parsed.slots)
    return score(rows, ((p.intent.name if p.intent else None, p.slots) for p in parses)), values


def _values(row: Example, found: Sequence[SlotValue]) -> ValueScore:
    total = ValueScore()
    for marked in (slot for slot in row.slots or () if slot.canonical is not None):
        span, wanted = (marked.start, marked.end), normalise(marked.canonical or "")
        near = [s for s in found if s.name == marked.name and overlap((s.start, s.end), span)]
        given = {normalise(t) for s in near for t in written_forms(s.resolved, s.canonical)}
        right = wanted in given
        total += ValueScore(wanted=1, right=right, wrong=bool(given) and not right)
    return total
