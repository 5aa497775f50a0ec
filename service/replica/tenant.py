"""A router that a replica has loaded: it answers queries, and submits jobs and waits for them."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from dataclasses import replace

from starlette.concurrency import run_in_threadpool

from hotroute.model.changes.encoder_choice import rebuild_for_language
from hotroute.model.changes.kinds import Policy
from hotroute.model.deferring.rule import MAX_ERROR
from hotroute.model.encoders.base import first_encoder
from hotroute.model.routing.decision import Result
from hotroute.model.schema.query import Defaults, Query
from hotroute.service.errors import (
    NotFound,
    Overloaded,
    RouterNotFound,
    ServiceError,
    StoreError,
    Unavailable,
)
from hotroute.service.history.manifest import Manifest
from hotroute.service.jobs.job import Job, JobRecord
from hotroute.service.jobs.metrics import JobMetrics
from hotroute.service.jobs.payloads import first_stage_job, rebuild_job
from hotroute.service.jobs.queue import Jobs
from hotroute.service.replica.batcher import LiveVersion
from hotroute.service.replica.deferral import Deferral
from hotroute.service.replica.follower import Follower
from hotroute.service.replica.footprint import Footprint
from hotroute.service.replica.metadata import MetadataCache
from hotroute.service.replica.metrics import TenantMetrics
from hotroute.service.replica.replica import Replica
from hotroute.service.routers.record import RouterRecord
from hotroute.service.store import Store
from hotroute.service.traffic.metrics import TrafficMetrics
from hotroute.service.traffic.recorder import Recorder
from hotroute.service.traffic.replays import with_quotes
from hotroute.service.traffic.traffic_log import TrafficLog

log = logging.getLogger(__name__)

_CATCH_UP_SECONDS = 3.0
_LONGEST_SLEEP = 1.0


class Tenant:
    def __init__(
        self, record: RouterRecord, replica: Replica, store: Store, *, permanent: bool = False
    ) -> None:
        self.name, self.replica, self.store = record.name, replica, store
        self.permanent = permanent
        """It is loaded at the start, is never dropped, and is outside the memory budget."""
        self.footprint = Footprint(store)
        settings, fetch = replica.settings, None if permanent else self.footprint.fetch
        self.follower = follower = Follower(store, replica.encoders, settings.refusal_rate, fetch)
        self.recorder = Recorder(TrafficLog(store), settings)
        self.metadata = MetadataCache(store)
        self.metrics = TenantMetrics(follower)
        self.job_metrics = JobMetrics(Jobs(store))
        self.traffic_metrics = TrafficMetrics(
            self.recorder, settings.accuracy_days, lambda: follower.live.state.domains
        )
        self.deferral: Deferral | None = None
        """Set while a language model stands behind this router."""
        self.rate_limit: RateLimit | None = None
        self.ready = False
        self.requests = 0
        """How many are open. It is not dropped while there are any."""
        self.used_at = 0.0
        self.checked_at = -math.inf
        """When it was last compared with the store."""
        self.scraped = permanent
        """Whether it has series of its own in the service's `/metrics`."""
        self.figures_are_stale, self.figures_read_at = False, -math.inf
        self._woken = asyncio.Event()
        self._counted = follower.live.manifest
        self._asked_at: Manifest | None = None
        self.configure(record)

    def configure(self, record: RouterRecord) -> None:
        """Apply the router's own settings over the service's."""
        self.record = record
        self.settings = settings = record.applied_to(self.replica.settings)
        self.defaults = Defaults(settings.locale, settings.timezone)
        self.recorder.configure(settings)
        room = settings.max_queued_jobs, settings.max_queued_bytes
        self.jobs = Jobs(self.store, *room, settings.refusal_rate)
        shared = settings.model_dump(include={"encoder", "recipe", "max_examples", "max_domains"})
        self.policy = Policy(**shared, auto_rebuild=not settings.no_auto_rebuild)
        self.language_model = self.replica.language_model if record.uses_llm else None
        bound = settings.max_error or (MAX_ERROR if self.language_model else 0)
        if record.never_defers or not bound:
            self.deferral = None
        elif not self.deferral or self.deferral.auditor.max_error != bound:
            self.deferral = Deferral(self.recorder.traffic, self.follower, bound, record.id)
            self.replica.defers.set()
        if record.rate != (self.rate_limit and self.rate_limit.rate):
            self.rate_limit = RateLimit(record.rate) if record.rate else None

    def info(self) -> dict[str, str]:
        model, settings = self.follower.live.state.model, self.settings
        return self.replica.info | {
            "encoder": model.encoder.spec.name if model else first_encoder(settings.encoder),
            "recipe": model.recipe.name if model else settings.recipe or "default",
        }

    # Answering

    def live(self) -> LiveVersion:
        """The version that is served now. A request reads it once."""
        if not self.ready:
            raise Unavailable(self._why_not_ready(), code="not_ready")
        live, settings = self.follower.live, self.settings
        if live.refusal_rate == settings.refusal_rate and not settings.early_exit:
            return live
        return LiveVersion(live.manifest, live.state, settings.refusal_rate, settings.early_exit)

    def deferring(self, live: LiveVersion) -> LiveVersion:
        """The same version, for requests that a language model may answer."""
        return replace(live, early_exit=False, rule=self.deferral.rule) if self.deferral else live

    async def live_from(self, least: int) -> LiveVersion:
        if not await self.reaches(least):
            raise Unavailable(
                f"This replica serves version {self.follower.live.version}, which is "
                "below min_version. Try again shortly.",
                code="version_not_served",
            )
        return self.live()

    async def answer(self, live: LiveVersion, queries: Sequence[Query]) -> list[Result]:
        return await self.replica.batcher.answer(self.name, live, self.defaults.applied_to(queries))

    def pieces(
        self, live: LiveVersion, queries: Sequence[Query]
    ) -> AsyncGenerator[tuple[slice, list[Result]]]:
        return self.replica.batcher.pieces(self.name, live, self.defaults.applied_to(queries))

    def _why_not_ready(self) -> str:
        if error := self.follower.store_error:
            return f"No model is loaded yet. {error}"
        if self.follower.load_error:
            return "The newest version cannot be loaded; the log says why. Restore an older one."
        return "The model is still loading. Try again shortly."

    # Writing

    async def submit(self, record: JobRecord) -> Job:
        """Queue the job, or give the job that it repeats."""
        if record.replay:
            await run_in_threadpool(self.recorder.flush)
        job = await run_in_threadpool(self.jobs.submit, record, self.follower.wanted)
        log.info("Job accepted", extra={"job_id": job.id, "kind": job.kind})
        return job

    async def wait(self, job: Job, seconds: float | None) -> Job:
        """Give the job once it has ended and its version is served here, or after `seconds`."""
        follower, deadline = self.follower, time.monotonic() + (seconds or 0)
        while not (job.ended or self.replica.draining) and time.monotonic() < deadline:
            woken = self._woken
            job = await run_in_threadpool(self._read_again, job)
            if not job.ended:
                await _sleep(woken, deadline)
        if version := job.model_version:
            # After a failover, the version served here may be another one with the same number.
            with suppress(StoreError):
                await run_in_threadpool(follower.check_store)
            left = max(_CATCH_UP_SECONDS, deadline - time.monotonic())
            if not await self.reaches(version, left) and follower.cannot_load(version):
                raise Unavailable(
                    f"Job {job.id} made version {version}, but this replica cannot load it, and "
                    f"serves version {follower.live.version}. Its log says why.",
                    code="version_not_served",
                )
        if job.report and "replay" in job.report:
            job = await run_in_threadpool(with_quotes, job, self.recorder.traffic)
        return self.as_seen_here(job)

    def as_seen_here(self, job: Job) -> Job:
        """A job that has succeeded shows as running until this replica serves its version."""
        is_served = self.follower.serves(job.model_version or 0)
        return job if is_served else job.model_copy(update={"status": "running"})

    def _read_again(self, job: Job) -> Job:
        try:
            return self.jobs.get(job.id)
        except RouterNotFound:
            raise
        except (StoreError, NotFound):  # The job was stored, so an outage only delays the news.
            return job

    # Following the store

    async def reaches(self, least: int, seconds: float = _CATCH_UP_SECONDS) -> bool:
        """Wait until this version, or a later one, is served or has failed to load."""
        follower, deadline = self.follower, time.monotonic() + seconds
        while not follower.serves(least) and time.monotonic() < deadline:
            if self.replica.draining or follower.cannot_load(least):
                break
            await _sleep(self._woken, deadline)
        return follower.serves(least)

    def catch_up(self) -> None:
        """Load the newest version and measure it. Only one thread at a time may call this."""
        follower, before = self.follower, self.follower.live
        self.footprint.begin()
        follower.catch_up()
        if follower.live is not before:
            self.footprint.measure(follower.live)
        if not self.ready:
            self.sync_deferral()
        self.ready = follower.current

    def wake(self) -> None:
        """Wake the requests that wait for a job or a version. Call this on the event loop."""
        if (live := self.follower.live).manifest is not self._counted:
            self._counted = live.manifest
            self.metrics.keep_only(live.state)
        self.figures_are_stale = True
        self._woken.set()
        self._woken = asyncio.Event()

    # Background work

    def ask_for_training(self) -> None:
        """Queue a job for the encoder or first stage that the live version lacks, once for each."""
        live, jobs = self.follower.live, []
        if rebuild := rebuild_for_language(live.state, self.policy):
            jobs.append(rebuild_job(rebuild))
        if self.settings.early_exit and not self.deferral and live.state.lacks_first_stage():
            jobs.append(first_stage_job())
        if jobs and live.manifest is not self._asked_at:
            with suppress(ServiceError):  # The next call tries again.
                for job in jobs:
                    self.jobs.submit(job, self.follower.wanted)
                self._asked_at = live.manifest

    def sync_deferral(self) -> None:
        if deferral := self.deferral:
            deferral.sync(self.jobs, self.policy)

    def read_figures(self) -> None:
        """Read the series that come from the store, so that a scrape need not wait for it."""
        self.figures_are_stale, self.figures_read_at = False, time.monotonic()
        self.job_metrics.refresh()
        with suppress(StoreError):
            self.traffic_metrics.refresh()


class RateLimit:
    """A token bucket that holds one second's worth. Only the event loop uses it."""

    def __init__(self, rate: float) -> None:
        self.rate, self._burst = rate, max(1.0, rate)
        self._tokens, self._at = self._burst, time.monotonic()

    def take(self) -> None:
        now = time.monotonic()
        self._tokens, self._at = min(self._burst, self._tokens + (now - self._at) * self.rate), now
        if self._tokens < 1:
            refusal = Overloaded(
                f"This router may send {self.rate:g} requests a second. Try again shortly, or "
                "raise its limits.requests_per_second.",
                code="rate_limited",
            )
            refusal.retry_after = math.ceil((1 - self._tokens) / self.rate)
            raise refusal
        self._tokens -= 1


async def _sleep(woken: asyncio.Event, deadline: float) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(woken.wait(), min(deadline - time.monotonic(), _LONGEST_SLEEP))
