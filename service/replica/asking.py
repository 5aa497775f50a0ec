"""What becomes of deferred answers: each gets a ticket, and the language model is asked."""

import asyncio
from collections.abc import Sequence

from hotroute.model.deferring.auditor import Auditor
from hotroute.model.routing.decision import Result
from hotroute.model.schema.query import Decided, Query
from hotroute.service.llm.choosing import CallFailed, LanguageModel
from hotroute.service.replica.batcher import LiveVersion
from hotroute.service.replica.tenant import Tenant


async def settled(
    tenant: Tenant,
    live: LiveVersion,
    queries: Sequence[Query],
    results: Sequence[Result],
    teaches: Sequence[bool],
) -> Sequence[Result]:
    """A call that fails leaves the local answer, with its ticket."""
    if not (live.rule and tenant.deferral):
        return results
    auditor, model = tenant.deferral.auditor, tenant.language_model
    results = [
        result._replace(answer=auditor.count(query.utterance, result.answer, result.doubt, may))
        for query, result, may in zip(queries, results, teaches, strict=True)
    ]
    places = [i for i, each in enumerate(results) if each.answer.defer and queries[i].llm]
    if model and places:
        asked = (_ask(model, auditor, live, queries[i], results[i]) for i in places)
        decided = {i: q for i, q in zip(places, await asyncio.gather(*asked), strict=True) if q}
        again = await tenant.answer(live, list(decided.values()))
        for place, result in zip(decided, again, strict=True):
            results[place] = result
    return results


async def _ask(
    model: LanguageModel, auditor: Auditor, live: LiveVersion, query: Query, result: Result
) -> Decided | None:
    ticket = auditor.read(result.answer.ticket or "", query.utterance)
    try:
        name = await model.choose(live.state, query, result)
    except CallFailed:
        return None
    auditor.take_back(ticket, query.utterance, name)
    return Decided.of(query, name)
