"""Ends a leased job: its version, its result and its follow-ups take effect in one step."""

from dataclasses import dataclass

from hotroute.service.history.log import Draft, draft_version
from hotroute.service.history.manifest import Manifest
from hotroute.service.jobs.queue import Unfinished
from hotroute.service.jobs.task import NewJob, Outcome
from hotroute.service.jobs.ticket import JobError, Status, Step, Ticket, definitions
from hotroute.service.store.base import Change, JobWrite, Lease, Store


@dataclass(frozen=True)
class Commit:
    """Each method says whether it took effect. If not, the lease was lost or the parent is old."""

    store: Store
    lease: Lease
    ticket: Ticket

    def finish(self, parent: Manifest, outcome: Outcome) -> bool:
        if rejection := outcome.rejection:
            error = JobError(code=rejection.code, message=rejection.message, field=rejection.field)
            return self._end(self.ticket.but(report=outcome.report), "rejected", error)
        draft = self._draft(parent, outcome)
        self._put_blobs(outcome, draft)
        unfinished = Unfinished(self.store)
        unique = any(job.once for job in outcome.follow_ups)
        while True:
            queue, waiting = unfinished.read() if unique else (self.store.queue(), [])
            version = draft.entry.version if draft else self.store.head().version
            ticket = self._next_ticket(outcome, draft, queue.now, version)
            follow_ups = [
                Ticket.issue(job, queue.now, version, requested=False)
                for job in self._new_jobs(outcome, waiting)
            ]
            change = self._change(parent, draft, ticket, follow_ups, queue.revision, unique)
            if self.store.apply(change):
                return True
            if not unique or self.store.queue().revision == queue.revision:
                return False

    def fail(self, error: JobError) -> bool:
        return self._end(self.ticket, "failed", error)

    def _end(self, ticket: Ticket, status: Status, error: JobError) -> bool:
        ticket = ticket.but(
            status=status,
            error=error,
            ended_at=self.store.queue().now,
            ended_on=self.store.head().version,
        )
        write = JobWrite(ticket.id, None, ticket.write())
        return self.store.apply(Change(if_lease=self.lease, jobs=[write], counts=ticket.counts()))

    def _draft(self, parent: Manifest, outcome: Outcome) -> Draft | None:
        if outcome.content is None:
            return None
        draft = draft_version(parent, outcome.content, outcome.change, outcome.checkpoint)
        if draft and self.ticket.step.lane != "ordered":
            raise ValueError("Only the ordered lane commits.")
        return draft

    def _put_blobs(self, outcome: Outcome, draft: Draft | None) -> None:
        if draft or outcome.follow_ups:
            blobs = [*outcome.blobs, *(job.payload for job in outcome.follow_ups)]
            blobs += draft.blobs if draft else []
            self.store.put_blobs(blobs, use_reserve=self.ticket.step.frees_space)

    def _next_ticket(
        self, outcome: Outcome, draft: Draft | None, now: float, version: int
    ) -> Ticket:
        ticket = self.ticket.but(
            report=self.ticket.report if outcome.report is None else outcome.report,
            expert_job=outcome.expert_job or self.ticket.expert_job,
        )
        for job in outcome.follow_ups:
            if job.continues:
                return ticket.but(status="running", step=Step.of(job))
        if draft and outcome.content and ticket.domains and not outcome.checkpoint:
            ticket = ticket.but(result=definitions(outcome.content, ticket.domains))
        return ticket.but(
            status="succeeded",
            progress=1.0,
            model_version=version,
            ended_at=now,
            ended_on=version - 1 if draft else version,
        )

    def _new_jobs(self, outcome: Outcome, waiting: list[Ticket]) -> list[NewJob]:
        goes_on = any(job.continues for job in outcome.follow_ups)
        taken = {other.once for other in waiting if goes_on or other.id != self.ticket.id}
        jobs = []
        for job in outcome.follow_ups:
            if not job.continues and (job.once is None or job.once not in taken):
                taken.add(job.once)
                jobs.append(job)
        return jobs

    def _change(
        self,
        parent: Manifest,
        draft: Draft | None,
        ticket: Ticket,
        follow_ups: list[Ticket],
        revision: int,
        unique: bool,
    ) -> Change:
        ended = ticket.status == "succeeded"
        queued = follow_ups if ended else [ticket, *follow_ups]
        writes = [JobWrite(job.id, job.step.lane, job.write()) for job in queued]
        if ended:
            key = ticket.request if ticket.result else ""
            writes.append(JobWrite(ticket.id, None, ticket.write(), key))
        needs = {name for job in queued for name in job.step.blobs()}
        return Change(
            if_revision=revision if unique else None,
            if_digest=parent.digest if self.ticket.step.lane == "ordered" else None,
            if_lease=self.lease,
            needs=sorted(needs | draft.needs if draft else needs),
            entries=[draft.entry] if draft else [],
            jobs=writes,
            counts=ticket.counts() if ended else {},
        )
