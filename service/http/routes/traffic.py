"""The traffic log: adding to it, and reading it."""

from contextlib import aclosing
from dataclasses import asdict
from datetime import UTC, datetime
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from starlette.concurrency import run_in_threadpool

from hotroute.model.schema.fields import clean_name
from hotroute.model.text.search import Search
from hotroute.service.client.replies import Traffic, Uploaded
from hotroute.service.http.call import READS_STORE, CallDep, TenantDep, run_heavy
from hotroute.service.http.openapi import takes
from hotroute.service.http.replies import json_reply, list_reply
from hotroute.service.http.requests import LoggedMessage, TrafficFilter, TrafficUpload
from hotroute.service.traffic.recorder import Answered
from hotroute.service.traffic.schema import Message

router = APIRouter(tags=["traffic"], dependencies=READS_STORE)

_UPLOAD = {"items": [{"utterance": "do you sell gift cards"}]}


@router.post("/traffic", response_model=Uploaded, openapi_extra=takes(TrafficUpload, _UPLOAD))
async def add_traffic(call: CallDep, tenant: TenantDep) -> Response:
    """Log messages from elsewhere, each with the live model's answer. 409 while the log is off."""
    tenant.recorder.require_on()
    queries = await run_heavy(
        list, map(LoggedMessage.query, (await call.json(TrafficUpload)).items)
    )
    live, answered = tenant.live(), []
    async with aclosing(tenant.pieces(live, queries)) as pieces:
        async for own, results in pieces:
            pairs = zip(queries[own], results, strict=True)
            answered += [Answered.of(query, each.answer, live.version) for query, each in pairs]
    return json_reply({"added": await run_in_threadpool(tenant.recorder.upload, answered)})


@router.get("/traffic", response_model=Traffic)
def list_traffic(tenant: TenantDep, wanted: Annotated[TrafficFilter, Query()]) -> Response:
    """Logged messages, newest first, each with the answer that it got."""
    recorder = tenant.recorder
    recorder.flush()
    domain, since = clean_name(wanted.domain or ""), wanted.since
    start = since.replace(tzinfo=since.tzinfo or UTC).timestamp() if since else 0
    search = Search(wanted.containing) if wanted.containing else None
    status = recorder.traffic.status()
    matching = (
        (number, message)
        for number, message in recorder.traffic.recent(wanted.before)
        if message.at >= start
        and wanted.status in (None, message.status)
        and domain in ("", message.domain)
        and (search is None or message.holds(search))
    )
    found = list(islice(islice(matching, wanted.offset, None), wanted.limit + 1))
    return list_reply(
        "items",
        [_fields(message) for _, message in found[: wanted.limit]],
        next=found[-1][0] + 1 if len(found) > wanted.limit else None,
        kept=status.totals["messages"].count,
        erasures=status.erasures,
    )


def _fields(message: Message) -> dict[str, Any]:
    fields = asdict(message)
    del fields["llm"]
    del fields["id"]
    if not message.context:
        del fields["context"], fields["follow_up"]
    return {"created_at": datetime.fromtimestamp(fields.pop("at"), UTC), **fields}
