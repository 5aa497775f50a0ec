"""Which queued feedback jobs can be learnt together with the one that is running."""

from collections.abc import Iterator

from hotroute.model.changes.kinds import Correct
from hotroute.service.errors import ServiceError, StoreUnreachable
from hotroute.service.jobs.job import JobRecord
from hotroute.service.store import Store

_MOST_JOBS = 500
_MOST_ITEMS = 2000


def feedback_behind(store: Store, running: JobRecord) -> Iterator[JobRecord]:
    """Up to the first job of another kind. A job that has crashed its worker runs alone.

    A sample that was sent again waits for its own turn, since in one change it would count twice.
    """
    first = running.read_payload(Correct)
    queued = store.jobs(store.queue().lanes["ordered"][:_MOST_JOBS])
    if first.dry_run or not queued or queued[0].id != running.id or queued[0].tries > 1:
        return
    count, taken = len(first.items), [first.items]
    for record in map(JobRecord.read, queued[1:]):
        if record.step.kind != "feedback" or record.step.precondition or record.unknown_fields():
            return
        if (record.author, record.message) != (running.author, running.message):
            return  # A version has one of each.
        try:
            job = record.with_payload(store)
            later = job.read_payload(Correct)
        except StoreUnreachable:
            raise
        except ServiceError:  # It is damaged, or from a newer release. It fails in its own turn.
            return
        if later.dry_run or (count := count + len(later.items)) > _MOST_ITEMS:
            return
        if any(item.sample for item in later.items) and later.items in taken:
            return
        taken.append(later.items)
        yield job
