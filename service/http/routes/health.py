"""Probes and metrics. None of them touches the store."""

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from hotroute.service.http.context import ContextDep
from hotroute.service.http.encoding import json_reply

router = APIRouter(tags=["health"])


@router.get("/healthz")
async def healthz() -> Response:
    """The process lives."""
    return json_reply({"status": "ok"})


@router.get("/readyz")
async def readyz(call: ContextDep) -> Response:
    """The first model is loaded and warm. An outage of the store does not undo that."""
    version = call.replica.served().manifest.version
    return json_reply({"status": "ready", "model_version": version, **call.replica.info()})


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(call: ContextDep) -> Response:
    """For Prometheus."""
    return Response(call.replica.metrics.render(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
