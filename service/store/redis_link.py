"""The connection to Redis: running scripts, waiting for its replicas, and checking its settings."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from typing import Any, Self, TypeVar

import redis

from hotroute.service.errors import StoreUnreachable
from hotroute.service.store import redis_files
from hotroute.service.store.redis_cluster import NOT_HERE, ClusterClient, on_primary, script_keys
from hotroute.service.store.redis_errors import translate
from hotroute.service.store.redis_primary import DEMOTED, PROBE, PrimaryClient
from hotroute.service.store.redis_scripts import MARK, PREFIX, READS
from hotroute.service.store.redis_url import read_url

Argument = str | float | memoryview

T = TypeVar("T")

BATCH = 256
WAIT_SECONDS = 2.0
SAFE_SETTINGS = {
    "appendonly": ("yes", "a restart loses recent versions and jobs"),
    "appendfsync": ("always", "a power cut can lose versions and jobs that were acknowledged"),
    "maxmemory-policy": ("noeviction", "it may delete parts of the model when memory is short"),
}


class RedisLink:
    def __init__(self, url: str, wait_replicas: int = 0) -> None:
        self._url = read_url(url)
        self._primary = (ClusterClient if self._url.cluster else PrimaryClient)(self._url)
        self._wait_replicas = wait_replicas
        self._scripts: dict[str, Any] = {}
        self.prefix = PREFIX
        self._replicated: bytes | None = None
        """A revision that enough replicas are known to have."""

    def of_router(self, router_id: str) -> Self:
        """On the same connections. Each router has its own hash tag, and so its own slot."""
        link = copy(self)
        link.prefix, link._replicated = f"{{hotroute-{router_id}}}:" if router_id else PREFIX, None
        return link

    def close(self) -> None:
        self._primary.close()

    @contextmanager
    def client(self) -> Iterator[Any]:
        try:
            with self._primary.client() as client:
                yield client
        except redis.RedisError as error:
            raise translate(error, self._url) from None

    def is_current(self, client: Any) -> bool:
        """False once calls have moved to other connections, as they do after a failover."""
        return self._primary.is_current(client)

    def run(self, source: str, *args: Argument, replicated: bool = False) -> Any:
        """Pass `replicated` where a caller is told the result, so that a failover must keep it.

        Such a call is answered only by a primary, and only once `wait_replicas` replicas have
        all that it wrote or saw. A read must wait too: it can see a write whose own wait failed.
        """
        meta = self.prefix + "meta"
        with self.client() as client:
            if self._url.cluster:
                keys = script_keys(meta)
                if not (replicated and self._wait_replicas):
                    return client.eval(source, len(keys), *keys, *args)
                return on_primary(
                    client, keys, lambda node: self._replicate(node, source, keys, args)
                )
            if replicated and (self._wait_replicas or source.startswith(READS)):
                return self._replicate(client, source, [meta], args)
            if source not in self._scripts:
                self._scripts[source] = client.register_script(source)
            return self._scripts[source]([meta], args, client)

    def _replicate(
        self, client: Any, source: str, keys: list[str], args: Sequence[Argument]
    ) -> Any:
        if source.startswith(READS):
            reply, revision = _read_from_primary(client, source, keys, args)
            if not self._wait_replicas or revision == self._replicated:
                return reply
        return self._run_and_wait(client, source, keys, args)

    def _run_and_wait(
        self, client: Any, source: str, keys: list[str], args: Sequence[Argument]
    ) -> Any:
        """WAIT covers what came before the last write on its own connection.

        A pipeline keeps to one connection, and `MARK` writes even if the script did not.
        """
        pipeline = client.pipeline(transaction=False)
        pipeline.eval(source, len(keys), *keys, *args).eval(MARK, len(keys), *keys)
        pipeline.wait(self._wait_replicas, int(WAIT_SECONDS * 1000))
        replies = pipeline.execute(raise_on_error=False)
        if isinstance(replies[1], NOT_HERE) and not isinstance(replies[0], redis.RedisError):
            raise StoreUnreachable(
                "Redis is moving this router to another shard. Try again shortly."
            )
        reply, revision, replicas = map(_unless_error, replies)
        if replicas < self._wait_replicas:
            raise StoreUnreachable(
                f"{replicas} Redis replicas confirmed the newest write in {WAIT_SECONDS:g} s, and "
                f"--redis-wait-replicas is {self._wait_replicas}. Check them, then try again."
            )
        self._primary.require_no_failover(client)
        self._replicated = revision
        return reply

    def rewrite_files(self) -> list[str]:
        """On every shard of a cluster, since a router's slot may have been on any of them."""
        deadline, remains = time.monotonic() + redis_files.SCRUB_SECONDS, []
        with self.client() as client:
            for server in self._primary.primaries(client):
                try:
                    remains += redis_files.rewrite_files(server, deadline)
                except (redis.ConnectionError, redis.TimeoutError):
                    if not self._url.cluster:
                        raise
                    remains.append(
                        "A shard of the Redis cluster does not answer, and its files may still "
                        "hold the erased data. Run BGREWRITEAOF and BGSAVE on it when it is back."
                    )
        return list(dict.fromkeys(remains))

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


def batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    """Redis is single-threaded, so a long call would block every other client."""
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


def _read_from_primary(
    client: Any, source: str, keys: list[str], args: Sequence[Argument]
) -> tuple[Any, bytes | None]:
    """The script's reply, and the store's revision just after it."""
    pipeline = client.pipeline(transaction=False)
    pipeline.eval(source, len(keys), *keys, *args).hget(keys[0], "revision").eval(PROBE, 0)
    reply, revision, probe = pipeline.execute(raise_on_error=False)
    if isinstance(probe, DEMOTED):
        raise probe
    return _unless_error(reply), _unless_error(revision)


def _unless_error(reply: Any) -> Any:
    """A pipeline's own error would quote the command, with its users' text."""
    if isinstance(reply, redis.RedisError):
        raise reply
    return reply
