"""The series of all loaded routers as one page, of bounded size. It reads only memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from prometheus_client import generate_latest
from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from hotroute.service.replica.tenant import OpenRouter
from hotroute.service.replica.tenants import Routers
from hotroute.service.routers.record import DEFAULT
from hotroute.service.series import counter, gauge

OTHERS = "(others)"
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


def scrape_all(routers: Routers, every_name: bool) -> bytes:
    return generate_latest(_Page(chain(_of_service(routers), _of_routers(routers, every_name))))


def scrape_one(router: OpenRouter, every_name: bool) -> bytes:
    return generate_latest(_Page(_labelled(router.name, router.series(every_name))))


def _of_service(routers: Routers) -> Iterator[Metric]:
    replica, served, loaded = routers.replica, routers.default.served, list(routers.loaded.values())
    info, follower = served.info(), served.follower
    yield from replica.metrics.registry.collect()
    yield gauge("info", "What this replica runs.", [(list(info.values()), 1)], list(info))
    store_up = follower.store_up and all(each.served.follower.store_up for each in loaded)
    mismatch = follower.mismatch or routers.records.mismatch
    unscraped = sum(not each.scraped for each in loaded)
    for name, text, value in (
        ("store_up", "Whether the store answers.", store_up),
        ("store_mismatch", "Whether the store was flushed or replaced.", mismatch),
        ("waiting_requests", "Requests that wait for a batch.", replica.batcher.waiting),
        ("routers_loaded", "Loaded routers, besides default.", len(loaded)),
        ("routers_not_scraped", "Those of them that have no series of their own.", unscraped),
        ("router_memory_bytes", "An estimate of the memory that they take.", routers.size),
        ("router_memory_budget_bytes", "Its limit.", replica.settings.router_memory_bytes),
    ):
        yield gauge(name, text, [((), value)])
    yield counter("router_loads", "Routers that were loaded.", [((), routers.loads)])
    yield counter("router_evictions", "Routers dropped for memory.", [((), routers.evictions)])


def _of_routers(routers: Routers, every_name: bool) -> Iterator[Metric]:
    yield from routers.default.series(every_name)
    room = routers.replica.settings.max_scraped_domains
    for router in (each for each in list(routers.loaded.values()) if each.scraped):
        domains = len(router.served.follower.live.state.domains)
        fits = domains <= room
        room -= domains if fits else 0
        yield from _labelled(router.name, router.series(every_name, by_domain=fits))
    yield from _labelled(OTHERS, [routers.replica.metrics.other_requests.collect()])


def _labelled(name: str, families: Iterable[Metric]) -> Iterator[Metric]:
    for family in families:
        for sample in family.samples if name != DEFAULT else ():
            sample.labels["router"] = name
        yield family
