"""`expect`: a reply goes to the domain that asked the question."""

from collections.abc import Sequence
from dataclasses import replace

from hotroute.model.answer.parsing import search_of
from hotroute.model.routing.corrections import Taught
from hotroute.model.routing.decision import Result
from hotroute.model.routing.shortlist import ScoredRow
from hotroute.model.schema.query import Query
from hotroute.model.slots.replies import MaskedReply, Reply
from hotroute.model.state.state import State
from hotroute.model.text.masking import has_values, mask

BARE_CONFIDENCE, _OTHER_CONFIDENCE = 0.99, 0.6


def expected(
    state: State, query: Query, result: Result, rows: Sequence[ScoredRow]
) -> tuple[Result, Reply | None]:
    """`result` is what the query gets with nothing expected, and `rows` has the expected domain.

    An expectation never gives a domain that the query could not reach without it.
    """
    if query.expect is None or state.model is None:
        return result, None
    name, answer = query.expect.domain, result.answer
    if name not in state.domains:
        unknown = sorted({*answer.unknown_domains, name})
        return result._replace(answer=replace(answer, unknown_domains=unknown)), None
    if not state.model.served.reaches(query, name):
        return result, None
    reply = judge = Reply(search_of(state.domains[name], query), query.expect)
    if state.model.recipe.masks and has_values(query.utterance):
        masked = query.replaced(utterance=mask(query.utterance))
        judge = MaskedReply(search_of(state.domains[name], masked), query.expect)
    if not judge.is_reply(answer, result.familiarity):
        return result, None
    if answer.domain == name and not judge.is_bare:
        return result, reply
    enabled = state.model.served.enables(query.enabled_domains, name)
    enabled = enabled or state.domains[name].availability == "always"
    row = next(row for row in rows if row.name == name)._replace(enabled=enabled)
    first = Taught(row, BARE_CONFIDENCE if judge.is_bare else _OTHER_CONFIDENCE)
    candidates = first.put_first(answer.candidates)[: query.top_k]
    confidence, taught = candidates[0].confidence, result.taught if answer.domain == name else None
    answer = replace(answer, domain=name, confidence=confidence, status="matched")
    answer = replace(answer, candidates=candidates)
    return result._replace(answer=answer, refused_by=None, taught=taught, is_reply=True), reply
