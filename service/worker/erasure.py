"""Erasing a text from jobs and from the history.

The job's first step removes the learnt examples. Its last, the purge, holds no text: it drops the
older versions, and every blob that nothing names, such as the first step's own payload.
"""

import time
from dataclasses import replace

from hotroute.model.changes.kinds import Erase, Report, Storable
from hotroute.model.text.search import Search
from hotroute.service.history.log import History
from hotroute.service.jobs.erasure import erase_from_ended_jobs
from hotroute.service.jobs.job import JobRecord, dump_payload
from hotroute.service.jobs.queue import Unfinished
from hotroute.service.store import Lane
from hotroute.service.traffic.settling import settle
from hotroute.service.worker.commit import Attempt

PURGE = "purge"

_TURN_SECONDS = 0.5


class _Purge(Storable):
    first: int
    """The oldest version to keep, or 0 to keep all."""
    lane: Lane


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
    History(store).cut_before(first := min(asked.first, attempt.parent.version))
    named = History(store).blobs().union(*(record.step.blobs() for record in waiting))
    unused = set(store.blobs_before(queue.now)) - named
    swept = store.sweep(sorted(unused), queue.now)
    if store.head().first < first or (unused and not swept):  # A backup or a copy holds it back.
        _wait(attempt, asked)
        return
    attempt.commit((attempt.job.report or {}) | {"remains": store.scrub()})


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
