"""What a worker does with a job: load, apply, encode, and hand the outcome over to commit."""

import json
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from hotroute.model.answer.pipeline import try_out
from hotroute.model.changes.kinds import (
    Change,
    Copy,
    Correct,
    Erase,
    Policy,
    Rebuild,
    Report,
    Restore,
    Write,
)
from hotroute.model.encoders.loading import Encoders
from hotroute.model.errors import ModelError, RegressionError
from hotroute.model.runtime.blobs import Blob
from hotroute.model.state.codec import Codec, decode_domain, definitions_of
from hotroute.model.state.content import Content
from hotroute.model.state.state import DomainState, State
from hotroute.service.errors import Conflict, PreconditionFailed, StoreCorrupt
from hotroute.service.history.deleted import deleted_domains
from hotroute.service.jobs.job import report_fields
from hotroute.service.jobs.payloads import (
    CopyPayload,
    RestorePayload,
    later_job,
    read_change,
    read_payload,
)
from hotroute.service.jobs.queue import earlier_job_waits
from hotroute.service.settings import Settings
from hotroute.service.store import Store
from hotroute.service.worker import erasure, review
from hotroute.service.worker.copying import load_copy
from hotroute.service.worker.merging import apply_with_queued
from hotroute.service.worker.task import Outcome, Task

_NAMES_IN_A_VERSION = 20
_TURN_SECONDS = 0.5
_REPLACING = ("restore", "copy")
_FINAL_STEPS = {
    "install": "rebuild",
    "install_experts": "expert",
    "install_first_stage": "first_stage",
}


class JobContext:
    """What one lane keeps between jobs: above all, the last version that it decoded."""

    def __init__(self, store: Store, encoders: Encoders, settings: Settings) -> None:
        self.encoders = encoders
        self.codec = Codec(self._fetch, encoders)
        self._store, self._settings = store, settings
        self._uncommitted: dict[str, bytes] = {}

    def load(self, task: Task) -> tuple[State, Change]:
        """The state to change, and the change."""
        self._uncommitted = {}
        if task.kind in _REPLACING:
            return self._load_replacement(task)
        state = self.codec.decode(task.manifest.content)
        change = read_change(task.job, task.store, self.codec, self._fetch)
        if isinstance(change, Write) and change.merge:
            change = self._with_former(change, state, task.manifest.version)
        if isinstance(change, Write | Correct | Rebuild) and change.policy:
            change = change.model_copy(update={"policy": self._with_settings(change.policy)})
        return state, change

    def encode(self, state: State) -> tuple[Content, list[bytes]]:
        """The content and its new blobs, once they have been decoded again and have answered."""
        content, blobs = self.codec.encode(state)
        self._uncommitted = _in_memory(blobs)
        try_out(self.codec.decode(content).without_slot_types())
        return content, list(self._uncommitted.values())

    def _load_replacement(self, task: Task) -> tuple[State, Change]:
        """A restore or a copy must work when the newest version cannot be loaded."""
        state = definitions_of(task.manifest.content, self._fetch)
        if task.kind == "copy":
            asked = read_payload(CopyPayload, task.job)
            with suppress(StoreCorrupt, ModelError):
                state = State() if asked.to_new_router else self.codec.decode(task.manifest.content)
            change: Change = load_copy(task, asked, self.codec, self.encoders)
        else:
            change = read_change(task.job, task.store, self.codec, self._fetch)
        assert isinstance(change, Restore | Copy)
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
        settings = self._settings
        filled = {
            "encoder": policy.encoder or settings.encoder,
            "recipe": policy.recipe or settings.recipe,
            "auto_rebuild": policy.auto_rebuild and not settings.no_auto_rebuild,
        }
        return policy.model_copy(update=filled)


def run_job(task: Task, context: JobContext) -> Outcome:
    """Requests see nothing of a job until its lane commits the outcome, in one atomic step."""
    if task.job.step.precondition:
        try:
            task.job.step.precondition.check(task.manifest)
        except PreconditionFailed as stale:
            return Outcome(rejection=stale)
    if task.kind == erasure.PURGE:
        return erasure.run_purge(task)
    if task.kind == "rebuild" and earlier_job_waits(task.store, task.id):
        return _postponed(task)
    if task.kind == review.KIND:
        return review.run_review(task, context.codec.decode(task.manifest.content))
    state, change = context.load(task)
    new, report, merged = apply_with_queued(task, state, change, context.encoders)
    outcome = replace(_outcome(task, change, report, context.codec), merged=merged)
    if isinstance(change, Erase):
        outcome = erasure.then_purge(task, change, outcome)
    if new is state:
        return outcome
    content, blobs = context.encode(new)
    return replace(outcome, content=content, blobs=[*outcome.blobs, *blobs])


def _postponed(task: Task) -> Outcome:
    """Rebuilds run one after another, so that the last one requested is installed last."""
    time.sleep(_TURN_SECONDS)
    return Outcome(next_step=task.job.only_if(None))


def _outcome(task: Task, change: Change, report: Report, codec: Codec) -> Outcome:
    jobs, blobs = [], set[Blob]()
    for later in (*([report.next_step] if report.next_step else ()), *report.follow_ups):
        job, named = later_job(later, codec)
        jobs.append(job)
        blobs |= named
    next_step = jobs.pop(0) if report.next_step else None
    return Outcome(
        next_step=next_step,
        blobs=list(_in_memory(blobs).values()),
        change=_version_summary(task, report),
        report=report_fields(report) if report.domains or not report.next_step else None,
        rejection=rejection_of(change, report),
        follow_ups=jobs,
        expert_job=next((j.id for j in jobs if j.kind == "expert"), None),
        checkpoint=task.kind in (*_REPLACING, "install"),
        # An import's report says what it changed, and feedback changes domains that it does not
        # name. A repeat of either runs again, and changes nothing.
        answers_repeats=isinstance(change, Write) and not (change.merge or task.kind == "feedback"),
    )


def _without_damage(old: State, new: State) -> State:
    """Without the domains whose difference cannot be read. The report calls those added."""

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


def _version_summary(task: Task, report: Report) -> dict[str, Any]:
    differing = (row.name for row in report.differences if row.change != "unchanged")
    names = list(dict.fromkeys([*report.moved, *differing, *report.changed]))
    listed, kind = names[:_NAMES_IN_A_VERSION], _FINAL_STEPS.get(task.kind, task.kind)
    summary = {"kind": kind, "job": task.id, "domains": listed, "domain_count": len(names)}
    if kind == "restore":
        summary["restored"] = read_payload(RestorePayload, task.job).version
    return summary | {"moved": dict(report.moved)} if report.moved else summary


def rejection_of(change: Change, report: Report) -> Conflict | None:
    """With the remedy in the API's terms."""
    if (error := report.rejection) is None:
        return None
    if not isinstance(error, RegressionError):
        return Conflict(str(error), code=error.code)
    if not isinstance(change, Write):
        return Conflict(f"{error} POST /rebuild installs one.", code=error.code)
    names = json.dumps([*change.overlaps[:10], *error.domains()[:10]], ensure_ascii=False)
    remedy = f'send "overlaps": {names}. "force": true allows any overlap.'
    return Conflict(error.explained(remedy), code=error.code)
