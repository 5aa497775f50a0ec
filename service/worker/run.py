"""What a worker does with a job: load, apply, encode, commit."""

import json
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from hotroute.model.answer.pipeline import try_out
from hotroute.model.changes.apply import apply
from hotroute.model.changes.kinds import (
    Change,
    Copy,
    Correct,
    Erase,
    ForgetLlm,
    Policy,
    Rebuild,
    Report,
    Restore,
    Teach,
    Write,
)
from hotroute.model.changes.training import same_encoder
from hotroute.model.encoders.base import part_of
from hotroute.model.encoders.loading import Encoders
from hotroute.model.errors import InputError, ModelError, RegressionError
from hotroute.model.runtime.blobs import Blob
from hotroute.model.state.codec import Codec, decode_domain, definitions_of
from hotroute.model.state.content import Content
from hotroute.model.state.state import DomainState, State
from hotroute.model.text.search import Search
from hotroute.service.errors import Conflict, PreconditionFailed, StoreCorrupt, StoreError
from hotroute.service.history.deleted import deleted_domains
from hotroute.service.history.holding import find_in_versions
from hotroute.service.history.log import History
from hotroute.service.jobs.job import JobRecord, report_fields
from hotroute.service.jobs.payloads import CopyPayload, ErasePayload, RestorePayload
from hotroute.service.jobs.queue import earlier_job_waits
from hotroute.service.settings import Settings
from hotroute.service.store import Store
from hotroute.service.tracing import traced
from hotroute.service.traffic import reviews
from hotroute.service.traffic.deferring import (
    FORGET,
    TEACH,
    ForgetPayload,
    TeachPayload,
    forget_answers,
    start_checks_again,
)
from hotroute.service.traffic.disputes import note_disputes
from hotroute.service.traffic.traffic_log import TrafficLog
from hotroute.service.worker import erasure, review
from hotroute.service.worker.commit import Attempt
from hotroute.service.worker.copying import load_copy
from hotroute.service.worker.merging import feedback_behind
from hotroute.service.worker.replaying import (
    continue_in_background,
    is_too_slow_for_its_lane,
    replay_of,
)
from hotroute.service.worker.steps import later_job, read_later_job

_NAMES_IN_A_VERSION = 20
_TURN_SECONDS = 0.5
_WRITES = ("add", "batch", "replace", "patch", "merge", "delete")
_FINAL_STEPS = {
    "install": "rebuild",
    "install_experts": "expert",
    "install_first_stage": "first_stage",
}


def run(attempt: Attempt, workspace: "Workspace") -> None:
    """A job, from load to commit. Requests see nothing of it before the commit."""
    state, change = workspace.load(attempt)
    new, report = workspace.apply(attempt, state, change)
    replayed = replay_of(attempt, state, report)
    if report.rejection:
        attempt.reject(_as_conflict(report.rejection, change), report_fields(report) | replayed)
        return
    _plan_later_jobs(attempt, report, workspace.codec)
    if isinstance(change, Erase):
        report = erasure.then_purge(attempt, change, report)
    if isinstance(change, Teach | ForgetLlm):
        report = _note_llm_change(attempt, state, change, report)
    if new is not state:
        if _is_another_model(change, state, new):
            start_checks_again(TrafficLog(attempt.store))
        attempt.stage(*workspace.encode(new), _version_summary(attempt, report))
    attempt.commit(_job_report(report, replayed), repeatable=_is_repeatable(change))


def dispatch(attempt: Attempt, workspace: "Workspace") -> None:
    """Every job starts here. All go to `run`, except those that make no version."""
    job, kind = attempt.job, attempt.job.step.kind
    try:
        if job.step.precondition:
            job.step.precondition.check(attempt.parent)
    except PreconditionFailed as stale:
        attempt.reject(stale)
        return
    if kind == erasure.PURGE:
        erasure.run_purge(attempt)
    elif kind == reviews.KIND:
        state = workspace.codec.decode(attempt.parent.content)
        review.run_review(attempt, state, workspace.encoders, workspace.settings.encoder)
    elif kind == "rebuild" and earlier_job_waits(attempt.store, job):
        # Rebuilds run one after another, so that the last one requested is installed last.
        time.sleep(_TURN_SECONDS)
        attempt.continue_with(job.only_if(None))
    elif is_too_slow_for_its_lane(attempt):
        continue_in_background(attempt)
    elif kind == "feedback":
        _run_merged(attempt, workspace)
    elif kind == TEACH:
        _run_on_lessons(attempt, workspace)
    else:
        run(attempt, workspace)


def _run_merged(attempt: Attempt, workspace: "Workspace") -> None:
    """Feedback jobs that wait in a row are learnt together, as one version."""
    attempt.merged = list(feedback_behind(attempt.store, attempt.job))
    while attempt.merged:
        with suppress(InputError):
            run(attempt, workspace)
            return
        # One of them is at fault, and must fail alone.
        attempt.merged = attempt.merged[: len(attempt.merged) // 2]
    run(attempt, workspace)


def _run_on_lessons(attempt: Attempt, workspace: "Workspace") -> None:
    """Lessons leave the store after the commit. Learning one again changes nothing."""
    lessons = TrafficLog(attempt.store).lessons
    attempt.lessons = [lesson for _, lesson in lessons.after(0)]
    run(attempt, workspace)
    learnt = {lesson.id for lesson in attempt.lessons}
    with suppress(StoreError):
        lessons.rewrite(lambda lesson: None if lesson.id in learnt else lesson)


class Workspace:
    """What one lane keeps between a router's jobs: above all, the last version that it decoded."""

    def __init__(self, store: Store, encoders: Encoders, settings: Settings) -> None:
        self.encoders = encoders
        self.codec = Codec(self._fetch, encoders)
        self._store, self.settings = store, settings
        self._uncommitted: dict[str, bytes] = {}

    @traced("load")
    def load(self, attempt: Attempt) -> tuple[State, Change]:
        """The state to change, and the change."""
        self._uncommitted = {}
        if attempt.job.step.kind in ("restore", "copy"):
            return self._load_replacement(attempt)
        state, change = self.codec.decode(attempt.parent.content), self._read_change(attempt)
        if isinstance(change, Write) and change.merge:
            change = self._with_former(change, state, attempt.parent.version)
        if isinstance(change, Write | Correct | Rebuild) and change.policy:
            change = change.model_copy(update={"policy": self._with_settings(change.policy)})
        return state, change

    @traced("apply")
    def apply(self, attempt: Attempt, state: State, change: Change) -> tuple[State, Report]:
        progress = part_of(attempt.progress, 0, 0.5 if attempt.job.replay else 1)
        return apply(state, change, self.encoders, progress, attempt.job.refusal_rate)

    @traced("encode")
    def encode(self, state: State) -> tuple[Content, list[bytes]]:
        """The content and its new blobs, once they have been decoded again and have answered."""
        content, blobs = self.codec.encode(state)
        self._uncommitted = _in_memory(blobs)
        try_out(self.codec.decode(content).without_slot_types())
        return content, list(self._uncommitted.values())

    def _read_change(self, attempt: Attempt) -> Change:
        job, kind = attempt.job, attempt.job.step.kind
        if kind in _WRITES:
            return job.read_payload(Write)
        if kind == "feedback":
            first = job.read_payload(Correct)
            more = [item for each in attempt.merged for item in each.read_payload(Correct).items]
            return first.model_copy(update={"items": [*first.items, *more]})
        if kind == TEACH:
            policy = self._with_settings(job.read_payload(TeachPayload).policy)
            return Teach(policy, attempt.lessons)
        if kind == FORGET:
            return ForgetLlm(dry_run=job.read_payload(ForgetPayload).dry_run)
        if kind == "rebuild":
            return job.read_payload(Rebuild)
        if kind == "erase":
            asked = job.read_payload(ErasePayload)
            learnt = find_in_versions(self._store, Search(asked.containing)).was_learnt
            return Erase(containing=asked.containing, learnt_earlier=learnt, dry_run=asked.dry_run)
        return read_later_job(job, self.codec, self._fetch)

    def _load_replacement(self, attempt: Attempt) -> tuple[State, Change]:
        """A restore or a copy must work when the newest version cannot be loaded."""
        job, newest = attempt.job, attempt.parent.content
        state = definitions_of(newest, self._fetch)
        copy = job.read_payload(CopyPayload) if job.step.kind == "copy" else None
        if copy and copy.to_new_router:
            state = State()
        elif copy or job.replay or any(domain.test_count for domain in state.domains.values()):
            with suppress(StoreCorrupt, ModelError):
                state = self.codec.decode(newest)
        if copy:
            change: Copy | Restore = load_copy(attempt, copy, self.codec, self.encoders)
        else:
            restore = job.read_payload(RestorePayload)
            content = History(self._store).at(restore.version).content
            change = Restore(self.codec.decode(content), restore.dry_run)
        return _without_damage(state, change.state), change

    def _fetch(self, hashes: Iterable[str]) -> list[bytes]:
        names, own = list(hashes), self._uncommitted
        stored = iter(self._store.get_blobs(name for name in names if name not in own))
        return [own.get(name) or next(stored) for name in names]

    def _with_former(self, write: Write, state: State, version: int) -> Write:
        """A domain that an import brings back gets its learnt examples from the history."""
        new = {domain.name for domain in write.put} - state.domains.keys()
        deleted = deleted_domains(self._store, new, version).values()
        former = [decode_domain(entry, note, self._fetch)[0].read() for entry, note in deleted]
        return write.model_copy(update={"former": former})

    def _with_settings(self, policy: Policy) -> Policy:
        """The worker's settings fill the gaps in those of the replica that took the request."""
        settings = self.settings
        filled = {
            "encoder": policy.encoder or settings.encoder,
            "recipe": policy.recipe or settings.recipe,
            "auto_rebuild": policy.auto_rebuild and not settings.no_auto_rebuild,
        }
        return policy.model_copy(update=filled)


def _plan_later_jobs(attempt: Attempt, report: Report, codec: Codec) -> None:
    def as_job(change: Change) -> JobRecord:
        job, blobs = later_job(change, codec)
        attempt.blobs += _in_memory(blobs).values()
        return job

    attempt.next_step = as_job(report.next_step) if report.next_step else None
    attempt.follow_ups = [as_job(change) for change in report.follow_ups]


def _note_llm_change(
    attempt: Attempt, state: State, change: Teach | ForgetLlm, report: Report
) -> Report:
    """Bring the traffic's streams up to date, and give a report that quotes no user's message."""
    traffic = TrafficLog(attempt.store)
    if isinstance(change, Teach):
        note_disputes(traffic, state, attempt.parent.version, report.disputes)
    elif not change.dry_run:
        forget_answers(traffic)
    return replace(report, differences=[replace(row, removed=()) for row in report.differences])


def _is_another_model(change: Change, old: State, new: State) -> bool:
    """Whether what was checked against a language model says nothing of the new state."""
    if isinstance(change, Restore | Copy) or not (old.model and new.model):
        return True
    same_recipe = old.model.recipe.name == new.model.recipe.name
    return not (same_recipe and same_encoder(old, new.model.encoder))


def _job_report(report: Report, more: dict[str, Any]) -> dict[str, Any] | None:
    """None keeps the report that the job has from an earlier step."""
    return report_fields(report) | more if report.domains or not report.next_step else None


def _is_repeatable(change: Change) -> bool:
    """An import that is sent again runs again, so that its report says that nothing changed."""
    return isinstance(change, Write) and not change.merge


def _without_damage(old: State, new: State) -> State:
    """`old`, less the domains that are too damaged to compare. They are reported as added."""

    def is_whole(name: str, domain: DomainState) -> bool:
        kept = new.domains.get(name)
        with suppress(StoreCorrupt):
            same = kept and kept.definition == domain.definition and not domain.amendments
            return bool(same or domain.read_bytes())
        return False

    whole = {name: domain for name, domain in old.domains.items() if is_whole(name, domain)}
    return old if len(whole) == len(old.domains) else State(domains=whole)


def _in_memory(blobs: Iterable[Blob]) -> dict[str, bytes]:
    return {blob.hash: blob.source for blob in blobs if isinstance(blob.source, bytes)}


def _version_summary(attempt: Attempt, report: Report) -> dict[str, Any]:
    job = attempt.job
    differing = (row.name for row in report.differences if row.change != "unchanged")
    names = list(dict.fromkeys([*report.moved, *differing, *report.changed]))
    listed, kind = names[:_NAMES_IN_A_VERSION], _FINAL_STEPS.get(job.step.kind, job.step.kind)
    summary = {"kind": kind, "job": job.id, "domains": listed, "domain_count": len(names)}
    if kind == "restore":
        summary["restored"] = job.read_payload(RestorePayload).version
    optional = {
        "moved": dict(report.moved),
        "source": attempt.source,
        "message": job.message,
        "author": job.author,
    }
    return summary | {key: value for key, value in optional.items() if value}


def _as_conflict(error: ModelError, change: Change) -> Conflict:
    """With the remedy in the API's terms."""
    if not isinstance(error, RegressionError):
        return Conflict(str(error), code=error.code)
    if not isinstance(change, Write):
        return Conflict(f"{error} POST /rebuild installs one.", code=error.code)
    names = json.dumps([*change.overlaps[:10], *error.domains()[:10]], ensure_ascii=False)
    remedy = f'send "overlaps": {names}. "force": true allows any overlap.'
    return Conflict(error.explained(remedy), code=error.code)
