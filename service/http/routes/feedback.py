"""Counting what the right answer was, and learning it on request."""

from functools import partial

from fastapi import APIRouter, Response

from hotroute.model.changes.feedback import correction, right_answer
from hotroute.service.http.access import Role
from hotroute.service.http.context import ContextDep, ReplicaDep, SubmitterDep
from hotroute.service.http.encoding import json_reply
from hotroute.service.http.openapi import takes
from hotroute.service.http.replies import Verdict
from hotroute.service.http.requests import Gated, OneFeedback
from hotroute.service.http.routes.changes import checked_job
from hotroute.service.http.submit import WaitDep

router = APIRouter(tags=["feedback"])

_EXAMPLE = {"utterance": "do I need an umbrella", "domain": "weather"}


@router.post("/feedback", response_model=Verdict, openapi_extra=takes(OneFeedback, _EXAMPLE))
async def feedback(
    call: ContextDep, replica: ReplicaDep, submitter: SubmitterDep, waiting: WaitDep
) -> Response:
    """Say what the right answer was. Nothing is stored unless `learn` is true."""
    told = await call.json(OneFeedback)
    if told.learn:
        call.access.require(call.role, Role.ADMIN)
    live, predicted, job = replica.live(), told.predicted, None
    right = right_answer(live.state, told)
    if "predicted" not in told.model_fields_set:
        predicted = (await replica.answer(live, [told.query()]))[0].answer.domain
    if told.learn:  # Before it is counted, so that a refused request is safe to repeat.
        patch = correction(live.state, told)
        make = partial(checked_job, submitter, "feedback", Gated(), patch=patch)
        job = await submitter.submit(make, waiting)
    replica.metrics.count_feedback(told.domain, predicted == right)
    return json_reply(Verdict(predicted=predicted, correct=predicted == right, job=job))
