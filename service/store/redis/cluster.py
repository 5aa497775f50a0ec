"""Redis Cluster, through redis-py's own client. Each router's keys are in one slot."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import redis
from redis.cluster import ClusterNode
from redis.exceptions import (
    AskError,
    ClusterDownError,
    RedisClusterException,
    SlotNotCoveredError,
    TryAgainError,
)

from hotroute.service.store.redis.primary import DEMOTED
from hotroute.service.store.redis.scripts import READS
from hotroute.service.store.redis.url import RedisUrl

T = TypeVar("T")

NOT_HERE = (AskError, TryAgainError)
"""The command did not run. `MovedError` is a kind of `AskError`."""

_NOTHING = READS + "\nreturn 1"
_REDIRECTIONS = 3


class ClusterClient:
    def __init__(self, url: RedisUrl) -> None:
        self._url = url
        self._client: Any = None
        self._first = threading.Lock()

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            client.close()

    @contextmanager
    def client(self) -> Iterator[Any]:
        try:
            yield self._client or self._connect()
        except RedisClusterException as error:  # It is no `RedisError`.
            if isinstance(error, SlotNotCoveredError) and self._client:
                _refresh(self._client)  # Its map was read in the middle of a failover.
            cause = error.__cause__
            raise (
                cause if isinstance(cause, redis.RedisError) else redis.ConnectionError(error)
            ) from None

    def is_current(self, client: Any) -> bool:
        return client is self._client

    def primaries(self, client: Any) -> list[Any]:
        """A client for each shard."""
        _refresh(client)
        return [client.get_redis_connection(node) for node in client.get_primaries()]

    def require_no_failover(self, client: Any, *, must_know: bool) -> None:
        """Nothing to check: a replica that is being promoted stops confirming writes."""

    def _connect(self) -> Any:
        made: Any = redis.RedisCluster(
            startup_nodes=[ClusterNode(*address) for address in self._url.cluster],  # type: ignore[no-untyped-call]
            # A lost shard must not stop the others, and the URL's nodes stay known as a way back.
            require_full_coverage=False,
            dynamic_startup_nodes=False,
            **self._url.options,
        )
        with self._first:
            self._client = self._client or made
            return self._client


def script_keys(meta: str) -> list[str]:
    """A script uses keys that it does not declare, and would fail halfway if one had been moved.

    The second key never exists. While a slot moves, Redis therefore refuses the script whole.
    """
    return [meta, meta + ":absent"]


def on_primary(cluster: Any, keys: Sequence[str], call: Callable[[Any], T]) -> T:
    """For commands that must share one connection, which the cluster's client cannot promise."""
    tries = 0
    while True:
        try:
            return call(cluster.get_redis_connection(cluster.get_node_from_key(keys[0])))
        except NOT_HERE:
            if (tries := tries + 1) == _REDIRECTIONS:
                raise
            cluster.eval(_NOTHING, len(keys), *keys)  # This finds the slot, and notes where it is.
        except (redis.ConnectionError, redis.TimeoutError, ClusterDownError, *DEMOTED):
            _refresh(cluster)
            raise


def _refresh(cluster: Any) -> None:
    with suppress(redis.RedisError, RedisClusterException):
        cluster.nodes_manager.initialize()
