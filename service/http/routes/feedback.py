"""Counting what the right answer was, and learning it on request."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool

from hotroute.model.changes import feedback as rules
from hotroute.model.changes.kinds import Correct, Correction
from hotroute.model.routing.table import enables
from hotroute.model.schema.answer import Verdict
from hotroute.model.schema.query import Feedback
from hotroute.model.state.state import State
from hotroute.service.errors import StoreError
from hotroute.service.history.log import History
from hotroute.service.http.access import Role
from hotroute.service.http.call import Call, CallDep, TenantDep, Terms, TermsDep
from hotroute.service.http.openapi import takes
from hotroute.service.http.replies import FeedbackBatchReply, FeedbackReply, json_reply
from hotroute.service.http.requests import FeedbackBatch, OneFeedback
from hotroute.service.jobs.job import Job, JobError
from hotroute.service.jobs.payloads import feedback_job
from hotroute.service.replica.batcher import LiveVersion
from hotroute.service.traffic.disputes import settle_disputes
from hotroute.service.traffic.labelling import Labelling

router = APIRouter(tags=["feedback"])

_ONE = {"utterance": "do I need an umbrella", "domain": "weather"}
_MANY = {"items": [_ONE, {"utterance": "put on a tune", "domain": "music"}]}


@router.post("/feedback", response_model=FeedbackReply, openapi_extra=takes(OneFeedback, _ONE))
async def feedback(call: CallDep, tenant: TenantDep, terms: TermsDep) -> Response:
    """Say what the right answer was. Nothing is stored unless `learn` is true."""
    told = await call.json(OneFeedback)
    if told.learn:
        call.access.require(call.role, Role.LEARN)
    batch = FeedbackBatch.model_construct(items=[told])
    (verdict,), job = await _take(call, tenant.live(), terms.with_body(told), batch)
    return json_reply(_fields(verdict) | _warning(batch, [verdict]) | {"job": job})


@router.post(
    "/feedback/batch", response_model=FeedbackBatchReply, openapi_extra=takes(FeedbackBatch, _MANY)
)
async def feedback_batch(call: CallDep, tenant: TenantDep, terms: TermsDep) -> Response:
    """Say the right answers of many. What is learnt from them is one job and one version.

    With the teach key or the admin key they leave the review, and those that it drew at random
    count as a sample.
    """
    batch = await call.json(FeedbackBatch)
    if _makes_a_job(batch):
        call.access.require(call.role, Role.LEARN)
    live, labelling = tenant.live(), None
    has_labels = any(told.ticket is None for told in batch.items)  # Tickets need no store.
    if has_labels and Role.LEARN in call.role and (tenant.recorder.on or _makes_a_job(batch)):
        await run_in_threadpool(tenant.follower.check_store)
        labelling = await run_in_threadpool(Labelling, tenant.recorder, live.state, live.version)
    verdicts, job = await _take(call, live, terms.with_body(batch), batch, labelling)
    results = list(map(_fields, verdicts))
    return json_reply({"results": results, **_warning(batch, verdicts), "job": job})


def _fields(verdict: Verdict) -> dict[str, Any]:
    return {key: value for key, value in vars(verdict).items() if value or key != "follow_up"}


def _warning(batch: FeedbackBatch, verdicts: Sequence[Verdict]) -> dict[str, str]:
    pairs = zip(batch.items, verdicts, strict=True)
    is_due = any(verdict.follow_up and (batch.learn or told.learn) for told, verdict in pairs)
    return {"warning": rules.FOLLOW_UP_WARNING} if is_due else {}


def _makes_a_job(batch: FeedbackBatch) -> bool:
    return bool(batch.items) and (batch.learn or batch.sample or any(t.learn for t in batch.items))


async def _take(
    call: Call,
    live: LiveVersion,
    terms: Terms,
    batch: FeedbackBatch,
    labelling: Labelling | None = None,
) -> tuple[list[Verdict], Job | None]:
    tenant, items, job, dry_run = call.tenant, batch.items, None, terms.dry_run
    if not _makes_a_job(batch):
        terms.refuse_without_job('Add "learn": true.')
    if any(told.ticket is not None for told in items):
        call.access.require(call.role, Role.LEARN)
    if call.role != Role.ADMIN:
        _require_known(live.state, items)
    results = await tenant.answer(live, rules.unanswered(items))
    every_verdict = rules.verdicts(live.state, items, results)
    auditor = tenant.deferral.auditor if tenant.deferral else None
    returned = rules.returned(live.state, items, auditor)
    # The rest is about people's labels, and a language model's answer is none.
    verdicts = [each for each, told in zip(every_verdict, items, strict=True) if not told.ticket]
    items = [told for told in items if not told.ticket]
    batch, are_new = batch.replaced(items=items), [True] * len(items)
    labels: list[Correction] = []
    if labelling or _makes_a_job(batch):
        masks = not tenant.settings.no_traffic_masking
        labels = await run_in_threadpool(_corrections, batch, verdicts, labelling, masks)
    # The job comes before the counts, so that a refused request is safe to repeat.
    if corrections := [each for each in labels if each.learn or each.sample]:
        learnt = (each for told in corrections if told.learn for each in told.for_each_domain())
        names = [rules.learner(live.state, told) for told in learnt]
        dry = {"dry_run": True} if dry_run else {}
        change = Correct.model_construct(None, policy=tenant.policy, items=corrections, **dry)
        record = terms.on(await run_in_threadpool(feedback_job, change, names))
        job = await tenant.submit(record)
    elif precondition := terms.precondition():
        precondition.check(await run_in_threadpool(History(tenant.store).latest))
    if labelling and not dry_run:  # Before the wait, which ends when the caller leaves.
        job_id = job.id if job else ""
        are_new = await run_in_threadpool(
            labelling.record, items, verdicts, labels, batch.sample, job_id
        )
    if items and not dry_run and (labelling or job or (auditor and Role.LEARN in call.role)):
        with suppress(StoreError):  # The dispute is then asked again.
            texts = [told.utterance for told in items]
            await run_in_threadpool(settle_disputes, tenant.recorder.traffic, texts)
    if auditor and not dry_run:
        for each in returned:
            auditor.take_back(*each)
    if job:
        job = await tenant.wait(job, terms.wait)
    for told, verdict, is_new in zip(items, verdicts, are_new, strict=True):
        if is_new and not dry_run:
            tenant.metrics.count_feedback(told.domain, verdict.correct)
    return every_verdict, _without_texts(job) if job and call.role != Role.ADMIN else job


def _without_texts(job: Job) -> Job:
    """For the teach key. A report or an error may quote examples, and name private domains."""
    message = f"The admin key can read the cause, with GET /jobs/{job.id}."
    error = job.error and JobError(code=job.error.code, message=message)
    return job.model_copy(update={"report": None, "error": error})


def _corrections(
    batch: FeedbackBatch, verdicts: Sequence[Verdict], labelling: Labelling | None, masks: bool
) -> list[Correction]:
    """One for each item, in the form that may be stored. No follow-up is learnt or fitted."""
    drawn = labelling.drawn(batch.items) if labelling else [False] * len(batch.items)
    return [
        Correction.of(
            told.masked() if masks else told,
            learn=(batch.learn or told.learn) and not verdict.follow_up,
            sample=(batch.sample or at_random) and not verdict.follow_up,
        )
        for told, verdict, at_random in zip(batch.items, verdicts, drawn, strict=True)
    ]


def _require_known(state: State, items: Sequence[Feedback]) -> None:
    """Except to the admin key, an `enabled_only` domain exists only where the item enables it."""
    for i, told in ((i, each) for i, item in enumerate(items) for each in item.for_each_domain()):
        name = told.domain or ""
        is_private = name in state.domains and state.domains[name].availability == "enabled_only"
        hidden = is_private and not enables(told.enabled_domains, name, state.domains)
        field = f"items[{i}].domain" if len(items) > 1 else "domain"
        rules.right_answer(State() if hidden else state, told, field)
