"""From a request to a stored job, and from the job to its reply."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Annotated

from fastapi import Query, Response
from starlette.concurrency import run_in_threadpool

from hotroute.model.changes.kinds import Policy
from hotroute.model.state.state import State
from hotroute.service.errors import (
    NotFound,
    PreconditionFailed,
    RouterNotFound,
    StoreError,
    Unavailable,
)
from hotroute.service.http.encoding import json_reply
from hotroute.service.http.requests import Waiting
from hotroute.service.jobs.job import Job, JobRecord
from hotroute.service.jobs.queue import Jobs
from hotroute.service.replica.served import CATCH_UP_SECONDS, ServedRouter

log = logging.getLogger(__name__)

WaitDep = Annotated[Waiting, Query()]

_LONGEST_SLEEP = 1.0


class Submitter:
    """It reports a job as `succeeded` only once this replica serves the job's version."""

    def __init__(self, jobs: Jobs, policy: Policy, served: ServedRouter, prefix: str) -> None:
        self._prefix = prefix
        self.jobs, self.policy, self._served = jobs, policy, served

    def live_state(self) -> State:
        return self._served.live().state

    async def reply(
        self,
        make: Callable[[], JobRecord],
        waiting: Waiting,
        more: Mapping[str, object] | None = None,
    ) -> Response:
        """`more` holds fields to send beside the job's own."""
        return await self.reply_with(partial(self._store, make), waiting, more)

    async def reply_with(
        self, store: Callable[[], Job], waiting: Waiting, more: Mapping[str, object] | None = None
    ) -> Response:
        """For a route that queues its job itself."""
        job = await self._accept(store, waiting)
        status = 202 if waiting.wait is None else status_after_waiting(job)
        return json_reply(
            {**vars(job), **(more or {})}, status, {"Location": f"{self._prefix}/jobs/{job.id}"}
        )

    async def submit(self, make: Callable[[], JobRecord], waiting: Waiting) -> Job:
        """`make` runs off the event loop, since a large job takes a while to check and to write."""
        return await self._accept(partial(self._store, make), waiting)

    def _store(self, make: Callable[[], JobRecord]) -> Job:
        return self.jobs.submit(make(), self._served.follower.wanted)

    async def _accept(self, store: Callable[[], Job], waiting: Waiting) -> Job:
        job = await run_in_threadpool(store)
        log.info("Job accepted", extra={"job_id": job.id, "kind": job.kind})
        return await self.follow(job, waiting.wait or 0)

    async def follow(self, job: Job, seconds: float) -> Job:
        """The job when it has ended and is served here, or as it stands after that long."""
        served, deadline = self._served, time.monotonic() + seconds
        while (
            not job.ended
            and not served.replica.draining
            and (left := deadline - time.monotonic()) > 0
        ):
            change = served.next_change()
            job = await run_in_threadpool(self._as_now, job)
            if not job.ended:
                with suppress(TimeoutError):
                    await asyncio.wait_for(change.wait(), min(left, _LONGEST_SLEEP))
        if job.model_version:
            # After a failover, the version served here may only share its number.
            with suppress(StoreError):
                await run_in_threadpool(served.follower.check_store)
        version, left = job.model_version or 0, max(CATCH_UP_SECONDS, deadline - time.monotonic())
        if not await served.reaches(version, left) and served.follower.cannot_load(version):
            raise Unavailable(
                f"Job {job.id} made version {version}, but this replica cannot load it, and serves "
                f"version {served.follower.live.version}. Its log says why.",
                code="version_not_served",
            )
        return self.as_seen_here(job)

    def _as_now(self, job: Job) -> Job:
        try:
            return self.jobs.get(job.id)
        except RouterNotFound:
            raise
        except (StoreError, NotFound):  # It was stored, whatever an outage says now.
            return job

    def as_seen_here(self, job: Job) -> Job:
        is_served = self._served.follower.serves(job.model_version or 0)
        return job if is_served else job.model_copy(update={"status": "running"})


def status_after_waiting(job: Job) -> int:
    if job.error and job.error.code == PreconditionFailed.code:
        return PreconditionFailed.status
    return 200 if job.status == "succeeded" else 409 if job.ended else 202
