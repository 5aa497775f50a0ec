"""One router as a replica serves it: its live version, its counts and its traffic."""

import asyncio
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress

from hotroute.model.routing.decision import Result
from hotroute.model.schema.query import Defaults, Query
from hotroute.service.errors import Unavailable
from hotroute.service.replica.follower import Follower
from hotroute.service.replica.live import LiveVersion
from hotroute.service.replica.metadata import MetadataCache
from hotroute.service.replica.metrics import RouterMetrics
from hotroute.service.replica.replica import Replica
from hotroute.service.settings import Settings
from hotroute.service.store import Store
from hotroute.service.traffic.log import TrafficLog
from hotroute.service.traffic.recorder import Recorder

CATCH_UP_SECONDS = 3.0


class ServedRouter:
    def __init__(self, name: str, replica: Replica, store: Store, follower: Follower) -> None:
        self.name, self.replica, self.follower = name, replica, follower
        self.settings = replica.settings
        self.metrics = RouterMetrics(follower)
        self.recorder = Recorder(TrafficLog(store), self.settings)
        self.metadata = MetadataCache(store)
        self.ready = False
        self._woken = asyncio.Event()
        self._counted = follower.live.manifest

    def configure(self, settings: Settings) -> None:
        """With the service's settings, as the router's own have changed them."""
        self.settings = settings
        self.recorder.configure(settings)

    @property
    def defaults(self) -> Defaults:
        return Defaults(self.settings.locale, self.settings.timezone)

    def info(self) -> dict[str, str]:
        return self.replica.info(self.follower.live.state, self.settings)

    def live(self) -> LiveVersion:
        if not self.ready:
            raise Unavailable(self.why_not_ready(), code="not_ready")
        live, settings = self.follower.live, self.settings
        if live.refusal_rate == settings.refusal_rate and not settings.early_exit:
            return live
        return LiveVersion(live.manifest, live.state, settings.refusal_rate, settings.early_exit)

    def why_not_ready(self) -> str:
        if error := self.follower.store_error:
            return f"No model is loaded yet. {error}"
        if self.follower.load_error:
            return "The newest version cannot be loaded; the log says why. Restore an older one."
        return "The model is still loading. Try again shortly."

    async def answer(self, live: LiveVersion, queries: Sequence[Query]) -> list[Result]:
        return await self.replica.batcher.answer(self.name, live, self.defaults.applied_to(queries))

    def pieces(
        self, live: LiveVersion, queries: Sequence[Query]
    ) -> AsyncGenerator[tuple[slice, list[Result]]]:
        return self.replica.batcher.pieces(self.name, live, self.defaults.applied_to(queries))

    async def live_from(self, least: int) -> LiveVersion:
        if not await self.reaches(least):
            raise Unavailable(
                f"This replica serves version {self.follower.live.version}, which is "
                "below min_version. Try again shortly.",
                code="version_not_served",
            )
        return self.live()

    async def reaches(self, least: int, seconds: float = CATCH_UP_SECONDS) -> bool:
        """Wait until this version, or a later one, is served or has failed to load."""
        follower, deadline = self.follower, time.monotonic() + seconds
        while not follower.serves(least) and (left := deadline - time.monotonic()) > 0:
            if self.replica.draining or follower.cannot_load(least):
                break
            with suppress(TimeoutError):
                await asyncio.wait_for(self.next_change().wait(), min(left, 1.0))
        return follower.serves(least)

    def next_change(self) -> asyncio.Event:
        """Set when the follower has next looked at the store."""
        return self._woken

    def wake(self) -> None:
        """Call this on the event loop."""
        if (live := self.follower.live).manifest is not self._counted:
            self._counted = live.manifest
            self.metrics.keep_only(live.state)
        self._woken.set()
        self._woken = asyncio.Event()
