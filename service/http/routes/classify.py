"""Routing utterances."""

from collections.abc import Sequence
from typing import Any

from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool

from hotroute.service.client.replies import Answer, Answers
from hotroute.service.http.access import Role
from hotroute.service.http.context import ContextDep, RequestContext
from hotroute.service.http.encoding import json_reply
from hotroute.service.http.openapi import takes
from hotroute.service.http.requests import Classification, Classifications
from hotroute.service.serving.explaining import explain

router = APIRouter(tags=["classify"])

_ONE = {"utterance": "do I need a coat in Oslo", "enabled_domains": ["music", "weather"]}
_MANY = {"items": [_ONE, {"utterance": "wake me up at six", "top_k": 1}]}


@router.post("/classify", response_model=Answer, openapi_extra=takes(Classification, _ONE))
async def classify(call: ContextDep) -> Response:
    """Route one utterance."""
    (reply,) = await answer(call, [await call.json(Classification)])
    return json_reply(reply)


@router.post("/classify/batch", response_model=Answers, openapi_extra=takes(Classifications, _MANY))
async def classify_batch(call: ContextDep) -> Response:
    """Route many utterances, all under one version."""
    return json_reply({"results": await answer(call, (await call.json(Classifications)).items)})


async def answer(call: RequestContext, items: Sequence[Classification]) -> list[dict[str, Any]]:
    replica, queries = call.replica, [item.query() for item in items]
    least = max((item.min_version or 0 for item in items), default=0)
    served = await replica.served_from(least) if least else replica.served()
    results = await replica.answer(served, queries)
    replica.metrics.count_answers(results)
    for item, query, result in zip(items, queries, results, strict=True):
        if item.explain:
            may_read = call.role == Role.ADMIN and not replica.follower.store_error
            result.reply["explanation"] = (
                await run_in_threadpool(explain, served, query, result, replica.store.get_blobs)
                if may_read
                else explain(served, query, result, None)
            )
    return [result.reply for result in results]
