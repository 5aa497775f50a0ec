"""`expect`: a reply goes to the domain that asked the question."""

from dataclasses import replace

from hotroute.model.answer.batch import Batch
from hotroute.model.answer.parsing import search_of
from hotroute.model.routing.corrections import Taught
from hotroute.model.routing.decision import Result
from hotroute.model.schema.query import Expectation
from hotroute.model.slots.replies import MaskedReply, Reply
from hotroute.model.text.masking import has_values, mask

BARE_CONFIDENCE, _OTHER_CONFIDENCE = 0.99, 0.6


def apply_expect(batch: Batch) -> None:
    for i, query in enumerate(batch.queries):
        if query.expect:
            batch.results[i] = _expected(batch, i, query.expect)


def _expected(batch: Batch, place: int, expect: Expectation) -> Result:
    """An expectation never gives a domain that the query could not reach without it."""
    query, result, name = batch.queries[place], batch.results[place], expect.domain
    answer = result.answer
    if (domain := batch.state.domains.get(name)) is None:
        unknown = sorted({*answer.unknown_domains, name})
        return result._replace(answer=replace(answer, unknown_domains=unknown))
    if not batch.model.served.reaches(query, name):
        return result
    reply = judge = Reply(search_of(domain, query), expect)
    if batch.model.recipe.masks and has_values(query.utterance):
        masked = query.replaced(utterance=mask(query.utterance))
        judge = MaskedReply(search_of(domain, masked), expect)
    if not judge.is_reply(answer, result.familiarity):
        return result
    batch.replies[place] = reply
    if answer.domain == name and not judge.is_bare:
        return result
    first = Taught(
        batch.scored(place, name), BARE_CONFIDENCE if judge.is_bare else _OTHER_CONFIDENCE
    )
    matched = answer.matched(first.put_first(answer.candidates)[: query.top_k])
    taught = result.taught if answer.domain == name else None
    return result._replace(answer=matched, refused_by=None, taught=taught, is_reply=True)
