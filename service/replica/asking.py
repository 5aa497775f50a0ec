"""What becomes of deferred answers: each gets a ticket, and the language model is asked."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from hotroute.model.routing.decision import Result
from hotroute.model.schema.query import Decided, Query
from hotroute.service.replica.batcher import LiveVersion
from hotroute.service.replica.tenant import Tenant
from hotroute.service.tracing import span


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
    if not (model and places):
        return results
    asked, may_read = [(queries[i], results[i]) for i in places], not tenant.follower.store_error
    decided = {}
    with span("language model"):
        chosen = await model.choose_all(tenant.name, live.state, asked, may_read=may_read)
    for at, name in chosen.items():
        query, result = asked[at]
        ticket = auditor.read(result.answer.ticket or "", query.utterance)
        auditor.take_back(ticket, query.utterance, name)
        decided[places[at]] = Decided.of(query, name)
    for place, result in zip(decided, await tenant.answer(live, [*decided.values()]), strict=True):
        results[place] = result
    return results


async def settled_pieces(
    tenant: Tenant, live: LiveVersion, queries: Sequence[Query], teaches: Sequence[bool]
) -> AsyncGenerator[tuple[slice, Sequence[Result]]]:
    """A batch's results in order. Its calls run side by side, and share one timeout."""
    pieces, held = list[slice](), list[Result]()
    asks = live.rule and tenant.language_model
    async with aclosing(tenant.pieces(live, queries)) as answered:
        async for own, results in answered:
            if asks:
                pieces.append(own)
                held += results
            else:
                yield own, await settled(tenant, live, queries[own], results, teaches[own])
    every = await settled(tenant, live, queries, held, teaches) if held else ()
    for own in pieces:
        yield own, every[own]
        await asyncio.sleep(0)  # Other requests run between the pieces.
