"""Keeps a client on the Redis server that takes writes, wherever a failover moves that."""

import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import redis
from redis.exceptions import MasterDownError

from hotroute.service.errors import StoreUnreachable
from hotroute.service.store.redis.safety import read_info
from hotroute.service.store.redis.scripts import WRITES
from hotroute.service.store.redis.sentinels import Sentinels
from hotroute.service.store.redis.url import Address, RedisUrl

PROBE = WRITES + "\nreturn 1"
"""It writes nothing, but a replica refuses it."""
DEMOTED = (redis.ReadOnlyError, MasterDownError)

_LOST = (redis.ConnectionError, redis.TimeoutError, StoreUnreachable, *DEMOTED)
_ASK_AGAIN_SECONDS = 1.0


class _DataServer:
    """Its connections close when the last call has ended, so that none closes under a call."""

    def __init__(self, url: RedisUrl, address: Address | None) -> None:
        self.address = address
        """None for the URL's own."""
        self.client = url.client(address)
        weakref.finalize(self, self.client.connection_pool.disconnect).atexit = False


class PrimaryClient:
    def __init__(self, url: RedisUrl) -> None:
        self._url = url
        self._sentinels = Sentinels(url) if url.sentinels else None
        self._server: _DataServer | None = None
        self._last_address: Address | None = None
        self._asked_at = 0.0
        # Never held while a server is asked, so that in an outage calls fail side by side.
        self._swap = threading.Lock()

    def close(self) -> None:
        self._server = None
        if self._sentinels:
            self._sentinels.close()

    @contextmanager
    def client(self) -> Iterator[Any]:
        """After an error that a failover can cause, the next call looks for the primary again."""
        server = self._current()
        try:
            yield server.client
        except _LOST:
            self._replace(server, None)
            raise

    def is_current(self, client: Any) -> bool:
        """False once calls have moved to other connections, as they do after a failover."""
        return (server := self._server) is not None and server.client is client

    def primaries(self, client: Any) -> list[Any]:
        return [client]

    def require_no_failover(self, client: Any, *, must_know: bool) -> None:
        """A primary that is being replaced still takes writes, and a replica may copy them.

        With `must_know`, it also raises if no Sentinel answers.
        """
        if not self._sentinels:
            return
        try:
            primary, options = self._sentinels.primary(), client.get_connection_kwargs()
        except StoreUnreachable:
            if must_know:
                raise
            return
        if primary.being_replaced or primary.address != (options["host"], options["port"]):
            raise StoreUnreachable("Redis is failing over. Try again shortly.")

    def _current(self) -> _DataServer:
        server = self._server
        if server is None:
            found = self._find()
            return self._replace(None, found) or found
        if self._sentinels and time.monotonic() - self._asked_at > _ASK_AGAIN_SECONDS:
            # Sentinels let a replaced primary take writes for several seconds more.
            self._asked_at = float("inf")
            try:
                with suppress(StoreUnreachable):
                    if (address := self._sentinels.primary().address) != server.address:
                        return self._replace(server, _DataServer(self._url, address)) or server
            finally:
                self._asked_at = time.monotonic()
        return server

    def _replace(self, old: _DataServer | None, new: _DataServer | None) -> _DataServer | None:
        """Gives the server in use, which is another if a second thread came first."""
        with self._swap:
            if self._server is old:
                self._server = new
                self._last_address = new.address if new else self._last_address
            return self._server

    def _find(self) -> _DataServer:
        try:
            if self._sentinels:
                return _DataServer(self._url, self._sentinels.primary().address)
            return self._follow(None)
        except _LOST:
            if self._last_address:
                with suppress(*_LOST):
                    return self._follow(self._last_address)
            raise

    def _follow(self, address: Address | None) -> _DataServer:
        """The server at this address if it takes writes, or else the one that it copies."""
        server = _DataServer(self._url, address)
        try:
            server.client.eval(PROBE, 0)
        except DEMOTED:
            info = read_info(server.client, "replication") or {}
            if "master_host" not in info:
                raise
            return _DataServer(self._url, (info["master_host"], info["master_port"]))
        except redis.ResponseError:  # A primary with a full disk can still be read.
            pass
        return server
