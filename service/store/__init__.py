"""Blobs, a log and job queues, in Redis or SQLite. The store does not parse their contents."""

from pathlib import Path

from hotroute.service.store.base import Lane, Store, blob_hash

__all__ = ["Lane", "Store", "blob_hash", "open_store"]


def open_store(
    redis_url: str | None,
    data_dir: Path,
    wait_replicas: int | None = None,
    may_lose_data: bool = False,
) -> Store:
    """Nothing is contacted or created before the first use. The last two are Redis's flags."""
    if redis_url:
        from hotroute.service.store.redis.link import RedisLink
        from hotroute.service.store.redis.store import RedisStore

        return RedisStore(RedisLink(redis_url, wait_replicas, may_lose_data))

    from hotroute.service.store.sqlite.store import SqliteStore

    return SqliteStore(data_dir)
