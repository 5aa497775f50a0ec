"""Feedback jobs that wait in a row are learnt together, as one version."""

from collections.abc import Iterator

from hotroute.model.changes.apply import apply
from hotroute.model.changes.kinds import Change, Correct, Report
from hotroute.model.encoders.loading import Encoders
from hotroute.model.errors import InputError
from hotroute.model.state.state import State
from hotroute.service.errors import ServiceError, StoreUnreachable
from hotroute.service.jobs.job import JobRecord
from hotroute.service.jobs.payloads import read_payload
from hotroute.service.worker.task import Task

_MOST_JOBS = 500
_MOST_ITEMS = 2000


def apply_with_queued(
    task: Task, state: State, change: Change, encoders: Encoders
) -> tuple[State, Report, list[str]]:
    """`apply`, and the ids of the other jobs that it took in."""
    behind = list(_queued_behind(task, change)) if isinstance(change, Correct) else []
    while behind and isinstance(change, Correct):
        items = [*change.items, *(item for _, later in behind for item in later.items)]
        try:
            whole = change.model_copy(update={"items": items})
            return *apply(state, whole, encoders, task.progress), [job for job, _ in behind]
        except InputError:  # The job that is at fault must fail alone.
            behind = behind[: len(behind) // 2]
    return *apply(state, change, encoders, task.progress), []


def _queued_behind(task: Task, first: Correct) -> Iterator[tuple[str, Correct]]:
    """Up to the first job of another kind. A job that has crashed its worker runs alone.

    A sample that was sent again waits for its own turn, since in one change it would count twice.
    """
    jobs = task.store.jobs(task.store.queue().lanes["ordered"][:_MOST_JOBS])
    if first.dry_run or not jobs or jobs[0].id != task.id or jobs[0].tries > 1:
        return
    count, taken = len(first.items), [first.items]
    for stored in jobs[1:]:
        later = _correction(task, JobRecord.read(stored))
        if not later or later.dry_run or (count := count + len(later.items)) > _MOST_ITEMS:
            return
        if any(item.sample for item in later.items) and later.items in taken:
            return
        taken.append(later.items)
        yield stored.id, later


def _correction(task: Task, record: JobRecord) -> Correct | None:
    if record.step.kind != "feedback" or record.step.precondition or record.unknown_fields():
        return None
    try:
        (payload,) = task.store.get_blobs([record.step.payload])
        return read_payload(Correct, record.but(payload=payload))
    except StoreUnreachable:
        raise
    except ServiceError:  # It is of another release, or damaged. Its own turn deals with that.
        return None
