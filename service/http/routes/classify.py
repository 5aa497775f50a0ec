"""Routing utterances."""

from collections.abc import Sequence
from contextlib import aclosing, suppress
from typing import Any

from fastapi import APIRouter, Response
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool

from hotroute.model.answer.details import Detail, details
from hotroute.model.answer.explain import explain, nearest_examples, refusing_example
from hotroute.model.routing.decision import Result
from hotroute.model.schema import answer as schema
from hotroute.service.client.replies import Answer, Answers
from hotroute.service.errors import StoreError, TooLarge
from hotroute.service.http.access import Role
from hotroute.service.http.call import CallDep, TenantDep, run_heavy
from hotroute.service.http.openapi import takes
from hotroute.service.http.replies import json_reply, pieces_reply
from hotroute.service.http.requests import Classification, Classifications
from hotroute.service.replica.asking import settled, settled_pieces
from hotroute.service.replica.batcher import LiveVersion
from hotroute.service.replica.tenant import Tenant

router = APIRouter(tags=["classify"])

_LARGEST_REPLY = 64 << 20
_ONE = {"utterance": "do I need a coat in Oslo", "enabled_domains": ["music", "weather"]}
_MANY = {"items": [_ONE, {"utterance": "wake me up at six", "top_k": 1}]}


@router.post("/classify", response_model=Answer, openapi_extra=takes(Classification, _ONE))
async def classify(call: CallDep) -> Response:
    """Route one utterance."""
    return json_reply(await answer(call.tenant, call.role, await call.json(Classification)))


@router.post("/classify/batch", response_model=Answers, openapi_extra=takes(Classifications, _MANY))
async def classify_batch(call: CallDep, tenant: TenantDep) -> Response:
    """Route many utterances, all under one version."""
    items, pieces = (await call.json(Classifications)).items, []
    live, size = tenant.deferring(await _version_for(tenant, items)), 0
    async with aclosing(settled_pieces(tenant, live, items, [i.log for i in items])) as answered:
        async for own, results in answered:
            pieces.append(to_json(await _replies(tenant, call.role, live, items[own], results)))
            if (size := size + len(pieces[-1])) > _LARGEST_REPLY:
                raise TooLarge(
                    f"The reply is over the limit of {_LARGEST_REPLY >> 20} MiB. Send fewer items, "
                    "or ask for less of each."
                )
    if len(pieces) <= 1:
        return pieces_reply("results", pieces)
    return await run_heavy(pieces_reply, "results", pieces)


async def answer(
    tenant: Tenant, role: Role, item: Classification, *, defers: bool = True
) -> dict[str, Any]:
    items = [item]
    live = await _version_for(tenant, items)
    live = tenant.deferring(live) if defers else live
    results: Sequence[Result] = await tenant.answer(live, items)
    if live.rule:
        results = await settled(tenant, live, items, results, [item.log])
    return (await _replies(tenant, role, live, items, results))[0]


async def _version_for(tenant: Tenant, items: Sequence[Classification]) -> LiveVersion:
    least = max((item.min_version or 0 for item in items), default=0)
    return await tenant.live_from(least) if least else tenant.live()


async def _replies(
    tenant: Tenant,
    role: Role,
    live: LiveVersion,
    items: Sequence[Classification],
    results: Sequence[Result],
) -> list[dict[str, Any]]:
    tenant.metrics.count_answers(result.answer for result in results)
    replies = [reply_fields(result.answer, live.version) for result in results]
    for item, result, reply in zip(items, results, replies, strict=True):
        # Don't log bare replies such as "7 pm": out of context they look out of scope.
        if item.log and tenant.recorder.on and not (item.expect and result.is_reply):
            tenant.recorder.record(item, result.answer, live.version)
        if item.include:
            await _include(tenant, live, item.include, reply["candidates"])
        if item.explain:
            reply["explanation"] = why = explain(live.state, item, result)
            why["refused_by"] = refusing_example(result) if role == Role.ADMIN else None
            if role == Role.ADMIN and not tenant.follower.store_error:
                with suppress(StoreError):
                    why["examples"] = await run_in_threadpool(nearest_examples, live.state, result)
    return replies


async def _include(
    tenant: Tenant, live: LiveVersion, include: list[Detail], candidates: list[dict[str, Any]]
) -> None:
    names = [each["domain"] for each in candidates if "metadata" in include]
    if (metadata := tenant.metadata.held(live.state, names)) is None:
        metadata = await run_in_threadpool(tenant.metadata.read, live.state, names)
    for each in candidates:
        each |= details(live.state, each["domain"], include, metadata.__getitem__)


def reply_fields(answer: schema.Answer, version: int) -> dict[str, Any]:
    fields = _parsed(answer)
    if (parts := fields.pop("parts")) is not None:
        fields["parts"] = list(map(_parsed, parts))
    if not answer.stage:
        del fields["stage"]
    if not answer.ticket:
        del fields["ticket"]
    if answer.follow_up is None:
        del fields["follow_up"], fields["carried_slots"]
    else:
        fields["carried_slots"] = _slots(answer.carried_slots)
    fields["candidates"] = [
        vars(each) | {"confidence": round(each.confidence, 6), "score": round(each.score, 6)}
        for each in answer.candidates
    ]
    fields["model_version"] = version
    return fields


def _parsed(answer: schema.Answer | schema.Part) -> dict[str, Any]:
    fields = _rounded(answer)
    if answer.intent:
        fields["intent"] = _rounded(answer.intent)
    if not answer.negated:
        del fields["negated"]
    fields["slots"] = _slots(answer.slots)
    return fields


def _slots(slots: Sequence[schema.SlotValue]) -> list[dict[str, Any]]:
    return [{key: v for key, v in _rounded(slot).items() if v is not None} for slot in slots]


def _rounded(
    part: schema.Answer | schema.Part | schema.Intent | schema.SlotValue,
) -> dict[str, Any]:
    return vars(part) | {"confidence": round(part.confidence, 6)}
