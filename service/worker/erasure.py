"""Erasing a text from jobs and from the history.

The job's first step removes the learnt examples. Its last, the purge, holds no text: it drops the
older versions, and every blob that nothing names, such as the first step's own payload.
"""

import json
import time
import uuid
from dataclasses import replace
from typing import Any

from hotroute.model.changes.kinds import Erase, Report, Storable
from hotroute.model.text.search import Search
from hotroute.service.history.holding import strings_in
from hotroute.service.history.log import History
from hotroute.service.jobs.job import JobRecord, dump_payload
from hotroute.service.jobs.payloads import ErasePayload
from hotroute.service.jobs.queue import Unfinished, read_jobs
from hotroute.service.store import Lane, Store
from hotroute.service.store.base import Transaction
from hotroute.service.traffic.settling import settle
from hotroute.service.worker.commit import Attempt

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


def then_purge(attempt: Attempt, change: Erase, report: Report) -> Report:
    """Make the purge the job's next step, and give a report that quotes no example."""
    first, warnings = attempt.parent.version + 1 if change.learnt_earlier else 0, report.warnings
    if first:
        oldest = attempt.store.head().first
        warnings = [
            f"Versions {oldest} to {first - 1} go, and can no longer be restored.",
            *warnings,
        ]
    if not change.dry_run:
        erase_from_ended_jobs(attempt.store, Search(change.containing))
    attempt.next_step = _purge_job(0 if change.dry_run else first, "ordered")
    differences = [replace(row, removed=()) for row in report.differences]
    return replace(report, warnings=warnings, differences=differences)


def run_purge(attempt: Attempt) -> None:
    """It deletes in the ordered lane, so no commit runs beside it. It waits in the other lane."""
    store, asked = attempt.store, attempt.job.read_payload(_Purge)
    queue, waiting = Unfinished(store).read()
    if any(_trains_on(record, asked.first) for record in waiting):
        _wait(attempt, asked)
        return
    if asked.lane == "background":
        attempt.continue_with(_purge_job(asked.first, "ordered"))
        return
    settle(store)
    History(store).cut_before(min(asked.first, attempt.parent.version))
    named = History(store).blobs().union(*(record.step.blobs() for record in waiting))
    unused = set(store.blobs_before(queue.now)) - named
    swept = store.sweep(sorted(unused), queue.now)
    is_cut = store.head().first >= min(asked.first, attempt.parent.version)
    if not is_cut or (unused and not swept):  # A backup or a copy holds clean-up back.
        _wait(attempt, asked)
        return
    attempt.commit((attempt.job.report or {}) | {"remains": store.scrub()})


def erase_from_ended_jobs(store: Store, search: Search | None) -> None:
    """Remove the text from ended jobs' reports, and delete the payloads of ended feedback jobs."""
    queue, waiting = Unfinished(store).read()
    requests = set()
    for record in read_jobs(store, store.ended()):
        requests |= {record.step.payload} if record.kind == "feedback" else set()
        if search and (cleared := _without(record, search)) != record:
            store.apply(Transaction(jobs=[cleared.write()]))
    store.sweep(sorted(requests - {record.step.payload for record in waiting}), queue.now)


def queued_jobs_holding(store: Store, search: Search) -> list[str]:
    """The ids of the unfinished writes whose request holds the text."""
    _, waiting = Unfinished(store).read()
    asked = [r for r in waiting if r.request and r.step.lane == "ordered" and r.kind != KIND]
    payloads = (json.loads(record.with_payload(store).payload) for record in asked)
    return [r.id for r, p in zip(asked, payloads, strict=True) if any(map(search, strings_in(p)))]


def _purge_job(first: int, lane: Lane) -> JobRecord:
    payload = dump_payload(_Purge(first=first, lane=lane))
    return JobRecord.new(PURGE, lane, payload, frees_space=True)


def _wait(attempt: Attempt, asked: _Purge) -> None:
    if asked.lane == "background":
        time.sleep(_TURN_SECONDS)
    attempt.continue_with(_purge_job(asked.first, "background"))


def _trains_on(record: JobRecord, first: int) -> bool:
    """Whether it may hold a model that was trained before the version `first`."""
    return record.since < first and record.lane == "background" and record.kind != "review"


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
