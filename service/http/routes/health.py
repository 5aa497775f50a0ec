"""Probes and metrics. None of them touches the store."""

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from hotroute.model.runtime.devices import device_fault
from hotroute.service.errors import Unavailable
from hotroute.service.http.call import CallDep, TenantDep
from hotroute.service.http.replies import json_reply
from hotroute.service.replica.replica import Replica
from hotroute.service.replica.scrape import scrape_all, scrape_one

router = APIRouter(tags=["health"])


@router.get("/healthz")
async def healthz(call: CallDep) -> Response:
    """The process lives, and so does its GPU if it has one."""
    _require_device(call.tenants.replica)
    return json_reply({"status": "ok"})


@router.get("/readyz")
async def readyz(tenant: TenantDep) -> Response:
    """The first model is loaded and warm. An outage of the store does not undo that."""
    _require_device(tenant.replica)
    live = tenant.live()
    fields = {"status": "ready", "model_version": live.version, **tenant.info()}
    fields |= {name: value for name, value in tenant.defaults._asdict().items() if value}
    if tenant.deferral and tenant.language_model:
        fields["llm"] = True
    if live.early_exit:
        stage = live.state.model and live.state.model.first
        fields["early_exit_share"] = stage.exits.share if stage else None
    return json_reply(fields)


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(call: CallDep) -> Response:
    """For Prometheus. Under a router's prefix, or with its key, only that router's series.

    With an API key, no series names a domain that is `enabled_only` or `never`.
    """
    alone = call.target.prefixed or call.caller.router is not None
    every_name = call.caller.sees_every_name
    page = scrape_one(call.tenant, every_name) if alone else scrape_all(call.tenants, every_name)
    return Response(page, media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _require_device(replica: Replica) -> None:
    if fault := device_fault(replica.encoders.runtime):
        raise Unavailable(fault)
