"""Ends a leased job: its version, its result and its follow-ups take effect in one step."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hotroute.service.history.log import PendingCommit, prepare_commit
from hotroute.service.history.manifest import Manifest
from hotroute.service.jobs.job import JobError, JobRecord, Status, definitions
from hotroute.service.jobs.queue import Unfinished
from hotroute.service.store.base import Change, JobWrite, Lease, Store
from hotroute.service.worker.task import Outcome


@dataclass(frozen=True)
class Commit:
    """Each method says whether it took effect. If not, the lease was lost or the parent is old."""

    store: Store
    lease: Lease
    record: JobRecord

    def finish(self, parent: Manifest, outcome: Outcome) -> bool:
        if rejection := outcome.rejection:
            error = JobError(code=rejection.code, message=rejection.message, field=rejection.field)
            return self._end(self.record.but(report=outcome.report), "rejected", error)
        pending = self._pending(parent, outcome)
        self._put_blobs(outcome, pending)
        unfinished = Unfinished(self.store)
        reads_queue = bool(outcome.merged) or any(job.once for job in outcome.follow_ups)
        while True:
            queue, waiting = unfinished.read() if reads_queue else (self.store.queue(), [])
            if (merged := _among(waiting, outcome.merged)) is None:
                return False  # One of them was cancelled, so the work is done again without it.
            version = pending.entry.version if pending else self.store.head().version
            record = self._next_record(outcome, pending, queue.now, version)
            follow_ups = [
                job.but(created_at=queue.now, since=version)
                for job in self._new_jobs(outcome, waiting)
            ]
            change = self._change(parent, pending, record, follow_ups)
            change = _also_ending(change, record, merged)
            if self.store.apply(
                replace(change, if_revision=queue.revision if reads_queue else None)
            ):
                return True
            if not reads_queue or self.store.queue().revision == queue.revision:
                return False

    def fail(self, error: JobError) -> bool:
        return self._end(self.record, "failed", error)

    def _end(self, record: JobRecord, status: Status, error: JobError) -> bool:
        record = record.but(
            status=status,
            error=error,
            ended_at=self.store.queue().now,
            ended_on=self.store.head().version,
        )
        write = JobWrite(record.id, None, record.write())
        return self.store.apply(Change(if_lease=self.lease, jobs=[write], counts=record.counts()))

    def _pending(self, parent: Manifest, outcome: Outcome) -> PendingCommit | None:
        if outcome.content is None:
            return None
        pending = prepare_commit(parent, outcome.content, outcome.change, outcome.checkpoint)
        if pending and self.record.step.lane != "ordered":
            raise ValueError("Only the ordered lane commits.")
        return pending

    def _put_blobs(self, outcome: Outcome, pending: PendingCommit | None) -> None:
        later = [*outcome.follow_ups, *filter(None, [outcome.next_step])]
        if pending or later:
            blobs = [*outcome.blobs, *(job.payload for job in later)]
            blobs += pending.blobs if pending else []
            self.store.put_blobs(blobs, use_reserve=self.record.step.frees_space)

    def _next_record(
        self, outcome: Outcome, pending: PendingCommit | None, now: float, version: int
    ) -> JobRecord:
        record = self.record.but(
            report=self.record.report if outcome.report is None else outcome.report,
            expert_job=outcome.expert_job or self.record.expert_job,
        )
        if outcome.next_step:
            return record.but(status="running", step=outcome.next_step.step)
        repeatable = outcome.answers_repeats and not outcome.checkpoint
        if pending and outcome.content and record.domains and repeatable:
            record = record.but(result=definitions(outcome.content, record.domains))
        return record.but(
            status="succeeded",
            progress=1.0,
            model_version=version,
            ended_at=now,
            ended_on=version - 1 if pending else version,
        )

    def _new_jobs(self, outcome: Outcome, waiting: list[JobRecord]) -> list[JobRecord]:
        goes_on = outcome.next_step is not None
        taken = {other.once for other in waiting if goes_on or other.id != self.record.id}
        jobs = []
        for job in outcome.follow_ups:
            if job.once is None or job.once not in taken:
                taken.add(job.once)
                jobs.append(job)
        return jobs

    def _change(
        self,
        parent: Manifest,
        pending: PendingCommit | None,
        record: JobRecord,
        follow_ups: list[JobRecord],
    ) -> Change:
        ended = record.status == "succeeded"
        queued = follow_ups if ended else [record, *follow_ups]
        writes = [JobWrite(job.id, job.step.lane, job.write()) for job in queued]
        if ended:
            key = record.request if record.result else ""
            writes.append(JobWrite(record.id, None, record.write(), key))
        needs = {name for job in queued for name in job.step.blobs()}
        return Change(
            if_digest=parent.digest if self.record.step.lane == "ordered" else None,
            if_lease=self.lease,
            needs=sorted(needs | pending.needs if pending else needs),
            entries=[pending.entry] if pending else [],
            jobs=writes,
            counts=record.counts() if ended else {},
        )


def _among(waiting: Sequence[JobRecord], ids: Sequence[str]) -> list[JobRecord] | None:
    found = {record.id: record for record in waiting}
    return [found[each] for each in ids] if found.keys() >= set(ids) else None


def _also_ending(change: Change, done: JobRecord, merged: Sequence[JobRecord]) -> Change:
    """Each merged job ends as `done` did, with its own domains' share of the report."""
    shared = "status", "progress", "device", "model_version", "expert_job", "ended_at", "ended_on"
    jobs, counts, report = list(change.jobs), Counter[str](), done.report or {}
    counts.update(change.counts)
    for record in merged:
        own = [each for each in report.get("domains", ()) if each["name"] in record.domains]
        fields = {name: getattr(done, name) for name in shared}
        ended = record.but(report=report | {"domains": own}, **fields)
        jobs.append(JobWrite(ended.id, None, ended.write()))
        counts.update(ended.counts())
    return replace(change, jobs=jobs, counts=counts)
