"""The model as a whole: its versions, going back to one, and training it again."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response
from starlette.concurrency import run_in_threadpool

from hotroute.model.changes.differences import differences
from hotroute.model.changes.kinds import Rebuild
from hotroute.model.state.codec import definitions_of
from hotroute.service.client.replies import VersionDiff, Versions
from hotroute.service.errors import Forbidden
from hotroute.service.history.log import History
from hotroute.service.history.tags import version_tag
from hotroute.service.http.call import READS_STORE, CallDep, TenantDep, TermsDep
from hotroute.service.http.openapi import MAY_PREVIEW, takes
from hotroute.service.http.replies import WRITE, list_reply
from hotroute.service.http.requests import LARGEST_NUMBER, Previewable, Rebuilding, Recent
from hotroute.service.jobs.job import change_rows
from hotroute.service.jobs.payloads import rebuild_job, restore_job

router = APIRouter(tags=["versions"], dependencies=READS_STORE)

Number = Annotated[int, Path(ge=0, le=LARGEST_NUMBER, openapi_examples={"first": {"value": 1}})]


@router.get("/versions", response_model=Versions)
def list_versions(call: CallDep, tenant: TenantDep, recent: Annotated[Recent, Query()]) -> Response:
    """The retained versions, newest first. The ETag is the newest one's."""
    head = tenant.store.head()  # Read first, so that the tag is never newer than the list.
    found = History(tenant.store).versions(recent.limit)
    for change in (each["change"] for each in found if call.caller.router):
        if "source" in change:  # A router's own key may not learn the names of other routers.
            change["source"]["router"] = None
    reply = list_reply("versions", found)
    reply.headers["ETag"] = version_tag(head.version, head.digest)
    return reply


@router.get("/versions/{version}/diff", response_model=VersionDiff)
def diff_version(tenant: TenantDep, version: Number) -> Response:
    """All that has changed in the domains since that version. Restoring it undoes this."""
    history, fetch = History(tenant.store), tenant.store.get_blobs
    old, newest = history.at(version), history.latest()
    states = (definitions_of(each.content, fetch) for each in (old, newest))
    rows = sorted(differences(next(states), next(states)), key=lambda row: row.name)
    kinds = {"added": "added", "changed": "updated", "deleted": "deleted"}
    names = {key: [row.name for row in rows if row.change == kind] for key, kind in kinds.items()}
    reply = list_reply(
        "changes", change_rows(rows), version=version, newest=newest.version, **names
    )
    reply.headers["ETag"] = version_tag(newest.version, newest.digest)
    return reply


@router.post("/versions/{version}/restore", **WRITE, openapi_extra=MAY_PREVIEW)
async def restore_version(call: CallDep, version: Number, terms: TermsDep) -> Response:
    """Serve an older version again, as a new one. This also works before a replica is ready."""
    terms = terms.with_body(await call.json(Previewable))
    await run_in_threadpool(History(call.tenant.store).at, version)
    return await terms.submit(call.tenant, terms.on(restore_job(version, dry_run=terms.dry_run)))


@router.post("/rebuild", **WRITE, openapi_extra=takes(Rebuilding, {}, required=False))
async def rebuild(call: CallDep, tenant: TenantDep, terms: TermsDep) -> Response:
    """Train the base and every row again from the stored examples, while serving goes on."""
    asked = await call.json(Rebuilding)
    terms = terms.with_body(asked)
    if call.caller.router and asked.encoder not in (None, tenant.info()["encoder"]):
        # A name can be a folder on the server, or a download of any size.
        raise Forbidden("A router's key cannot choose another encoder. The admin key can.")
    model = tenant.follower.live.state.model
    unused = bool(model and model.first and not call.settings.early_exit)
    change = Rebuild(
        **asked.model_dump(exclude=set(Previewable.model_fields)),
        policy=tenant.policy,
        drop_first_stage=unused,
        dry_run=terms.dry_run,
    )
    return await terms.submit(tenant, terms.on(rebuild_job(change)))
