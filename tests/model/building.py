"""Short ways to make the engine's values in tests and benchmarks. They skip validation."""

from hotroute.model.answer.pipeline import answer_all
from hotroute.model.routing.confidence import REFUSAL_RATE
from hotroute.model.routing.inputs import Inputs
from hotroute.model.routing.words import WordFeatures
from hotroute.model.schema.domain import Domain, Example, Slot
from hotroute.model.schema.query import Query
from hotroute.model.state.state import State


def a_slot(name, start, end, canonical=None):
    return Slot.model_construct(name=name, start=start, end=end, canonical=canonical)


def an_example(utterance, enabled_domains=(), intent=None, slots=None):
    return Example.model_construct(
        utterance=utterance,
        enabled_domains=list(enabled_domains),
        intent=intent,
        slots=None if slots is None else list(slots),
    )


def a_domain(name, examples=(), description="", availability="open"):
    return Domain.model_construct(
        name=name, examples=list(examples), description=description, availability=availability
    )


def a_query(utterance, enabled_domains=(), restrict=False, top_k=3):
    return Query.model_construct(
        utterance=utterance, enabled_domains=list(enabled_domains), restrict=restrict, top_k=top_k
    )


def answers_of(model, queries, refusal_rate=REFUSAL_RATE):
    return [result.answer for result in answer_all(State(model), queries, refusal_rate)]


def plain_inputs(texts, vectors, lists=None):
    """With these vectors in place of an encoder's, and the texts' words as they are."""
    return Inputs(texts, vectors, WordFeatures.of(texts), lists or [()] * len(texts))
