"""What a replica does for its routers off the requests' path. An idle router costs no call."""

import threading
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from weakref import WeakSet

from hotroute.service.errors import StoreError
from hotroute.service.heap import trim_heap
from hotroute.service.replica.tenant import OpenRouter
from hotroute.service.routers.directory import CLEAN_AFTER_SECONDS
from hotroute.service.routers.record import DEFAULT, PLAIN_DEFAULT
from hotroute.service.store import Store
from hotroute.service.store.catalog import Catalog
from hotroute.service.traffic.recorder import Recorder
from hotroute.service.traffic.retention import announce_days

_ROUND_SECONDS = 0.5
_USE_SECONDS = 10.0


class Housekeeping:
    def __init__(
        self, default: OpenRouter, loaded: Mapping[str, OpenRouter], catalog: Catalog
    ) -> None:
        self.changed = WeakSet[OpenRouter]()
        """Those whose series must be read again."""
        self._default, self._loaded, self._catalog = default, loaded, catalog
        self._dropped = deque[tuple[Recorder, Store]]()
        self._used: set[str] = set()
        self._count = 0
        self._connected = WeakSet[OpenRouter]()
        self._reported_at = time.monotonic()

    def dropped(self, router: OpenRouter) -> None:
        """Its model is not kept waiting for the next round."""
        self._dropped.append((router.served.recorder, router.store))
        if router.used_at > self._reported_at:
            self._used.add(router.name)

    def run(self, stop: threading.Event) -> None:
        """It makes one last round, so that a shutdown loses no traffic."""
        store, settings = self._default.store, self._default.served.replica.settings
        announced = False
        while not stop.is_set():
            announced = announced or announce_days(store, settings)
            self._default.read_figures()
            stop.wait(_ROUND_SECONDS)
            self._round()
            if time.monotonic() - self._reported_at > _USE_SECONDS or stop.is_set():
                self._report_use()

    def _round(self) -> None:
        if self._dropped or len(self._loaded) != self._count:
            self._count = len(self._loaded)
            trim_heap()
        while self._dropped:
            recorder, store = self._dropped.popleft()
            if recorder.is_due():
                recorder.flush()
            store.close()
        for router in (self._default, *list(self._loaded.values())):
            router.ask_for_training()
            if due := router.served.recorder.is_due():
                router.served.recorder.flush()
            if router is not self._default and (due or router in self.changed):
                self.changed.discard(router)
                router.read_figures()
                self._connected.add(router)

    def _report_use(self) -> None:
        since, self._reported_at = self._reported_at, time.monotonic()
        used, self._used = self._used, set()
        for router in (self._default, *list(self._loaded.values())):
            if router.used_at > since:
                used.add(router.name)
                self.changed.add(router)
            elif router in self._connected and not router.requests:
                self._connected.discard(router)
                router.store.close()  # Each SQLite file holds descriptors and a cache.
        with suppress(StoreError):
            if names := sorted(used - {DEFAULT} if self._default.record == PLAIN_DEFAULT else used):
                self._catalog.mark(["used"], names)
                self._catalog.mark(["clean"], names, CLEAN_AFTER_SECONDS)
