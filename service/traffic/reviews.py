"""Queueing a review of the traffic log: on request, or once enough is new."""

import uuid
from contextlib import suppress

from hotroute.model.changes.kinds import Storable
from hotroute.service.errors import NotFound, Overloaded
from hotroute.service.history.manifest import EMPTY, Manifest
from hotroute.service.jobs.job import Job, JobRecord, dump_payload
from hotroute.service.jobs.queue import Jobs, read_jobs
from hotroute.service.settings import Settings
from hotroute.service.store import Store
from hotroute.service.store.streams import Bounds
from hotroute.service.traffic.schema import DAY, ReviewRequest
from hotroute.service.traffic.traffic_log import TrafficLog

KIND = "review"

_REST_SECONDS = 600
_REST_RATIO = 20  # Automatic reviews take at most a twentieth of a worker's time.
_REQUESTS = Bounds(30 * DAY, 0)


class ReviewPayload(Storable):
    refusal_rate: float
    request: str
    """Random, so that it never counts as a repeat: more may have been logged since the last."""
    keep_numbers: bool = False
    """For a review whose groups nobody will list, so that an earlier listing stays true."""


def newest_review_job(jobs: Jobs, traffic: TrafficLog) -> Job | None:
    with suppress(NotFound):
        if request := traffic.requests.newest():
            return jobs.get(request.job)
    return None


def request_review(
    jobs: Jobs,
    traffic: TrafficLog,
    refusal_rate: float,
    seen: Manifest,
    keep_numbers: bool = False,
    author: str | None = None,
) -> Job:
    """Queue a review, unless one is queued and has not begun."""
    if (job := newest_review_job(jobs, traffic)) and job.status == "queued":
        return job
    payload = dump_payload(
        ReviewPayload(
            refusal_rate=refusal_rate, request=uuid.uuid4().hex, keep_numbers=keep_numbers
        )
    )
    status = traffic.status()
    job = jobs.submit(JobRecord.new(KIND, "background", payload).but(author=author), seen)
    request = ReviewRequest(job.id, status.totals["messages"].appended)
    traffic.requests.append([request], _REQUESTS, status.erasures)
    return job


def tend_traffic(store: Store, settings: Settings) -> None:
    """Remove what is too old, and start a review if enough is new."""
    traffic = TrafficLog(store)
    if settings.traffic_days:
        traffic.keep_for(settings.traffic_days)
    traffic.expire()
    status, last = traffic.status(), traffic.requests.newest()
    kept = status.totals["messages"]
    new = min(kept.count, kept.appended - (last.appended if last else 0))
    if not 0 < settings.review_after <= new:
        return
    for record in read_jobs(store, [last.job] if last else []):
        rest = max(_REST_SECONDS, _REST_RATIO * record.seconds)
        if not record.ended_at or status.now < record.ended_at + rest:
            return
    with suppress(Overloaded):
        request_review(Jobs(store), traffic, settings.refusal_rate, EMPTY, keep_numbers=True)
