"""The job that erases a router. No record of it is stored, so that nothing of the router stays.

Its id holds the router's id, and it has succeeded once the catalog has no note of that id.
"""

import asyncio
import re
import time
from datetime import UTC, datetime

from starlette.concurrency import run_in_threadpool

from hotroute.service.jobs.job import Job
from hotroute.service.replica.tenants import Tenants

_ID = re.compile(r"erase-([0-9a-f]{16})-([0-9]{10})")
_POLL_SECONDS = 0.05


def erasure_in(job_id: str) -> tuple[str, datetime] | None:
    found = _ID.fullmatch(job_id)
    return (found[1], datetime.fromtimestamp(int(found[2]), UTC)) if found else None


async def wait_for_erasing(
    tenants: Tenants, router_id: str, asked_at: datetime, seconds: float
) -> Job:
    """Give the job once it has ended, or as it is after `seconds`."""
    deadline, pause = time.monotonic() + seconds, _POLL_SECONDS
    while unfinished := await run_in_threadpool(tenants.directory.is_erasing, router_id):
        if tenants.replica.draining or (left := deadline - time.monotonic()) <= 0:
            break
        await asyncio.sleep(min(left, pause))
        pause = min(1.5 * pause, 1.0)
    return Job(
        id=f"erase-{router_id}-{int(asked_at.timestamp())}",
        kind="erase",
        domains=[],
        created_at=asked_at.replace(microsecond=0),
        status="queued" if unfinished else "succeeded",
        progress=0 if unfinished else 1,
        device=None,
        model_version=None,
        expert_job=None,
        error=None,
        report=None,
    )
