"""The connection to Redis: parsing its URL, translating its errors, and checking its settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import redis

from hotroute.service.errors import Invalid, StoreCorrupt, StoreError, StoreFull, StoreUnreachable
from hotroute.service.store.base import newer_format
from hotroute.service.store.redis_scripts import PREFIX

SAFE_SETTINGS = {
    "appendonly": ("yes", "a restart loses recent versions and jobs"),
    "appendfsync": ("always", "a power cut can lose versions and jobs that were acknowledged"),
    "maxmemory-policy": ("noeviction", "it may delete parts of the model when memory is short"),
}


class RedisLink:
    def __init__(self, url: str) -> None:
        self._pool = _pool(url)
        # The client's own types cannot tell its blocking replies from its awaitable ones.
        self._client: Any = redis.Redis(connection_pool=self._pool)
        self._scripts: dict[str, Any] = {}

    def close(self) -> None:
        self._pool.disconnect()

    @contextmanager
    def client(self) -> Iterator[Any]:
        try:
            yield self._client
        except redis.RedisError as error:
            raise self._translate(error) from None

    def run(self, source: str, *args: str | float | memoryview) -> Any:
        with self.client() as client:
            if source not in self._scripts:
                self._scripts[source] = client.register_script(source)
            return self._scripts[source]([PREFIX + "meta"], args)

    def warnings(self) -> list[str]:
        with self.client() as client:
            try:
                settings = client.config_get(*SAFE_SETTINGS)
            except redis.ResponseError:
                wanted = ", ".join(f"{name} {safe}" for name, (safe, _) in SAFE_SETTINGS.items())
                return [f"Redis does not show its settings. Make sure that it has {wanted}."]
        return [
            f"Redis has {name} {settings[name]}, so {risk}. Set {name} {safe}."
            for name, (safe, risk) in SAFE_SETTINGS.items()
            if settings.get(name, safe) != safe
        ]

    def _translate(self, error: redis.RedisError) -> StoreError:
        text = str(error)
        if password := self._pool.connection_kwargs.get("password"):
            text = text.replace(password, "***")
        text = text[:200].rstrip(".")
        if isinstance(error, redis.OutOfMemoryError):
            return StoreFull(
                "Redis has reached its maxmemory, so nothing was changed. Raise that, or delete "
                "domains and keep fewer versions."
            )
        if isinstance(error, redis.AuthenticationError):
            return StoreUnreachable(
                "Redis refused the credentials. Check the user and password in the Redis URL."
            )
        if str(error).startswith("NEWER "):
            return newer_format("The store in Redis", str(error).split()[1])
        if "MISCONF" in text:
            return StoreUnreachable(
                "Redis refuses writes because it cannot save them; its disk may be full. "
                "Free some space there, then try again.",
                code=StoreFull.code,
            )
        if "WRONGTYPE" in text:
            return StoreCorrupt(f"Redis holds foreign data under {PREFIX}. Use another database.")
        if "Error compiling script" in text:
            return StoreError("This Redis is too old. Use Redis 7.0 or later, or Valkey.")
        return StoreUnreachable(
            f"Redis cannot be used ({text}). Check the server and the Redis URL, then try again."
        )


def _pool(url: str) -> redis.ConnectionPool:
    try:
        parts = urlsplit(url)
        if parts.scheme != "unix" and "@" in parts.path + parts.query + parts.fragment:
            # An unescaped / ? or # is in the password, whose start would be read as the host.
            raise ValueError
        pool = redis.BlockingConnectionPool.from_url(
            url,
            protocol=2,
            max_connections=64,
            timeout=5,
            socket_timeout=5,
            socket_connect_timeout=2,
        )
        pool.connection_class(**pool.connection_kwargs)
    except (ValueError, TypeError, redis.RedisError):
        raise Invalid(
            "The Redis URL cannot be read. Write it as redis://[user:password@]host:port/0, or "
            "rediss:// for TLS, and percent-encode any / ? # or @ in the password."
        ) from None
    return pool
