"""From a request to a stored job, and from the job to its reply."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated

from fastapi import Query, Response
from starlette.concurrency import run_in_threadpool

from hotroute.service.errors import NotFound, StoreError
from hotroute.service.http.encoding import json_reply
from hotroute.service.http.requests import Waiting
from hotroute.service.jobs.record import Job
from hotroute.service.jobs.task import NewJob
from hotroute.service.serving.replica import CATCH_UP_SECONDS, Replica

log = logging.getLogger(__name__)

WaitDep = Annotated[Waiting, Query()]

_LONGEST_SLEEP = 1.0


async def submit(replica: Replica, make: Callable[[], NewJob], waiting: Waiting) -> Job:
    """`make` runs off the event loop, since a large job takes a while to check and to write."""
    job = await run_in_threadpool(lambda: replica.jobs.submit(make(), replica.follower.wanted))
    log.info("Job accepted", extra={"job_id": job.id, "kind": job.kind})
    return await follow(replica, job, waiting.wait or 0)


async def follow(replica: Replica, job: Job, seconds: float) -> Job:
    """The job when it has ended and is served here, or as it stands after that long."""
    deadline = time.monotonic() + seconds
    while not job.ended and not replica.draining and (left := deadline - time.monotonic()) > 0:
        change = replica.next_change()
        with suppress(StoreError, NotFound):  # It was stored, so an outage must not say otherwise.
            job = await run_in_threadpool(replica.jobs.get, job.id)
        if not job.ended:
            with suppress(TimeoutError):
                await asyncio.wait_for(change.wait(), min(left, _LONGEST_SLEEP))
    if job.status == "succeeded":
        left = max(CATCH_UP_SECONDS, deadline - time.monotonic())
        await replica.reaches(job.model_version or 0, left)
    return job


def status_after_waiting(job: Job) -> int:
    return 200 if job.status == "succeeded" else 409 if job.ended else 202


async def write(replica: Replica, make: Callable[[], NewJob], waiting: Waiting) -> Response:
    job = await submit(replica, make, waiting)
    status = 202 if waiting.wait is None else status_after_waiting(job)
    return json_reply(job, status, {"Location": f"/jobs/{job.id}"})
