"""The model as a whole: its versions, going back to one, and training it again."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from hotroute.service.client.replies import Versions
from hotroute.service.history.log import History
from hotroute.service.http.context import ContextDep
from hotroute.service.http.encoding import json_reply
from hotroute.service.http.openapi import takes
from hotroute.service.http.replies import WRITE
from hotroute.service.http.requests import LARGEST_NUMBER, Rebuilding, Recent
from hotroute.service.http.submit import WaitDep, write
from hotroute.service.jobs.payloads import Rebuild, Restore
from hotroute.service.jobs.task import NewJob

router = APIRouter(tags=["versions"])

Number = Annotated[int, Path(ge=0, le=LARGEST_NUMBER, openapi_examples={"first": {"value": 1}})]


@router.get("/versions", response_model=Versions)
def list_versions(call: ContextDep, recent: Annotated[Recent, Query()]) -> Response:
    """The retained versions, newest first."""
    return json_reply({"versions": History(call.replica.store).versions(recent.limit)})


@router.post("/versions/{version}/restore", **WRITE)
async def restore_version(call: ContextDep, version: Number, waiting: WaitDep) -> Response:
    """Serve an older version again, as a new one. This also works before a replica is ready."""

    def make() -> NewJob:
        History(call.replica.store).at(version)
        return Restore(version=version).job()

    return await write(call.replica, make, waiting)


@router.post("/rebuild", **WRITE, openapi_extra=takes(Rebuilding, {}, required=False))
async def rebuild(call: ContextDep, waiting: WaitDep) -> Response:
    """Train the base and every row again from the stored examples, while serving goes on."""
    asked = await call.json(Rebuilding)
    return await write(call.replica, Rebuild(**asked.model_dump()).job, waiting)
