"""Keeps a tenant's `Auditor` in step with the other replicas', through the store."""

import logging
import math
import threading
import time
from collections import deque
from dataclasses import replace

from hotroute.model.changes.kinds import Policy
from hotroute.model.deferring.auditor import Auditor
from hotroute.model.deferring.figures import savings
from hotroute.model.deferring.ledger import Ledger
from hotroute.model.deferring.pacing import is_due, longest_wait
from hotroute.model.deferring.records import Entry, Lesson
from hotroute.model.deferring.rule import Rule
from hotroute.service.errors import ServiceError, StoreError
from hotroute.service.jobs.queue import Jobs
from hotroute.service.replica.follower import Follower
from hotroute.service.store.streams import StreamStatus
from hotroute.service.traffic.deferring import CHECKS, LESSONS, teach_job
from hotroute.service.traffic.traffic_log import TrafficLog

log = logging.getLogger(__name__)

_IDLE_SECONDS = 2.0
_TRUSTED_SECONDS = 30.0
"""A rule that could not be compared with the store for this long trusts nothing."""
_MOST_UNSENT = 600
_NAMES = 1_000
_LONGEST_RETRY = 600.0


class Deferral:
    def __init__(
        self, traffic: TrafficLog, follower: Follower, max_error: float, router_id: str
    ) -> None:
        self._traffic, self._follower, self._router_id = traffic, follower, router_id
        self._auditor = Auditor(max_error, b"")
        self.figures = savings(self._auditor.ledger)
        self._unsent = deque[tuple[Entry, list[Lesson]]](maxlen=_MOST_UNSENT)
        self._read = 0
        """The number of the last entry that the ledger has."""
        self._names = deque[str | None](maxlen=_NAMES)
        """The domains of this replica's lessons that wait."""
        self._learnt, self._waiting_since = 0, time.monotonic()
        self._retry_at, self._retry_after = 0.0, 0.0
        self._synced_at = -math.inf
        self._syncing = threading.Lock()

    @property
    def auditor(self) -> Auditor:
        """Tickets are signed with the store's random id, which no route gives out."""
        store_id = self._follower.live.manifest.store_id
        self._auditor.secret = f"{store_id} {self._router_id}".encode()
        return self._auditor

    @property
    def rule(self) -> Rule:
        is_fresh = time.monotonic() < self._synced_at + _TRUSTED_SECONDS
        return self._auditor.rule if is_fresh else replace(self._auditor.rule, cut=0)

    def is_due(self) -> bool:
        is_busy = self._auditor.gathered or self._unsent
        return bool(is_busy) or time.monotonic() > self._synced_at + _IDLE_SECONDS

    def sync(self, jobs: Jobs, policy: Policy) -> None:
        """Write what has gathered, read what is new, and ask for the lessons to be learnt."""
        with self._syncing:
            if self._auditor.gathered:
                self._unsent.append(self._auditor.take())
            try:
                self._write()
                self._absorb(status := self._traffic.status())
                self._synced_at = time.monotonic()
                self._ask_to_learn(status, jobs, policy)
            except ServiceError as error:
                level = logging.DEBUG if isinstance(error, StoreError) else logging.WARNING
                log.log(level, "The checks of the language model's answers must wait. %s", error)

    def _write(self) -> None:
        """No lesson is written whose message was answered before the last erasure."""
        while self._unsent:
            (entry, lessons), status = self._unsent[0], self._traffic.status()
            erased_at = status.erased_at - status.now + time.time()
            if kept := [lesson for lesson in lessons if lesson.at > erased_at]:
                if self._traffic.lessons.append(kept, LESSONS, status.erasures):
                    self._names += (lesson.domain for lesson in kept)
                lessons.clear()
            if self._traffic.checks.append([entry], CHECKS, status.erasures):
                self._unsent.popleft()

    def _absorb(self, status: StreamStatus) -> None:
        auditor, newest = self._auditor, status.totals["checks"].appended
        if newest < self._read:  # The store was flushed, or a failover lost some.
            auditor.ledger, auditor.rule, self._read = Ledger.empty(), Rule(), 0
        new = self._traffic.checks.after(self._read) if newest > self._read else []
        if new or auditor.ledger.lacks_audits(time.time()) > auditor.rule.audits_missing:
            auditor.absorb([entry for _, entry in new])
            self.figures = savings(auditor.ledger)
        self._read = new[-1][0] if new else newest

    def _ask_to_learn(self, status: StreamStatus, jobs: Jobs, policy: Policy) -> None:
        lessons, now = status.totals["lessons"], time.monotonic()
        if (learnt := lessons.appended - lessons.count) != self._learnt or not lessons.count:
            self._learnt, self._retry_after, self._retry_at = learnt, 0, 0
            self._waiting_since = now
            while len(self._names) > lessons.count:
                self._names.popleft()
        if not lessons.count or now < self._retry_at:
            return
        domains = self._follower.live.state.domains
        sizes = {name: domain.example_count for name, domain in domains.items()}
        has_waited = now - self._waiting_since >= longest_wait(learnt)
        if has_waited or is_due(self._names, lessons.count, sizes):
            # The wait grows until some lessons have been learnt, in case the job keeps failing.
            self._retry_after = min(2 * self._retry_after + 1, _LONGEST_RETRY)
            self._retry_at = now + self._retry_after
            jobs.submit(teach_job(policy), self._follower.wanted)
