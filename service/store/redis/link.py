"""The connection to Redis: running scripts, waiting for its replicas, and checking its settings."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from typing import Any, Self, TypeVar

import redis

from hotroute.service.errors import StoreUnreachable
from hotroute.service.store.redis.cluster import NOT_HERE, ClusterClient, on_primary, script_keys
from hotroute.service.store.redis.errors import translate
from hotroute.service.store.redis.primary import DEMOTED, PROBE, PrimaryClient
from hotroute.service.store.redis.replicas import Replicas, Wait
from hotroute.service.store.redis.safety import refusal
from hotroute.service.store.redis.scripts import MARK, PREFIX, READS
from hotroute.service.store.redis.url import read_url

Argument = str | float | memoryview

T = TypeVar("T")

BATCH = 256


class RedisLink:
    def __init__(
        self,
        url: str,
        wait_replicas: int | None,
        may_lose_data: bool,
        before_use: Callable[[], None],
    ) -> None:
        self.url, self._before_use = read_url(url), before_use
        self.primary = (ClusterClient if self.url.cluster else PrimaryClient)(self.url)
        self._replicas, self.may_lose_data = Replicas(wait_replicas), may_lose_data
        self.prefix = PREFIX
        self._replicated: bytes | None = None
        """A revision that enough replicas are known to have."""

    def of_router(self, router_id: str) -> Self:
        """It shares the connections. Each router has its own hash tag, and so its own slot."""
        link = copy(self)
        link.prefix, link._replicated = f"{{hotroute-{router_id}}}:" if router_id else PREFIX, None
        return link

    @contextmanager
    def client(self) -> Iterator[Any]:
        self._before_use()
        try:
            with self.primary.client() as client:
                yield client
        except redis.RedisError as error:
            raise translate(error, self.url) from None

    def run(self, source: str, *args: Argument, replicated: bool = False) -> Any:
        """Pass `replicated` where a caller is told the result, so that a failover must keep it.

        Such a call is answered only by a primary, and only once enough replicas have all that it
        wrote or saw. A read must wait too: it can see a write whose own wait failed.
        """
        meta, may_wait = self.prefix + "meta", self._replicas.required != 0
        with self.client() as client:
            if self.url.cluster:
                keys = script_keys(meta)
                if not (replicated and may_wait):
                    return client.eval(source, len(keys), *keys, *args)
                return on_primary(
                    client, keys, lambda node: self._replicate(node, source, keys, args)
                )
            if replicated and (may_wait or source.startswith(READS)):
                return self._replicate(client, source, [meta], args)
            return client.register_script(source)([meta], args)

    def _replicate(
        self, client: Any, source: str, keys: list[str], args: Sequence[Argument]
    ) -> Any:
        reply, revision, is_copied = None, self._replicated, False
        if reads := source.startswith(READS):
            reply, revision = _read_from_primary(client, source, keys, args)
            if self._replicas.required == 0 or revision == self._replicated:
                return reply
        if wait := self._replicas.wait_on(client):
            reply, revision, confirmed = _run_and_wait(client, source, keys, args, wait)
            is_copied = self._replicas.check(client, confirmed)
        elif not reads:
            reply = client.eval(source, len(keys), *keys, *args)
        # By default, silent Sentinels stop only the writes that no replica has.
        must_know = bool(self._replicas.required) or not (is_copied or reads)
        self.primary.require_no_failover(client, must_know=must_know)
        self._replicated = revision
        return reply

    def on_shard(self, client: Any, call: Callable[[Any], T]) -> T:
        """Call it with the one server that holds this router."""
        keys = script_keys(self.prefix + "meta")
        return on_primary(client, keys, call) if self.url.cluster else call(client)

    def require_durable(self, *, is_new: bool) -> None:
        """Check this router's shard, or every shard for a new store. Nothing is cached."""
        if self.may_lose_data:
            return
        with self.client() as client:
            if is_new:
                errors = [refusal(each, is_new=True) for each in self.primary.primaries(client)]
            else:
                errors = [self.on_shard(client, refusal)]
        for error in filter(None, errors):
            raise error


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


def _run_and_wait(
    client: Any, source: str, keys: list[str], args: Sequence[Argument], wait: Wait
) -> tuple[Any, bytes | None, Any]:
    """The script's reply, the store's revision just after it, and WAIT's reply.

    WAIT covers what came before the last write on its own connection. A pipeline keeps to one
    connection, and `MARK` writes even if the script did not.
    """
    pipeline = client.pipeline(transaction=False)
    pipeline.eval(source, len(keys), *keys, *args).eval(MARK, len(keys), *keys).wait(*wait)
    reply, revision, confirmed = pipeline.execute(raise_on_error=False)
    if isinstance(revision, NOT_HERE) and not isinstance(reply, redis.RedisError):
        raise StoreUnreachable("Redis is moving this router to another shard. Try again shortly.")
    return _unless_error(reply), _unless_error(revision), confirmed


def _unless_error(reply: Any) -> Any:
    """A pipeline's own error would quote the command, with its users' text."""
    if isinstance(reply, redis.RedisError):
        raise reply
    return reply
