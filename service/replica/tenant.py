"""All that a replica holds of one router."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from prometheus_client.core import Metric

from hotroute.model.changes.encoder_choice import rebuild_for_language
from hotroute.model.changes.kinds import Policy
from hotroute.service.errors import ServiceError, StoreError
from hotroute.service.history.manifest import Manifest
from hotroute.service.http.submit import Submitter
from hotroute.service.jobs.metrics import JobMetrics
from hotroute.service.jobs.payloads import first_stage_job, rebuild_job
from hotroute.service.jobs.queue import Jobs
from hotroute.service.replica.follower import Follower
from hotroute.service.replica.footprint import Footprint
from hotroute.service.replica.rate import RateLimit
from hotroute.service.replica.replica import Replica
from hotroute.service.replica.served import ServedRouter
from hotroute.service.routers.record import DEFAULT, RouterRecord
from hotroute.service.store import Store
from hotroute.service.traffic.metrics import TrafficMetrics

_PUBLIC = ("open", "always")


class OpenRouter:
    def __init__(self, record: RouterRecord, replica: Replica, store: Store) -> None:
        self.name, self.store, self.footprint = record.name, store, Footprint(store)
        fetch = None if record.name == DEFAULT else self.footprint.fetch
        follower = Follower(store, replica.encoders, replica.settings.refusal_rate, fetch)
        self.served = served = ServedRouter(record.name, replica, store, follower)
        self.job_metrics = JobMetrics(Jobs(store))
        self.traffic_metrics = TrafficMetrics(
            served.recorder, replica.settings.accuracy_days, lambda: follower.live.state.domains
        )
        self.rate_limit: RateLimit | None = None
        self.requests = 0
        """Open ones. It is not dropped while there are any."""
        self.used_at = 0.0
        self.checked_at = -float("inf")
        """When it was last compared with the store."""
        self.scraped = False
        self._asked_at: Manifest | None = None
        self.configure(record)

    def configure(self, record: RouterRecord) -> None:
        self.record = record
        self.served.configure(settings := record.applied_to(self.served.replica.settings))
        jobs = Jobs(self.store, settings.max_queued_jobs, settings.max_queued_bytes)
        shared = settings.model_dump(include={"encoder", "recipe", "max_examples", "max_domains"})
        policy = Policy(**shared, auto_rebuild=not settings.no_auto_rebuild)
        prefix = "" if self.name == DEFAULT else f"/routers/{self.name}"
        self.submitter = Submitter(jobs, policy, self.served, prefix)
        if record.rate != (self.rate_limit and self.rate_limit.rate):
            self.rate_limit = RateLimit(record.rate) if record.rate else None

    def catch_up(self) -> None:
        """Load the newest version. Only one thread at a time may call this."""
        follower = self.served.follower
        before = follower.live
        self.footprint.begin()
        follower.catch_up()
        if follower.live is not before:
            self.footprint.measure(follower.live)
        self.served.ready = follower.current

    def ask_for_training(self) -> None:
        """For the encoder or the first stage that the live version lacks, once for each version."""
        follower, jobs = self.served.follower, []
        live = follower.live
        if rebuild := rebuild_for_language(live.state, self.submitter.policy):
            jobs.append(rebuild_job(rebuild))
        if self.served.settings.early_exit and live.state.lacks_first_stage():
            jobs.append(first_stage_job())
        if jobs and live.manifest is not self._asked_at:
            with suppress(ServiceError):  # The next call tries again.
                for job in jobs:
                    self.submitter.jobs.submit(job, follower.wanted)
                self._asked_at = live.manifest

    def read_figures(self) -> None:
        """Those of its series that come from the store, so that a scrape need not wait for it."""
        self.job_metrics.refresh()
        with suppress(StoreError):
            self.traffic_metrics.refresh()

    def series(self, every_name: bool, *, by_domain: bool = True) -> Iterator[Metric]:
        """Without `every_name`, none names a domain that is `enabled_only` or `never`."""
        own, traffic = self.served.metrics, self.traffic_metrics
        yield from own.collect(self.served.settings.refusal_rate)
        yield from chain(self.job_metrics.collect(), traffic.collect())
        if not by_domain:
            return
        domains = self.served.follower.live.state.domains
        public = {"", *(name for name, own in domains.items() if own.availability in _PUBLIC)}
        for family in chain(own.by_domain(), traffic.by_domain()):
            if not every_name:
                family.samples = [s for s in family.samples if s.labels["domain"] in public]
            yield family
