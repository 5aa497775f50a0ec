"""The routers that a replica has loaded. Each loads on first use, and the least used is dropped."""

import asyncio
import logging
import threading
import time
from collections.abc import AsyncIterator, Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from contextvars import copy_context
from functools import partial

from hotroute.model.encoders.base import DEFAULT_ENCODER, MULTILINGUAL_ENCODER, is_named
from hotroute.service import logs
from hotroute.service.errors import RouterNotFound
from hotroute.service.replica.footprint import encoder_bytes
from hotroute.service.replica.housekeeping import Housekeeping
from hotroute.service.replica.known import Records
from hotroute.service.replica.replica import Replica
from hotroute.service.replica.tenant import OpenRouter
from hotroute.service.routers.directory import Directory
from hotroute.service.routers.record import DEFAULT, NAME, PLAIN_DEFAULT, RouterRecord
from hotroute.service.store import Store

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_TRUSTED_SECONDS = 30.0
"""A router in use is compared with its store this often, in case a change went unannounced."""
_RETRY_SECONDS = 2.0
_LOADING_THREADS = 8
_LAST_FLUSH_SECONDS = 1.0


class Routers:
    """Only the event loop changes what is loaded."""

    def __init__(self, replica: Replica, store: Store) -> None:
        self.replica, self.directory = replica, Directory(store)
        self.default = OpenRouter(PLAIN_DEFAULT, replica, store)
        self.default.scraped = True
        self.loaded: dict[str, OpenRouter] = {}
        """All but `default`, in the order of their loads."""
        self.records = Records(self.directory, self.loaded)
        self.size = self.loads = self.evictions = 0
        self._store = store
        self._threads = ThreadPoolExecutor(_LOADING_THREADS, "load")
        self._catching_up: dict[OpenRouter, asyncio.Task[None]] = {}
        self._housekeeping = Housekeeping(self.default, self.loaded, store.catalog)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        loop, stop = asyncio.get_running_loop(), threading.Event()

        def on_loop(call: Callable[[], None]) -> None:
            with suppress(RuntimeError):  # The loop closed while the store was slow to answer.
                loop.call_soon_threadsafe(call)

        def follow_feed() -> None:
            mark = -1
            while not stop.is_set():
                mark = self._store.wait(_POLL_SECONDS, mark)
                if names := self.records.follow():
                    on_loop(partial(self.notice, names))

        served = self.default.served
        follow_default = partial(served.follower.run, stop, partial(on_loop, served.wake))
        threading.Thread(target=follow_default, daemon=True).start()
        threading.Thread(target=follow_feed, daemon=True).start()
        tending = threading.Thread(target=self._housekeeping.run, args=(stop,), daemon=True)
        tending.start()
        try:
            yield
        finally:
            stop.set()
            self._store.wake()
            self._threads.shutdown(wait=False, cancel_futures=True)
            self.replica.batcher.close()
            tending.join(_LAST_FLUSH_SECONDS)

    def drain(self) -> None:
        """Let every request that only waits give its reply now."""
        self.replica.stopping.set()
        for router in (self.default, *self.loaded.values()):
            router.served.wake()

    async def record(self, name: str) -> RouterRecord | None:
        if name in (known := self.records.known):
            return known.get(name)
        if not NAME.fullmatch(name):
            return None
        self.records.require_store()  # In an outage, look-ups would queue behind each other.
        return await asyncio.to_thread(self.records.fetch, name)

    async def reread(self, name: str) -> None:
        """After a change that this replica made, so that its next request sees it."""
        await asyncio.to_thread(self.records.fetch, name)
        self.notice([name])

    async def acquire(self, name: str) -> OpenRouter:
        """The router, loaded if that is possible. `release` must follow, unless this raises."""
        router = self.default if name == DEFAULT else await self._open(name)
        router.used_at = now = time.monotonic()
        router.requests += 1
        if router is self.default:
            return router
        if not router.served.ready:
            try:
                await asyncio.shield(self._catching_up.get(router) or self._catch_up(router))
                if isinstance(router.served.follower.store_error, RouterNotFound):
                    raise RouterNotFound
            except BaseException:
                router.requests -= 1
                raise
        elif now - router.checked_at > _TRUSTED_SECONDS:
            self._catch_up(router)
        return router

    @asynccontextmanager
    async def using(self, name: str) -> AsyncIterator[OpenRouter]:
        router = await self.acquire(name)
        try:
            yield router
        finally:
            self.release(router)

    def release(self, router: OpenRouter) -> None:
        router.requests -= 1
        if self.size > self.replica.settings.router_memory_bytes and not router.requests:
            self._fit()

    def notice(self, names: Collection[str]) -> None:
        """The record or the data of these routers may have changed."""
        for name in names:
            router = self.default if name == DEFAULT else self.loaded.get(name)
            if router is None:
                continue
            record = self.records.known.get(name)
            if record is None or record.id != router.record.id:
                self._drop(router)
                self._fit()
                continue
            if record != router.record:
                router.configure(record)
            if router is not self.default:
                self._catch_up(router)

    async def _open(self, name: str) -> OpenRouter:
        if (record := await self.record(name)) is None:
            raise RouterNotFound
        router = self.loaded.get(name)
        if router and router.record.id != record.id:  # The feed's news is still on its way.
            self._drop(router)
        elif router:
            return router
        self.loaded[name] = OpenRouter(record, self.replica, self.directory.store_of(record))
        self.loads += 1
        return self.loaded[name]

    def _catch_up(self, router: OpenRouter) -> asyncio.Task[None]:
        """If one is under way, it runs once more."""

        async def run() -> None:
            loop = asyncio.get_running_loop()
            logs.router.set(router.name)
            logs.request_id.set(None)
            try:
                done = None
                while done != router.checked_at:
                    done, before = router.checked_at, router.served.follower.live
                    await loop.run_in_executor(self._threads, copy_context().run, router.catch_up)
                    router.served.wake()
                    self._housekeeping.changed.add(router)
                    if router.served.follower.live is not before or not router.scraped:
                        self._fit()
                    if done == router.checked_at and self._must_retry(router):
                        await asyncio.sleep(_RETRY_SECONDS)
                        done = None
            finally:
                del self._catching_up[router]

        router.checked_at = time.monotonic()
        if router not in self._catching_up:
            self._catching_up[router] = asyncio.create_task(run())
        return self._catching_up[router]

    def _must_retry(self, router: OpenRouter) -> bool:
        """One that has no version yet is tried again by its next request."""
        served, kept = router.served, self.loaded.get(router.name) is router
        return (
            kept
            and served.ready
            and bool(served.follower.store_error or served.follower.load_error)
        )

    def _fit(self) -> None:
        """Drop the least used until the rest fit the budget, and choose those that are scraped."""
        settings = self.replica.settings
        self.size = self._measure()
        if self.size > settings.router_memory_bytes:
            # The last one used always stays, even if it alone is over the budget.
            for router in sorted(self.loaded.values(), key=lambda each: each.used_at)[:-1]:
                if not router.requests:
                    self._drop(router)
                    self.evictions += 1
                    self.size = self._measure()
                    if self.size <= settings.router_memory_bytes:
                        break
        for place, router in enumerate(self.loaded.values()):
            router.scraped = place < settings.max_scraped_routers

    def _measure(self) -> int:
        """The service's own encoders are outside the budget, and any other counts once."""
        setting = self.replica.settings.encoder
        own = (setting,) if is_named(setting) else (DEFAULT_ENCODER, MULTILINGUAL_ENCODER)
        models = (each.served.follower.live.state.model for each in self.loaded.values())
        encoders = {model.encoder for model in models if model}
        others = (each for each in encoders if each.spec.trained or each.spec.name not in own)
        routers = sum(
            each.footprint.size + each.served.metadata.size for each in self.loaded.values()
        )
        return routers + sum(map(encoder_bytes, others))

    def _drop(self, router: OpenRouter) -> None:
        del self.loaded[router.name]
        router.served.wake()
        self._housekeeping.dropped(router)
