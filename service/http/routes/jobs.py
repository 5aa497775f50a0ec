"""Watching and cancelling jobs."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from starlette.concurrency import run_in_threadpool

from hotroute.model.schema.fields import clean_name
from hotroute.service.errors import Conflict
from hotroute.service.http.call import READS_STORE, CallDep, TenantDep, WaitDep, run_heavy
from hotroute.service.http.erasing import erasure_in, wait_for_erasing
from hotroute.service.http.replies import (
    WRITE,
    JobList,
    json_reply,
    list_reply,
    status_after_waiting,
)
from hotroute.service.http.requests import JobFilter
from hotroute.service.jobs.job import Job, abridged
from hotroute.service.traffic.replays import with_quotes

router = APIRouter(tags=["jobs"], dependencies=READS_STORE)

_AFTER_WAITING = {409: WRITE["responses"][409], 202: {"model": Job}}


@router.get("/jobs", response_model=JobList)
async def list_jobs(tenant: TenantDep, wanted: Annotated[JobFilter, Query()]) -> Response:
    """Unfinished jobs, then ended ones; each with the newest first."""
    domain = clean_name(wanted.domain or "") or None
    jobs = await run_in_threadpool(tenant.jobs.recent, domain, wanted.status, wanted.limit)
    await tenant.reaches(max((job.model_version or 0 for job in jobs), default=0))

    def listed(job: Job) -> Job:
        job = with_quotes(tenant.as_seen_here(job), None)
        return job.model_copy(update={"report": job.report and abridged(job.report)})

    return await run_heavy(lambda: list_reply("jobs", list(map(listed, jobs))))


@router.get("/jobs/{id}", response_model=Job, responses=dict(_AFTER_WAITING.items()))
async def get_job(call: CallDep, tenant: TenantDep, id: str, waiting: WaitDep) -> Response:
    """One job. With `wait`, the status is that of a write that waited."""
    if call.caller.router is None and (erasure := erasure_in(id)):
        job = await wait_for_erasing(call.tenants, *erasure, waiting.wait or 0)
    else:
        job = await run_in_threadpool(tenant.jobs.get, id)
        job = await tenant.wait(job, waiting.wait)
    return json_reply(job, 200 if waiting.wait is None else status_after_waiting(job))


@router.delete("/jobs/{id}", response_model=Job)
def cancel_job(tenant: TenantDep, id: str) -> Response:
    """Cancel a job that has not ended. It then changes nothing."""
    if erasure_in(id):
        raise Conflict("Erasing a router cannot be cancelled.")
    return json_reply(tenant.jobs.cancel(id))
