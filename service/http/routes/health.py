"""Probes and metrics. None of them touches the store."""

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from hotroute.service.http.context import ReplicaDep
from hotroute.service.http.encoding import json_reply

router = APIRouter(tags=["health"])


@router.get("/healthz")
async def healthz() -> Response:
    """The process lives."""
    return json_reply({"status": "ok"})


@router.get("/readyz")
async def readyz(replica: ReplicaDep) -> Response:
    """The first model is loaded and warm. An outage of the store does not undo that."""
    version = replica.live().version
    return json_reply({"status": "ready", "model_version": version, **replica.info()})


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(replica: ReplicaDep) -> Response:
    """For Prometheus."""
    return Response(replica.metrics.render(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
