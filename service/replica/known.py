"""A replica's copies of the routers' records. The catalog's feed of changes keeps them current."""

import threading
from collections.abc import Collection
from itertools import islice

from hotroute.service.errors import StoreError, StoreMismatch
from hotroute.service.routers.directory import Directory
from hotroute.service.routers.record import RouterRecord
from hotroute.service.store.catalog import ANY, LATEST

_MOST_UNLOADED = 10_000


class KnownRecords:
    """In an outage the copies stay as they are, so a key keeps working or stays revoked."""

    def __init__(self, directory: Directory, loaded: Collection[str]) -> None:
        self.known: dict[str, RouterRecord | None] = {}
        """None for a name that has no router. Any thread may read it."""
        self.error: StoreError | None = None
        self._directory, self._loaded = directory, loaded
        self._catalog, self._mark = "", LATEST
        # Held from a read of the store until it is copied, so that no copy goes back in time.
        self._lock = threading.Lock()

    @property
    def mismatch(self) -> bool:
        return isinstance(self.error, StoreMismatch)

    def fetch(self, name: str) -> RouterRecord | None:
        with self._lock:
            self.require_same_store()
            (record,) = self._directory.find([name])
            self.known[name] = record
            if len(self.known) > 2 * _MOST_UNLOADED:
                unused = (n for n in list(self.known) if n not in self._loaded)
                for old in islice(unused, _MOST_UNLOADED):
                    del self.known[old]
            return record

    def forget_key(self, name: str, key_id: str) -> None:
        """Drop a revoked key from the copy. This needs no store, so it works in an outage."""
        with self._lock:
            if record := self.known.get(name):
                self.known[name] = record.but(keys=[k for k in record.keys if k.id != key_id])

    def follow(self) -> set[str]:
        """Read the feed, and return the known names whose record or data may have changed."""
        with self._lock:
            try:
                changed, self.error = self._follow(), None
            except StoreError as error:
                changed, self.error = set(), error.with_traceback(None)
        return changed

    def require_same_store(self) -> None:
        if self.mismatch:
            self.require_store()

    def require_store(self) -> None:
        if error := self.error:
            raise type(error)(error.message, code=error.code)

    def _follow(self) -> set[str]:
        feed = self._directory.catalog.since("changed", self._mark)
        if self._catalog not in ("", feed.catalog):
            raise StoreMismatch(
                "The store has lost its list of routers: it was flushed or replaced. Restore "
                "backups into it, and restart this process to accept what it then holds."
            )
        # After an outage or a failover, the feed may lack a change that was never seen here.
        everything = self.error or feed.newest < self._mark or ANY in feed.names
        known = self.known
        names = list({*self._loaded, *known} if everything else known.keys() & feed.names)
        known.update(zip(names, self._directory.find(names) if names else (), strict=True))
        self._catalog, self._mark = feed.catalog, feed.newest
        return set(names)
