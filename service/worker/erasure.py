"""Erasing a text from jobs and from the history.

The job's first step removes the learnt examples. Its last, the purge, holds no text: it drops the
older versions, and every blob that nothing names, such as the first step's own payload.
"""

import json
import time
import uuid
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from hotroute.model.changes.kinds import Erase, Storable
from hotroute.model.text.search import Search
from hotroute.service.history.holding import strings_in
from hotroute.service.history.retention import blobs_in_log, cut_before
from hotroute.service.jobs.job import JobRecord
from hotroute.service.jobs.payloads import ErasePayload, dump_payload, read_payload
from hotroute.service.jobs.queue import PAGE, Jobs, Unfinished
from hotroute.service.store import Lane, Store
from hotroute.service.store.base import Change, JobWrite
from hotroute.service.traffic.settling import settle
from hotroute.service.worker.task import Outcome, Task

KIND, PURGE = "erase", "purge"

_ERASED = "[erased]"
_TURN_SECONDS = 0.5


class _Purge(Storable):
    first: int
    """The oldest version to keep, or 0 to keep all."""
    lane: Lane


def erasure_job(containing: str, *, dry_run: bool) -> JobRecord:
    asked = ErasePayload(containing=containing, dry_run=dry_run, request=uuid.uuid4().hex)
    return JobRecord.new(KIND, "ordered", dump_payload(asked), frees_space=True)


def then_purge(task: Task, change: Erase, outcome: Outcome) -> Outcome:
    """The outcome of the first step, with the purge as its next. Its report quotes nothing."""
    assert outcome.report
    first, report = task.manifest.version + 1 if change.learnt_earlier else 0, outcome.report
    report = report | {"changes": [row | {"removed": []} for row in report["changes"]]}
    if first:
        oldest = task.store.head().first
        dropped = f"Versions {oldest} to {first - 1} go, and can no longer be restored."
        report["warnings"] = [dropped, *report["warnings"]]
    if not change.dry_run:
        erase_from_ended_jobs(task.store, Search(change.containing))
    purge = _purge_job(0 if change.dry_run else first, "ordered")
    return replace(outcome, report=report, next_step=purge)


def run_purge(task: Task) -> Outcome:
    """It waits in the background lane, and deletes in the ordered one, where nothing commits."""
    store, asked = task.store, read_payload(_Purge, task.job)
    queue, waiting = Unfinished(store).read()
    if any(_trains_on(record, asked.first) for record in waiting):
        return _later(asked)
    if asked.lane == "background":
        return Outcome(next_step=_purge_job(asked.first, "ordered"))
    settle(store)
    cut_before(store, min(asked.first, task.manifest.version))
    named = blobs_in_log(store).union(*(record.step.blobs() for record in waiting))
    unused = set(store.blobs_before(queue.now)) - named
    swept = store.sweep(sorted(unused), queue.now)
    is_cut = store.head().first >= min(asked.first, task.manifest.version)
    if not is_cut or (unused and not swept):  # A backup or a copy holds clean-up back.
        return _later(asked)
    report = Jobs(store).get(task.id).report or {}
    return Outcome(report=report | {"remains": store.scrub()})


def erase_from_ended_jobs(store: Store, search: Search | None) -> None:
    """Remove any text from their reports, and the requests of all feedback jobs that have ended."""
    queue, waiting = Unfinished(store).read()
    requests = set()
    for record in _ended(store):
        requests |= {record.step.payload} if record.kind == "feedback" else set()
        if search and (cleared := _without(record, search)) != record:
            key = record.request if record.result else ""
            store.apply(Change(jobs=[JobWrite(record.id, None, cleared.write(), key)]))
    store.sweep(sorted(requests - {record.step.payload for record in waiting}), queue.now)


def queued_jobs_holding(store: Store, search: Search) -> list[str]:
    """The ids of the unfinished writes whose request holds the text."""
    _, waiting = Unfinished(store).read()
    asked = [r for r in waiting if r.request and r.step.lane == "ordered" and r.kind != KIND]
    payloads = (json.loads(store.get_blobs([record.step.payload])[0]) for record in asked)
    return [r.id for r, p in zip(asked, payloads, strict=True) if any(map(search, strings_in(p)))]


def _purge_job(first: int, lane: Lane) -> JobRecord:
    payload = dump_payload(_Purge(first=first, lane=lane))
    return JobRecord.new(PURGE, lane, payload, frees_space=True)


def _later(asked: _Purge) -> Outcome:
    if asked.lane == "background":
        time.sleep(_TURN_SECONDS)
    return Outcome(next_step=_purge_job(asked.first, "background"))


def _trains_on(record: JobRecord, first: int) -> bool:
    """Whether it may hold a model that was trained before the version `first`."""
    return record.since < first and record.lane == "background" and record.kind != "review"


def _ended(store: Store) -> Iterator[JobRecord]:
    ids = store.ended()
    for start in range(0, len(ids), PAGE):
        yield from map(JobRecord.read, store.jobs(ids[start : start + PAGE]))


def _without(record: JobRecord, search: Search) -> JobRecord:
    def cleared(value: Any, quotes: bool = False) -> Any:
        if isinstance(value, dict):
            keys = ("removed", "examples", "warnings")
            return {key: cleared(each, key in keys) for key, each in value.items()}
        if isinstance(value, list):
            return [cleared(each, quotes) for each in value]
        return _ERASED if quotes and isinstance(value, str) and search(value) else value

    error = record.error
    if error and search(error.message):
        error = error.model_copy(update={"message": _ERASED})
    return record.but(report=cleared(record.report), error=error)
