"""Managing routers and their keys. Only the admin key of the environment may."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Response
from starlette.concurrency import run_in_threadpool

from hotroute.model.changes.kinds import Rebuild
from hotroute.model.changes.plan import check_count
from hotroute.model.encoders.base import AUTO, BILSTM, EncoderSpec
from hotroute.model.errors import EncoderError
from hotroute.model.state.codec import definitions_of
from hotroute.service.client.replies import Key, Keys, NewKey, RouterInfo, RouterList
from hotroute.service.errors import Conflict, Invalid, NewerFormat, RouterNotFound, StoreCorrupt
from hotroute.service.history.log import History
from hotroute.service.history.manifest import EMPTY
from hotroute.service.http.call import Call, CallDep, TenantsDep, Terms, TermsDep
from hotroute.service.http.erasing import wait_for_erasing
from hotroute.service.http.openapi import MAY_PREVIEW, takes
from hotroute.service.http.replies import WRITE, job_reply, json_reply, list_reply
from hotroute.service.http.requests import Copying, KeyWanted, NamePage, Previewable
from hotroute.service.jobs import erasure
from hotroute.service.jobs.job import Job, JobRecord, report_of_emptying
from hotroute.service.jobs.payloads import CopyPayload, copy_job, rebuild_job
from hotroute.service.jobs.queue import Unfinished
from hotroute.service.replica.tenants import Tenants
from hotroute.service.routers.record import RouterRecord, RouterSettings, StoredKey, check_name
from hotroute.service.store import Store
from hotroute.service.traffic import reviews

router = APIRouter(prefix="/routers", tags=["routers"])

Name = Annotated[str, Path(alias="router", openapi_examples={"shop": {"value": "shop"}})]

_SETTINGS = {"refusal_rate": 0.05, "limits": {"max_domains": 100, "requests_per_second": 50}}


@router.get("", response_model=RouterList)
def list_routers(tenants: TenantsDep, page: Annotated[NamePage, Query()]) -> Response:
    """The routers, by name."""
    names = [name for name in tenants.directory.names() if name.startswith(page.prefix)]
    found = _describe(tenants, names[page.offset : page.offset + page.limit], counts=page.counts)
    return list_reply("routers", found, total=len(names))


@router.get("/{router}", response_model=RouterInfo)
def get_router(tenants: TenantsDep, name: Name) -> Response:
    """Its settings, counts, size and last use."""
    return json_reply(_describe_one(tenants, name))


@router.put(
    "/{router}",
    response_model=RouterInfo,
    openapi_extra=takes(RouterSettings, _SETTINGS, required=False),
)
async def put_router(call: CallDep, tenants: TenantsDep, name: Name) -> Response:
    """Create it, or change its settings. Another encoder or recipe starts a rebuild."""
    check_name(name)
    settings, job = await call.json(RouterSettings), None
    if settings.encoder and settings.encoder not in (AUTO, BILSTM):
        try:
            await asyncio.to_thread(tenants.replica.encoders.open, EncoderSpec(settings.encoder))
        except EncoderError as error:
            raise Invalid(str(error), code=error.code, field="encoder") from None
    before = await tenants.record(name)
    await run_in_threadpool(tenants.directory.put, name, settings)
    await tenants.reread(name)
    if before and "traffic_days" in settings.model_fields_set:  # The next clean-up applies it.
        await run_in_threadpool(tenants.directory.catalog.mark, ["clean"], [name])
    if before and (settings.encoder or settings.recipe):
        job = await _rebuild_if_changed(call, before, settings)
    return json_reply(await run_in_threadpool(_describe_one, tenants, name) | {"job": job})


@router.delete("/{router}", **WRITE, openapi_extra=MAY_PREVIEW)
async def erase_router(call: CallDep, tenants: TenantsDep, name: Name, terms: TermsDep) -> Response:
    """Its routes and keys stop at once. The job then erases all of it, history included."""
    terms = terms.with_body(await call.json(Previewable))
    terms.refuse_replay()
    record, report = await run_in_threadpool(_prepare_erasing, tenants, name, terms)
    if not terms.dry_run:
        record = await run_in_threadpool(tenants.directory.begin_erasing, name)
        await tenants.reread(name)
    job = await wait_for_erasing(tenants, record.id, datetime.now(UTC), terms.wait or 0)
    more = {"report": report, "message": terms.message, "author": call.caller.author}
    return job_reply(job.model_copy(update=more), terms.wait)


@router.post("/{router}/copy", **WRITE, openapi_extra=takes(Copying, {"to": "shop-live"}))
async def copy_router(call: CallDep, tenants: TenantsDep, name: Name, terms: TermsDep) -> Response:
    """Make its model the next version of another router, which is created if need be.

    The job is the other router's. That one keeps its corrections, settings, keys and history.
    """
    asked = await call.json(Copying)
    terms = terms.with_body(asked)
    asked = asked.replaced(dry_run=terms.dry_run)
    if check_name(asked.to, "to") == name:
        raise Invalid("A router cannot be copied to itself. Restore a version instead.", field="to")
    payload, counts = await run_in_threadpool(_prepare_copy, tenants, name, asked, terms)
    await tenants.reread(asked.to)
    async with tenants.using(name if payload.to_new_router else asked.to) as target:
        policy = target.policy
        check_count(len(counts), policy.max_domains, "domains")
        check_count(max(counts, default=0), policy.max_examples, "examples")
        copy = copy_job(payload.model_copy(update={"policy": policy}))
        if payload.to_new_router:  # The source runs the job, and its tag and log do not apply.
            terms = replace(terms, if_match=None, replay=False)
        return await terms.submit(target, terms.on(copy))


@router.post(
    "/{router}/keys", response_model=NewKey, openapi_extra=takes(KeyWanted, {"role": "api"})
)
async def add_key(call: CallDep, tenants: TenantsDep, name: Name) -> Response:
    """A key that reaches this router alone. It is shown only this once."""
    role = (await call.json(KeyWanted)).role
    if not tenants.replica.settings.admin_key:
        raise Conflict(
            "The service has no admin key, so a request with no key may do everything, and a "
            "router's key would guard nothing. Set HOTROUTE_ADMIN_KEY, and restart it.",
            code="no_admin_key",
        )
    key, stored = await run_in_threadpool(tenants.directory.add_key, name, role)
    await tenants.reread(name)
    return json_reply(_describe_key(stored) | {"key": key}, headers={"Cache-Control": "no-store"})


@router.get("/{router}/keys", response_model=Keys)
def list_keys(tenants: TenantsDep, name: Name) -> Response:
    """The ids and roles of its keys."""
    return json_reply({"keys": list(map(_describe_key, tenants.directory.get(name).keys))})


@router.delete("/{router}/keys/{id}", response_model=Key)
def revoke_key(tenants: TenantsDep, name: Name, id: str) -> Response:
    """It stops working here at once, and on every replica within seconds."""
    revoked = tenants.directory.revoke(name, id)
    tenants.records.forget_key(name, id)
    return json_reply(_describe_key(revoked))


def _describe_one(tenants: Tenants, name: str) -> dict[str, Any]:
    for found in _describe(tenants, [tenants.directory.get(name).name]):
        return found
    raise RouterNotFound


async def _rebuild_if_changed(
    call: Call, before: RouterRecord, wanted: RouterSettings
) -> Job | None:
    """The earlier setting counts too, since a rebuild toward it may still be queued."""
    async with call.tenants.using(before.name) as tenant:
        used, asked = tenant.info(), {"encoder": wanted.encoder, "recipe": wanted.recipe}
        state = tenant.live().state
        if wanted.encoder == AUTO and not (state.encoder_is_named or state.unread_domains):
            used = used | {"encoder": AUTO}
        changed: dict[str, Any] = {
            k: v for k, v in asked.items() if v and not v == used[k] == before.settings.get(k, v)
        }
        if not (changed and state.model):
            return None
        job = rebuild_job(Rebuild(policy=tenant.policy, **changed))
        return await tenant.wait(await tenant.submit(job.but(author=call.caller.author)), 0)


def _prepare_erasing(
    tenants: Tenants, name: str, terms: Terms
) -> tuple[RouterRecord, dict[str, Any] | None]:
    """Give the router and a report of what it holds. A damaged one has none, but is erased."""
    record, report = tenants.directory.erasable(name), None
    with tenants.directory.store_of(record) as store, suppress(StoreCorrupt, NewerFormat):
        newest = History(store).latest()
        if precondition := terms.precondition():
            precondition.check(newest)
        report = report_of_emptying(definitions_of(newest.content, store.get_blobs))
    return record, report


def _prepare_copy(
    tenants: Tenants, name: str, asked: Copying, terms: Terms
) -> tuple[CopyPayload, list[int]]:
    """What to copy, and how many examples each of its domains has. The target then exists."""
    directory = tenants.directory
    source, is_new = directory.get(name), directory.find([asked.to]) == [None]
    with directory.store_of(source) as store:
        history, (_, waiting) = History(store), Unfinished(store).read()
        manifest = history.latest() if asked.version is None else history.at(asked.version)
    to_new_router = is_new and asked.dry_run
    # A job in the source's own lane cannot wait for one that will be installed after it.
    awaited = (r for r in waiting if r.kind != reviews.KIND and not (to_new_router and _is_slow(r)))
    after = [] if asked.version else [record.id for record in awaited]
    if not (manifest.version or after):
        raise Conflict("The router has no version to copy. Add a domain to it first.")
    if is_new and (precondition := terms.precondition()):
        precondition.check(EMPTY)
    if not asked.dry_run:
        directory.create(asked.to, source.settings)
        directory.note_copy(source, asked.to)
    payload = CopyPayload(
        router_id=source.id,
        router=name,
        version=manifest.version,
        after=after,
        replace=asked.replace,
        dry_run=asked.dry_run,
        to_new_router=to_new_router,
    )
    return payload, [note["example_count"] for note in manifest.content.notes.values()]


def _is_slow(record: JobRecord) -> bool:
    return record.lane == "background" or record.kind == erasure.KIND


def _describe(
    tenants: Tenants, names: Sequence[str], *, counts: bool = True
) -> list[dict[str, Any]]:
    """This loads no router. One that is erased meanwhile is left out."""
    directory, found = tenants.directory, []
    uses = directory.catalog.marks("used", names)
    for record, used in zip(directory.find(names), uses, strict=True):
        if record is None:
            continue
        fields: dict[str, Any] = {
            "name": record.name,
            "created_at": record.created_at if record.id else None,
            "last_used_at": _last_use(tenants, record, used / 1e6),
            **dict.fromkeys(RouterSettings.model_fields) | {"limits": {}} | record.settings,
            "llm": record.uses_llm,
            "keys": len(record.keys),
        }
        with suppress(RouterNotFound), directory.store_of(record) as store:
            found.append(fields | _counts(store) if counts else fields)
    return found


def _describe_key(key: StoredKey) -> dict[str, Any]:
    return key.model_dump(include={"id", "role", "created_at"})


def _last_use(tenants: Tenants, record: RouterRecord, reported: float) -> datetime | None:
    here = tenants.loaded.get(record.name)
    if here and here.used_at:
        reported = max(reported, time.time() - (time.monotonic() - here.used_at))
    return datetime.fromtimestamp(round(reported), UTC) if reported else None


def _counts(store: Store) -> dict[str, Any]:
    traffic = sum(totals.size for totals in store.streams.status().totals.values())
    counts = {
        "bytes": store.blob_bytes() + traffic,
        "queued_jobs": sum(map(len, store.queue().lanes.values())),
    }
    with suppress(StoreCorrupt):  # One damaged router must not hide the list.
        newest = History(store).latest()
        examples = [note["example_count"] for note in newest.content.notes.values()]
        counts |= {"model_version": newest.version, "domains": len(examples)}
        counts["examples"] = sum(examples)
    return counts
