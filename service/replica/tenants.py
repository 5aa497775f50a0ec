"""The tenants that a replica holds. Each loads on first use, and the least used is dropped."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from contextvars import copy_context
from heapq import nsmallest
from weakref import WeakSet

from hotroute.model.encoders.base import DEFAULT_ENCODER, MULTILINGUAL_ENCODER, is_named
from hotroute.service import logs
from hotroute.service.errors import RouterNotFound, StoreError
from hotroute.service.heap import trim_heap
from hotroute.service.replica.footprint import encoder_bytes
from hotroute.service.replica.known import KnownRecords
from hotroute.service.replica.replica import Replica
from hotroute.service.replica.tenant import Tenant
from hotroute.service.routers.directory import CLEAN_AFTER_SECONDS, Directory
from hotroute.service.routers.record import NAME, PLAIN_DEFAULT, RouterRecord
from hotroute.service.store import Store
from hotroute.service.traffic.recorder import Recorder
from hotroute.service.traffic.traffic_log import announce_days

_POLL_SECONDS = 0.5
_TRUSTED_SECONDS = 30.0
"""A tenant in use is compared with its store this often, in case a change went unannounced."""
_REPORT_USE_SECONDS = 10.0
_SYNC_SECONDS = 0.1
_RETRY_SECONDS = 2.0
_FIGURES_IN_A_ROUND = 5  # Or reading those of hundreds of busy routers would slow their requests.
_LOADING_THREADS = 8
_LAST_FLUSH_SECONDS = 1.0


class Tenants:
    """Only the event loop changes what is loaded."""

    def __init__(self, replica: Replica, store: Store) -> None:
        self.replica, self.directory, self._store = replica, Directory(store), store
        self.default = Tenant(PLAIN_DEFAULT, replica, store, permanent=True)
        self.loaded = {self.default.name: self.default}
        """In the order in which they were loaded."""
        self.records = KnownRecords(self.directory, self.loaded)
        self.size = self.loads = self.evictions = 0
        self._stop = threading.Event()
        self._threads = ThreadPoolExecutor(_LOADING_THREADS, "load")
        self._catching_up: dict[Tenant, asyncio.Task[None]] = {}
        self._dropped = deque[tuple[Recorder, Store]]()
        """What the next round must flush and close. A dropped tenant's model is freed at once."""
        self._used: set[str] = set()
        self._connected = WeakSet[Tenant]()
        self._reported_at = time.monotonic()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._loop = asyncio.get_running_loop()
        threading.Thread(target=self._watch_store, daemon=True).start()
        threading.Thread(target=self._follow_feed, daemon=True).start()
        threading.Thread(target=self._sync_deferrals, daemon=True).start()
        rounds = threading.Thread(target=self._make_rounds, daemon=True)
        rounds.start()
        try:
            yield
        finally:
            self._stop.set()
            self._store.wake()
            self._threads.shutdown(wait=False, cancel_futures=True)
            self.replica.batcher.close()
            if self.replica.language_model:
                await self.replica.language_model.close()
            rounds.join(_LAST_FLUSH_SECONDS)

    def drain(self) -> None:
        """Make every request that waits for a job or a version reply now."""
        self.replica.stopping.set()
        if self.replica.language_model:
            self.replica.language_model.caller.drain()
        for tenant in self.loaded.values():
            tenant.wake()

    def droppable(self) -> list[Tenant]:
        return [each for each in list(self.loaded.values()) if not each.permanent]

    # Loading

    async def record(self, name: str) -> RouterRecord | None:
        if name in (known := self.records.known):
            record = known.get(name)
        elif NAME.fullmatch(name):
            self.records.require_store()  # In an outage, look-ups would queue behind each other.
            record = await asyncio.to_thread(self.records.fetch, name)
        else:
            return None
        # If the name now belongs to a new router, its keys must not reach the old one's tenant.
        if record and (tenant := self.loaded.get(name)) and tenant.record.id != record.id:
            self._drop(tenant)
        return record

    async def reread(self, name: str) -> None:
        """Call this after changing a record, so that this replica's next request sees it."""
        await asyncio.to_thread(self.records.fetch, name)
        self._notice([name])

    async def load(self, name: str) -> Tenant:
        """Give the router's tenant. It is ready, unless its version cannot be loaded yet."""
        if name not in self.loaded:
            if (record := await self.record(name)) is None:
                raise RouterNotFound
            if name not in self.loaded:  # Another request may have loaded it meanwhile.
                self.loaded[name] = Tenant(record, self.replica, self.directory.store_of(record))
                self.loads += 1
        tenant = self.loaded[name]
        tenant.used_at = time.monotonic()
        if not (tenant.ready or tenant.permanent):
            tenant.requests += 1
            try:
                await asyncio.shield(self._catching_up.get(tenant) or self._catch_up(tenant))
            finally:
                tenant.requests -= 1
            if isinstance(tenant.follower.store_error, RouterNotFound):
                raise RouterNotFound
        return tenant

    @asynccontextmanager
    async def using(self, name: str) -> AsyncIterator[Tenant]:
        tenant = await self.load(name)
        tenant.requests += 1
        try:
            yield tenant
        finally:
            tenant.requests -= 1

    # Following the store

    def _watch_store(self) -> None:
        """The permanent tenant's thread. It is also how an outage, flush or failover is noticed."""
        mark = -1
        while not self._stop.is_set():
            mark = self._store.wait(_POLL_SECONDS, mark)
            self.default.follower.catch_up()
            self._on_loop(self.default.wake)

    def _follow_feed(self) -> None:
        mark = -1
        while not self._stop.is_set():
            mark = self._store.wait(_POLL_SECONDS, mark)
            if names := self.records.follow():
                self._on_loop(self._notice, names)

    def _sync_deferrals(self) -> None:
        self.replica.defers.wait()
        while not self._stop.wait(_SYNC_SECONDS):
            for tenant in list(self.loaded.values()):
                if tenant.ready and tenant.deferral and tenant.deferral.is_due():
                    tenant.sync_deferral()

    def _on_loop(self, call: Callable[..., None], *arguments: object) -> None:
        with suppress(RuntimeError):  # The loop closed while the store was slow to answer.
            self._loop.call_soon_threadsafe(call, *arguments)

    def _notice(self, names: Collection[str]) -> None:
        """The record or the data of these routers may have changed."""
        for tenant in filter(None, map(self.loaded.get, names)):
            record = self.records.known.get(tenant.name)
            if record is None or record.id != tenant.record.id:
                self._drop(tenant)
                self._fit()
                continue
            if record != tenant.record:
                tenant.configure(record)
            if not tenant.permanent:
                self._catch_up(tenant)

    def _catch_up(self, tenant: Tenant) -> asyncio.Task[None]:
        """Load its newest version in a thread. If that is already under way, it runs once more."""
        tenant.checked_at = time.monotonic()
        if tenant not in self._catching_up:
            self._catching_up[tenant] = asyncio.create_task(self._until_current(tenant))
        return self._catching_up[tenant]

    async def _until_current(self, tenant: Tenant) -> None:
        logs.router.set(tenant.record.label)
        logs.request_id.set(None)
        follower, done = tenant.follower, None
        try:
            while done != tenant.checked_at:
                done, before = tenant.checked_at, follower.live
                await self._loop.run_in_executor(self._threads, copy_context().run, tenant.catch_up)
                tenant.wake()
                if follower.live is not before or not tenant.scraped:
                    self._fit()
                # A tenant that is not ready is not retried here: its next request does that.
                failed = tenant.ready and (follower.store_error or follower.load_error)
                if failed and done == tenant.checked_at and self.loaded.get(tenant.name) is tenant:
                    await asyncio.sleep(_RETRY_SECONDS)
                    done = None
        finally:
            del self._catching_up[tenant]

    # Memory

    def _fit(self) -> None:
        """Drop the least used until the rest fit the budget, and choose those that are scraped."""
        settings = self.replica.settings
        self.size = self._measure()
        # The last one used always stays, even if it alone is over the budget.
        for tenant in sorted(self.droppable(), key=lambda each: each.used_at)[:-1]:
            if self.size <= settings.router_memory_bytes:
                break
            if not tenant.requests:
                self._drop(tenant)
                self.evictions += 1
                self.size = self._measure()
        for place, tenant in enumerate(self.droppable()):
            tenant.scraped = place < settings.max_scraped_routers

    def _measure(self) -> int:
        """The service's own encoders are outside the budget, and any other counts once."""
        setting, tenants = self.replica.settings.encoder, self.droppable()
        own = (setting,) if is_named(setting) else (DEFAULT_ENCODER, MULTILINGUAL_ENCODER)
        encoders = filter(None, {each.follower.live.encoder for each in tenants})
        others = (each for each in encoders if each.spec.trained or each.spec.name not in own)
        size = sum(each.footprint.size + each.metadata.size for each in tenants)
        return size + sum(map(encoder_bytes, others))

    def _drop(self, tenant: Tenant) -> None:
        del self.loaded[tenant.name]
        tenant.wake()
        self._dropped.append((tenant.recorder, tenant.store))
        if tenant.used_at > self._reported_at:
            self._used.add(tenant.name)

    # Rounds: the work that is kept off the requests' path. An idle tenant costs no store call.

    def _make_rounds(self) -> None:
        """One last round follows the stop, so that a shutdown loses no traffic."""
        announced, count = False, len(self.loaded)
        self.default.read_figures()
        while not self._stop.is_set():
            announced = announced or announce_days(self._store, self.replica.settings)
            self._stop.wait(_POLL_SECONDS)
            if self._dropped or len(self.loaded) != count:
                count = len(self.loaded)
                trim_heap()
            self._round()
            if time.monotonic() - self._reported_at > _REPORT_USE_SECONDS or self._stop.is_set():
                self._report_use()

    def _round(self) -> None:
        while self._dropped:
            recorder, store = self._dropped.popleft()
            if recorder.is_due():
                recorder.flush()
            store.close()
        for tenant in list(self.loaded.values()):
            tenant.ask_for_training()
            if self._stop.is_set():
                tenant.sync_deferral()
            if tenant.recorder.is_due():
                tenant.recorder.flush()
                tenant.figures_are_stale = True
                self._connected.add(tenant)
        stale = (each for each in list(self.loaded.values()) if each.figures_are_stale)
        for tenant in nsmallest(_FIGURES_IN_A_ROUND, stale, key=lambda each: each.figures_read_at):
            tenant.read_figures()
            self._connected.add(tenant)
        in_use = (each for each in self.droppable() if each.ready)
        if old := [
            each.name for each in in_use if each.used_at > each.checked_at + _TRUSTED_SECONDS
        ]:
            self._on_loop(self._notice, old)
        if self.size > self.replica.settings.router_memory_bytes:  # Open requests kept some loaded.
            self._on_loop(self._fit)

    def _report_use(self) -> None:
        """Tell the catalog which routers were used, and close the idle ones' connections."""
        since, self._reported_at = self._reported_at, time.monotonic()
        used, self._used = self._used, set()
        for tenant in list(self.loaded.values()):
            if tenant.used_at > since:
                used.add(tenant.name)
                tenant.figures_are_stale = True
            elif tenant in self._connected and not (tenant.requests or tenant.permanent):
                self._connected.discard(tenant)
                tenant.store.close()  # Each SQLite file holds descriptors and a cache.
        if used:
            with suppress(StoreError):
                self._store.catalog.mark(["used"], sorted(used))
                self._store.catalog.mark(["clean"], sorted(used), CLEAN_AFTER_SECONDS)
