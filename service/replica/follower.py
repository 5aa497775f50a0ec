"""Keeps a replica on the store's newest version. Whatever goes wrong, the loaded one stays."""

import logging
import time
from contextlib import suppress

from hotroute.model.encoders.loading import Encoders
from hotroute.model.errors import ModelError
from hotroute.model.runtime.blobs import Fetch
from hotroute.model.state.codec import Codec
from hotroute.service.errors import (
    RouterNotFound,
    ServiceError,
    StoreCorrupt,
    StoreError,
    StoreMismatch,
    StoreUnreachable,
)
from hotroute.service.history.log import History
from hotroute.service.history.manifest import EMPTY, Manifest
from hotroute.service.replica.batcher import LiveVersion
from hotroute.service.store import Store

log = logging.getLogger(__name__)

_RETRY_LOAD_SECONDS = 5.0


class Follower:
    def __init__(
        self, store: Store, encoders: Encoders, refusal_rate: float, fetch: Fetch | None = None
    ) -> None:
        self.live = LiveVersion()
        """The one reference that is swapped."""
        self.wanted: Manifest = EMPTY
        """The newest version that has been seen, loaded or not."""
        self.current = False
        """Whether the store's newest version has been served at some time."""
        self.store_error: StoreError | None = None
        self.load_error: Exception | None = None
        self.load_failures = 0
        self.steps_back = 0
        """How often the store has lost a version that was seen here."""
        self._lost: Manifest | None = None
        self._store = store
        self._history = History(store)
        self._codec = Codec(fetch or store.get_blobs, encoders, training=False)
        self._refusal_rate = refusal_rate
        self._retry_at = 0.0
        self._failed_version = 0

    @property
    def store_up(self) -> bool:
        return not isinstance(self.store_error, StoreUnreachable)

    @property
    def mismatch(self) -> bool:
        return isinstance(self.store_error, StoreMismatch)

    def serves(self, version: int) -> bool:
        """Whether this version or a later one is served. One that the store lost does not count."""
        manifest = self.live.manifest
        return version <= (0 if manifest is self._lost else manifest.version)

    def check_store(self) -> None:
        """Compare the served version with the store now. Any thread may call it.

        Raises `StoreMismatch` if the store was flushed or replaced.
        """
        manifest = self.live.manifest
        with suppress(StoreCorrupt):  # A damaged log can still be listed, and an old one restored.
            self._lost = manifest if self._history.has_lost(manifest) else None

    def cannot_load(self, version: int) -> bool:
        """Whether the last load failed, and was of this version or a later one."""
        return self.load_error is not None and self._failed_version >= version

    def catch_up(self) -> None:
        try:
            manifest = self._history.latest(self.wanted)
            if manifest is not self.wanted:
                self._notice_step_back(manifest)
                self.wanted, self._retry_at = manifest, 0.0
            if manifest is not self.live.manifest and time.monotonic() >= self._retry_at:
                self._load(manifest)
            self.current |= manifest is self.live.manifest
        except StoreError as error:
            if type(error) not in (type(self.store_error), RouterNotFound):
                log.error("Version %d stays in service. %s", self.live.version, error)
            self.store_error = error
        else:
            if self.store_error:
                log.info("The store is back.")
            self.store_error = None

    def _notice_step_back(self, newest: Manifest) -> None:
        if self._history.has_lost(self.wanted):
            self.check_store()
            self.steps_back += 1
            self.load_error = None
            log.error(
                "The store has lost version %d, as a failover can. It is now at version %d.",
                self.wanted.version,
                newest.version,
            )

    def _load(self, manifest: Manifest) -> None:
        started = time.monotonic()
        try:
            live = LiveVersion.load(manifest, self._codec, self._refusal_rate)
        except (StoreUnreachable, RouterNotFound):
            raise
        except Exception as error:
            self.load_failures += 1
            self.load_error, self._failed_version = error, manifest.version
            self._retry_at = time.monotonic() + _RETRY_LOAD_SECONDS
            reason = error if _explains_itself(error) else "See the stack."
            log.exception("Version %d cannot be loaded. %s", manifest.version, reason)
            return
        self.live, self.load_error = live, None
        seconds = round(time.monotonic() - started, 4)
        log.info("Serving version %d", manifest.version, extra={"seconds": seconds})


def _explains_itself(error: Exception) -> bool:
    return isinstance(error, ServiceError | ModelError)
