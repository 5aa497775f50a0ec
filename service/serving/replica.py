"""One serving process's parts, and what requests may wait for."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version

from hotroute.model.devices import Runtime, usable_cores
from hotroute.model.encoders.base import DEFAULT_ENCODER
from hotroute.model.routing.snapshot import Query
from hotroute.service.errors import StoreError, Unavailable
from hotroute.service.history.loading import Encoders
from hotroute.service.jobs.payloads import Policy
from hotroute.service.jobs.queue import Jobs
from hotroute.service.serving.batcher import Batcher
from hotroute.service.serving.follower import Follower
from hotroute.service.serving.metrics import Metrics
from hotroute.service.serving.served import Result, Served
from hotroute.service.settings import Settings
from hotroute.service.store import Store

CATCH_UP_SECONDS = 3.0
_STATS_SECONDS = 0.5
# A CPU gains nothing from larger batches. On a GPU, one thread tokenises while the other waits.
_BATCH = {"cpu": 32, "cuda": 512}
_GPU_THREADS = 2


class Replica:
    def __init__(self, settings: Settings, runtime: Runtime, store: Store) -> None:
        self.settings = settings
        self.store = store
        self.encoders = Encoders(runtime)
        self.follower = Follower(store, self.encoders, settings.refusal_rate)
        self.jobs = Jobs(store, settings.max_queued_jobs, settings.max_queued_bytes)
        self.metrics = Metrics(self.follower, self.info, lambda: self._batcher.waiting)
        self.policy = Policy(
            encoder=settings.encoder,
            recipe=settings.recipe,
            auto_rebuild=not settings.no_auto_rebuild,
            max_examples=settings.max_examples,
            max_domains=settings.max_domains,
        )
        self.ready = False
        self.draining = False
        self._release = version("hotroute")
        self._woken = asyncio.Event()
        self._counted = self.follower.served.manifest

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        runtime, loop, stop = self.encoders.runtime, asyncio.get_running_loop(), threading.Event()
        threads = _GPU_THREADS if runtime.device == "cuda" else runtime.threads or usable_cores()
        limit, on_batch = self.settings.max_waiting_requests, self.metrics.batch_size.observe
        self._batcher = Batcher(threads, _BATCH[runtime.device], limit, on_batch)

        def wake() -> None:
            with suppress(RuntimeError):  # The loop closed while the store was slow to answer.
                loop.call_soon_threadsafe(self._wake)

        threading.Thread(target=self.follower.run, args=(stop, wake), daemon=True).start()
        threading.Thread(target=self._watch_jobs, args=(stop,), daemon=True).start()
        try:
            yield
        finally:
            stop.set()
            self.store.wake()
            self._batcher.close()

    def info(self) -> dict[str, str]:
        runtime, loaded = self.encoders.runtime, self.follower.served.loaded
        return {
            "version": self._release,
            "device": runtime.device,
            "precision": runtime.precision,
            "store": self.store.kind,
            "encoder": loaded.encoder.spec.name
            if loaded
            else self.policy.encoder or DEFAULT_ENCODER,
            "recipe": loaded.table.base.recipe.name if loaded else self.policy.recipe or "default",
        }

    def served(self) -> Served:
        if not self.ready:
            raise Unavailable(self.why_not_ready(), code="not_ready")
        return self.follower.served

    def why_not_ready(self) -> str:
        if error := self.follower.store_error:
            return f"No model is loaded yet. {error}"
        if self.follower.load_error:
            return "The newest version cannot be loaded; the log says why. Restore an older one."
        return "The model is still loading. Try again shortly."

    async def served_from(self, least: int) -> Served:
        if not await self.reaches(least):
            raise Unavailable(
                f"This replica serves version {self.follower.served.manifest.version}, which is "
                "below min_version. Try again shortly.",
                code="version_not_served",
            )
        return self.served()

    async def reaches(self, least: int, seconds: float = CATCH_UP_SECONDS) -> bool:
        """Wait until this version, or a later one, is served."""
        return await self.until(lambda: self.follower.served.manifest.version >= least, seconds)

    async def answer(self, served: Served, queries: Sequence[Query]) -> list[Result]:
        return await self._batcher.answer(served, queries)

    async def until(self, holds: Callable[[], bool], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not holds() and not self.draining and (left := deadline - time.monotonic()) > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.next_change().wait(), min(left, 1.0))
        return holds()

    def next_change(self) -> asyncio.Event:
        """Set when the follower has next looked at the store: on any change, and now and then."""
        return self._woken

    def drain(self) -> None:
        """Let every request that only waits give its reply now."""
        self.draining = True
        self._wake()

    def _wake(self) -> None:
        if (manifest := self.follower.served.manifest) is not self._counted:
            self._counted = manifest
            self.metrics.keep_only(manifest.content)
        self._woken.set()
        self._woken = asyncio.Event()

    def _watch_jobs(self, stop: threading.Event) -> None:
        while not stop.is_set():
            try:
                self.metrics.job_stats = self.jobs.stats()
            except StoreError:
                self.metrics.job_stats = None
            stop.wait(_STATS_SECONDS)
