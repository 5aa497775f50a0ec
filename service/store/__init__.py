"""Blobs, a log and job queues, in Redis or SQLite. Only `migrate` parses their contents."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from hotroute.service.store.base import Lane, Store, blob_hash
from hotroute.service.store.migrate import migrate

__all__ = ["Lane", "Store", "blob_hash", "open_store"]


def open_store(
    redis_url: str | None,
    data_dir: Path,
    wait_replicas: int | None = None,
    may_lose_data: bool = False,
    *,
    as_it_is: bool = False,
) -> Store:
    """Nothing is contacted or created before the first use, which migrates an older store.

    `wait_replicas` and `may_lose_data` are Redis's flags. With `as_it_is`, as for a backup, nothing
    is migrated.
    """

    @cache  # An error is not cached, so after an outage the next use tries again.
    def migrate_once() -> None:
        with connect(before_use=lambda: None) as unmigrated:
            migrate(unmigrated)

    def connect(before_use: Callable[[], None]) -> Store:
        if redis_url:
            from hotroute.service.store.redis.link import RedisLink
            from hotroute.service.store.redis.store import RedisStore

            return RedisStore(RedisLink(redis_url, wait_replicas, may_lose_data, before_use))

        from hotroute.service.store.sqlite.store import SqliteStore

        return SqliteStore(data_dir, before_use)

    return connect(before_use=(lambda: None) if as_it_is else migrate_once)
