"""Reviewing the traffic, and the live accuracy."""

import logging
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from hotroute.model.schema.fields import Strict
from hotroute.service.client.replies import Accuracy, Review
from hotroute.service.http.call import READS_STORE, CallDep, TenantDep, WaitDep
from hotroute.service.http.openapi import takes
from hotroute.service.http.replies import WRITE, job_reply, json_reply
from hotroute.service.http.requests import Count, Recent
from hotroute.service.jobs.job import Job
from hotroute.service.llm.naming import name_groups
from hotroute.service.replica.tenant import Tenant
from hotroute.service.traffic.accuracy import live_accuracy
from hotroute.service.traffic.disputes import open_disputes
from hotroute.service.traffic.labelling import Labelling
from hotroute.service.traffic.reviews import newest_review_job, request_review

log = logging.getLogger(__name__)
router = APIRouter(tags=["traffic"], dependencies=READS_STORE)

_START = {"keep_numbers": False}


class ReviewStart(Strict):
    keep_numbers: bool = Field(
        default=False, description="Groups keep their numbers, and do not count from 1 again."
    )


class ReviewWanted(Recent):
    since: Count | None = Field(
        default=None,
        description="A version. `moved` then gives the names that have changed from that one on.",
    )


@router.post("/review", **WRITE, openapi_extra=takes(ReviewStart, _START, required=False))
async def start_review(call: CallDep, tenant: TenantDep, waiting: WaitDep) -> Response:
    """Read the traffic with the live model, in the background. 409 while the log is off."""
    keep_numbers = (await call.json(ReviewStart)).keep_numbers
    tenant.recorder.require_on()

    def request() -> Job:
        tenant.recorder.flush()
        refusal_rate, seen = tenant.settings.refusal_rate, tenant.follower.wanted
        return request_review(
            tenant.jobs,
            tenant.recorder.traffic,
            refusal_rate,
            seen,
            keep_numbers,
            call.caller.author,
        )

    job = await run_in_threadpool(request)
    log.info("Job accepted", extra={"job_id": job.id, "kind": job.kind})
    return job_reply(await tenant.wait(job, waiting.wait), waiting.wait, tenant.record.url_prefix)


@router.get("/review", response_model=Review)
async def get_review(tenant: TenantDep, wanted: Annotated[ReviewWanted, Query()]) -> Response:
    """What to label next, and the groups that no domain covers, less what has been labelled."""
    fields, unsent = await run_in_threadpool(_review, tenant, wanted)
    groups, names = fields["groups"], dict[int, str]()
    if model := tenant.language_model:
        names = await name_groups(model, tenant.name, groups, unsent, tenant.live().state.domains)
    fields["groups"] = [vars(group) | {"name": names.get(group.number)} for group in groups]
    return await run_in_threadpool(json_reply, fields)


def _review(tenant: Tenant, wanted: ReviewWanted) -> tuple[dict[str, Any], frozenset[int]]:
    """The reply's fields, and the keys of the texts that the language model must not see."""
    # The job is read first, so that one which has succeeded always comes with its result.
    job = newest_review_job(tenant.jobs, tenant.recorder.traffic)
    live = tenant.live()
    labelling = Labelling(tenant.recorder, live.state, live.version)
    stored, left = labelling.review, labelling.remaining()
    is_own = "traffic_days" in tenant.record.settings
    moved = {} if wanted.since is None else labelling.names_since(wanted.since)
    disputed = open_disputes(tenant.recorder.traffic, live.state, live.version)
    fields = {
        "items": [*disputed, *left.items][: wanted.limit],
        "groups": left.groups,
        "created_at": stored and datetime.fromtimestamp(stored.started_at, UTC),
        "model_version": stored and stored.model_version,
        "messages": stored.messages if stored else 0,
        "job": job,
        "traffic_days": tenant.settings.traffic_days,
        "traffic_days_of": "router" if is_own else "service",
        "kept": labelling.status.totals["messages"].count,
        "live_version": live.version,
        "erasures": labelling.status.erasures,
        "moved": {old: new or None for old, new in moved.items()},
    }
    return fields, stored.unsent if stored else frozenset()


@router.get("/accuracy", response_model=Accuracy)
def get_accuracy(tenant: TenantDep) -> Response:
    """The share of right answers among labelled messages that were drawn at random."""
    traffic, days, live = tenant.recorder.traffic, tenant.settings.accuracy_days, tenant.live()
    samples = traffic.samples_as_in(live.version)
    return json_reply(live_accuracy(samples, traffic.status().now, days, live.state.domains))
