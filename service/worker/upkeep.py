"""Clean-up for all routers. The catalog says which are due, so an idle one costs nothing."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from hotroute.service.errors import RouterNotFound, StoreError
from hotroute.service.routers.directory import CLEAN_AFTER_SECONDS, Directory
from hotroute.service.routers.record import DEFAULT, RouterRecord
from hotroute.service.store.base import Store
from hotroute.service.store.catalog import HIDDEN, MOST_DUE
from hotroute.service.traffic.log import TrafficLog
from hotroute.service.traffic.retention import announced_days
from hotroute.service.traffic.settling import settle
from hotroute.service.worker.cleanup import DAY, Retention, clean_up

log = logging.getLogger(__name__)

Afterwards = Callable[[Store, RouterRecord], None]

_WITH_TRAFFIC_SECONDS = 3_600


class Upkeep:
    def __init__(self, store: Store, retention: Retention, afterwards: Afterwards) -> None:
        self._directory, self._catalog = Directory(store), store.catalog
        self._retention, self._afterwards = retention, afterwards
        self._store = store

    def run(self, stop: threading.Event) -> None:
        while not stop.wait(self._retention.every_seconds):
            with _put_off():
                self._clean(self._store, self._directory.get(DEFAULT))
            with _put_off():
                while self._settle() == MOST_DUE and not stop.is_set():
                    pass
                while self._clean_due() == MOST_DUE and not stop.is_set():
                    pass

    def _settle(self) -> int:
        """Take routers whose jobs have ended off the list of work, and announce the others again.

        A process can die between a write and its announcement. This makes up for that.
        """
        old = self._catalog.due("work", self._retention.every_seconds / 2)
        for name, mark in old.items():
            ended = False
            if not name.startswith(HIDDEN):
                with _put_off(), self._directory.store_of(self._directory.get(name)) as store:
                    ended = not any(store.queue().lanes.values())
            if ended:
                self._catalog.mark(["changed"], [name])
                self._catalog.mark(["clean"], [name], CLEAN_AFTER_SECONDS)
                self._catalog.move("work", name, mark, None)
            else:
                self._catalog.mark(["changed", "work"], [name])
        return len(old)

    def _clean_due(self) -> int:
        due = self._catalog.due("clean")
        for name, mark in due.items():
            if self._catalog.move("clean", name, mark, DAY):  # Or another worker has taken it.
                with _put_off():
                    record = self._directory.get(name)
                    with self._directory.store_of(record) as store:
                        self._clean(store, record)
                        totals = store.streams.status().totals
                        if any(totals[each].count for each in ("messages", "reviews", "labels")):
                            self._catalog.mark(["clean"], [name], _WITH_TRAFFIC_SECONDS)
        return len(due)

    def _clean(self, store: Store, record: RouterRecord) -> None:
        settle(store)
        cleaned = clean_up(store, self._retention)
        if record.settings.get("traffic_days") == 0:  # The service's 0 is only its default.
            TrafficLog(store).keep_for(0)
        if days := announced_days(self._store):
            record = record.but(settings={"traffic_days": days} | record.settings)
        self._afterwards(store, record)
        if any(vars(cleaned).values()):
            log.info("Cleaned up", extra=vars(cleaned) | {"router": record.name})


@contextmanager
def _put_off() -> Iterator[None]:
    try:
        with suppress(RouterNotFound):
            yield
    except StoreError as error:
        log.warning("Clean-up is put off: %s", error)
