"""Watching and cancelling jobs."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from starlette.concurrency import run_in_threadpool

from hotroute.service.fields import clean_name
from hotroute.service.http.context import ContextDep
from hotroute.service.http.encoding import json_reply
from hotroute.service.http.replies import WRITE, JobList
from hotroute.service.http.requests import JobFilter
from hotroute.service.http.submit import WaitDep, follow, status_after_waiting
from hotroute.service.jobs.record import Job

router = APIRouter(tags=["jobs"])

_AFTER_WAITING = {409: WRITE["responses"][409], 202: {"model": Job}}


@router.get("/jobs", response_model=JobList)
async def list_jobs(call: ContextDep, wanted: Annotated[JobFilter, Query()]) -> Response:
    """Unfinished jobs, then ended ones; each with the newest first."""
    domain = clean_name(wanted.domain or "") or None
    jobs = await run_in_threadpool(call.replica.jobs.recent, domain, wanted.status, wanted.limit)
    await call.replica.reaches(max((job.model_version or 0 for job in jobs), default=0))
    return json_reply({"jobs": jobs})


@router.get("/jobs/{id}", response_model=Job, responses=dict(_AFTER_WAITING.items()))
async def get_job(call: ContextDep, id: str, waiting: WaitDep) -> Response:
    """One job. With `wait`, the status is that of a write that waited."""
    job = await run_in_threadpool(call.replica.jobs.get, id)
    job = await follow(call.replica, job, waiting.wait or 0)
    return json_reply(job, 200 if waiting.wait is None else status_after_waiting(job))


@router.delete("/jobs/{id}", response_model=Job)
def cancel_job(call: ContextDep, id: str) -> Response:
    """Cancel a job that has not ended. It then changes nothing."""
    return json_reply(call.replica.jobs.cancel(id))
