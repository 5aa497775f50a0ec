"""The series of all tenants as one page, of bounded size. It reads only memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from prometheus_client import generate_latest
from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from hotroute.service.replica.llm_metrics import deferral_series
from hotroute.service.replica.tenant import Tenant
from hotroute.service.replica.tenants import Tenants
from hotroute.service.series import counter, gauge

_PUBLIC = ("open", "always")
_OTHERS = "(others)"
"""The label under which the requests of routers that have no series of their own are summed."""


@dataclass
class _Page(Collector):
    families: Iterable[Metric]

    def collect(self) -> Iterable[Metric]:
        joined: dict[str, Metric] = {}
        for family in self.families:
            if (first := joined.setdefault(family.name, family)) is not family:
                first.samples += family.samples
        return joined.values()


def scrape_all(tenants: Tenants, every_name: bool) -> bytes:
    return generate_latest(_Page(chain(_of_service(tenants), _of_tenants(tenants, every_name))))


def scrape_one(tenant: Tenant, every_name: bool) -> bytes:
    return generate_latest(_Page(_labelled(tenant.record.label, _of_tenant(tenant, every_name))))


def _of_service(tenants: Tenants) -> Iterator[Metric]:
    replica, loaded, info = tenants.replica, tenants.droppable(), tenants.default.info()
    yield from replica.metrics.registry.collect()
    yield gauge("info", "What this replica runs.", [(list(info.values()), 1)], list(info))
    store_up = all(each.follower.store_up for each in list(tenants.loaded.values()))
    mismatch = tenants.default.follower.mismatch or tenants.records.mismatch
    unscraped = sum(not each.scraped for each in loaded)
    for name, text, value in (
        ("store_up", "Whether the store answers.", store_up),
        ("store_mismatch", "Whether the store was flushed or replaced.", mismatch),
        ("waiting_requests", "Requests that wait for a batch.", replica.batcher.waiting),
        ("routers_loaded", "Loaded routers, besides default.", len(loaded)),
        ("routers_not_scraped", "Those of them that have no series of their own.", unscraped),
        ("router_memory_bytes", "An estimate of the memory that they take.", tenants.size),
        ("router_memory_budget_bytes", "Its limit.", replica.settings.router_memory_bytes),
    ):
        yield gauge(name, text, [((), value)])
    yield counter("router_loads", "Routers that were loaded.", [((), tenants.loads)])
    yield counter("router_evictions", "Routers dropped for memory.", [((), tenants.evictions)])
    if model := replica.language_model:
        calls = (([outcome], count) for outcome, count in dict(model.calls).items())
        yield counter("llm_calls", "Calls to the language model.", calls, ["outcome"])


def _of_tenants(tenants: Tenants, every_name: bool) -> Iterator[Metric]:
    room = tenants.replica.settings.max_scraped_domains
    for tenant in (each for each in list(tenants.loaded.values()) if each.scraped):
        domains = 0 if tenant.permanent else len(tenant.follower.live.state.domains)
        fits = domains <= room
        room -= domains if fits else 0
        yield from _labelled(tenant.record.label, _of_tenant(tenant, every_name, by_domain=fits))
    yield from _labelled(_OTHERS, [tenants.replica.metrics.other_requests.collect()])


def _of_tenant(tenant: Tenant, every_name: bool, *, by_domain: bool = True) -> Iterator[Metric]:
    """Without `every_name`, no series names a domain that is `enabled_only` or `never`."""
    yield from tenant.metrics.collect(tenant.settings.refusal_rate)
    yield from chain(tenant.job_metrics.collect(), tenant.traffic_metrics.collect())
    if deferral := tenant.deferral:
        yield from deferral_series(deferral, tenant.metrics.deferred)
    if not by_domain:
        return
    domains = tenant.follower.live.state.domains
    public = {"", *(name for name, own in domains.items() if own.availability in _PUBLIC)}
    for family in chain(tenant.metrics.by_domain(), tenant.traffic_metrics.by_domain()):
        if not every_name:
            family.samples = [s for s in family.samples if s.labels["domain"] in public]
        yield family


def _labelled(label: str | None, families: Iterable[Metric]) -> Iterator[Metric]:
    for family in families:
        if label:
            for sample in family.samples:
                sample.labels["router"] = label
        yield family
