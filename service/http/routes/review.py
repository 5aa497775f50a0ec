"""Reviewing the traffic, and the live accuracy."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from hotroute.model.schema.fields import Strict
from hotroute.service.client.replies import Accuracy, Review
from hotroute.service.http.context import (
    READS_STORE,
    ContextDep,
    RecorderDep,
    ServedDep,
    SubmitterDep,
)
from hotroute.service.http.encoding import json_reply
from hotroute.service.http.openapi import takes
from hotroute.service.http.replies import WRITE
from hotroute.service.http.requests import LARGEST_NUMBER, Recent
from hotroute.service.http.submit import WaitDep
from hotroute.service.jobs.job import Job
from hotroute.service.traffic.accuracy import live_accuracy
from hotroute.service.traffic.labelling import Labelling
from hotroute.service.worker.review import newest_review_job, request_review

router = APIRouter(tags=["traffic"], dependencies=READS_STORE)

_START = {"keep_numbers": False}


class ReviewStart(Strict):
    keep_numbers: bool = Field(
        default=False, description="Groups keep their numbers, and do not count from 1 again."
    )


class ReviewWanted(Recent):
    since: int | None = Field(
        default=None,
        ge=0,
        le=LARGEST_NUMBER,
        description="A version. `moved` then gives the names that have changed from that one on.",
    )


@router.post("/review", **WRITE, openapi_extra=takes(ReviewStart, _START, required=False))
async def start_review(
    call: ContextDep,
    served: ServedDep,
    submitter: SubmitterDep,
    recorder: RecorderDep,
    waiting: WaitDep,
) -> Response:
    """Read the traffic with the live model, in the background. 409 while the log is off."""
    keep_numbers = (await call.json(ReviewStart)).keep_numbers
    recorder.require_on()

    def request() -> Job:
        recorder.flush()
        refusal_rate, seen = served.settings.refusal_rate, served.follower.wanted
        return request_review(submitter.jobs, recorder.traffic, refusal_rate, seen, keep_numbers)

    return await submitter.reply_with(request, waiting)


@router.get("/review", response_model=Review)
def get_review(
    call: ContextDep,
    served: ServedDep,
    submitter: SubmitterDep,
    recorder: RecorderDep,
    wanted: Annotated[ReviewWanted, Query()],
) -> Response:
    """What to label next, and the groups that no domain covers, less what has been labelled."""
    # The job is read first, so that one which has succeeded always comes with its result.
    job = newest_review_job(submitter.jobs, recorder.traffic)
    live = served.live()
    labelling = Labelling(recorder, live.state, live.version)
    stored, left = labelling.review, labelling.remaining()
    is_own = "traffic_days" in call.router.record.settings
    moved = {} if wanted.since is None else labelling.names_since(wanted.since)
    return json_reply(
        {
            "items": left.items[: wanted.limit],
            "groups": left.groups,
            "created_at": stored and datetime.fromtimestamp(stored.started_at, UTC),
            "model_version": stored and stored.model_version,
            "messages": stored.messages if stored else 0,
            "job": job,
            "traffic_days": served.settings.traffic_days,
            "traffic_days_of": "router" if is_own else "service",
            "kept": labelling.status.totals["messages"].count,
            "live_version": live.version,
            "erasures": labelling.status.erasures,
            "moved": {old: new or None for old, new in moved.items()},
        }
    )


@router.get("/accuracy", response_model=Accuracy)
def get_accuracy(call: ContextDep, served: ServedDep, recorder: RecorderDep) -> Response:
    """The share of right answers among labelled messages that were drawn at random."""
    traffic, days, live = recorder.traffic, call.settings.accuracy_days, served.live()
    samples = traffic.samples_as_in(live.version)
    return json_reply(live_accuracy(samples, traffic.status().now, days, live.state.domains))
