"""Asks Sentinels which server is the primary."""

import threading
from dataclasses import dataclass
from typing import Any

import redis

from hotroute.service.errors import StoreUnreachable
from hotroute.service.store.redis.url import Address, RedisUrl


@dataclass(frozen=True, order=True)
class Primary:
    epoch: int
    """Rises with each failover."""
    being_replaced: bool
    """A failover has begun, and has not yet promoted another server."""
    address: Address


class Sentinels:
    def __init__(self, url: RedisUrl) -> None:
        self._url = url
        self._group = redis.Sentinel(url.sentinels, sentinel_kwargs=url.sentinel_options)
        self._silent: dict[Any, threading.Thread] = {}

    def close(self) -> None:
        self._silent.clear()
        for sentinel in self._group.sentinels:
            sentinel.close()

    def primary(self) -> Primary:
        """The newest view that any of them has.

        redis-py's `discover_master` takes the first answer. That can be out of date, and only
        the Sentinel that leads a failover shows that one has begun.
        """
        everyone = self._group.sentinels
        awake = [each for each in everyone if each not in self._silent]
        views, errors = [], []
        for sentinel in awake or everyone:
            try:
                views.append(self._ask(sentinel))
            except redis.RedisError as error:
                errors.append(error)
                if isinstance(error, redis.TimeoutError):
                    self._pass_over(sentinel)
        if not views:
            raise self._explain(errors)
        return max(views)

    def _pass_over(self, sentinel: Any) -> None:
        """Skip a silent Sentinel, which would slow every write, until it answers a ping again."""

        def await_answer() -> None:
            while self._silent.get(sentinel) is thread:
                try:
                    sentinel.ping()
                except redis.TimeoutError:
                    continue
                except (redis.RedisError, ValueError):  # A quick refusal, or it was closed.
                    pass
                self._silent.pop(sentinel, None)

        thread = threading.Thread(target=await_answer, name="silent-sentinel", daemon=True)
        if self._silent.setdefault(sentinel, thread) is thread:
            thread.start()

    def _ask(self, sentinel: Any) -> Primary:
        state = sentinel.sentinel_master(self._url.name)
        # During a failover this names the new primary sooner than `state` does.
        host, port = sentinel.sentinel_get_master_addr_by_name(self._url.name)
        address = (host.decode() if isinstance(host, bytes) else host, int(port))
        unchanged = address == (state["ip"], state["port"])
        failing_over = "failover_in_progress" in state["flags"]
        return Primary(int(state["config-epoch"]), failing_over and unchanged, address)

    def _explain(self, errors: list[redis.RedisError]) -> StoreUnreachable:
        if any(isinstance(error, redis.AuthenticationError) for error in errors):
            return StoreUnreachable(
                "The Sentinels refused the credentials. Check sentinel_username and "
                "sentinel_password in the Redis URL."
            )
        cause = self._url.without_passwords(str(errors[0]))[:200].rstrip(".")
        return StoreUnreachable(
            f"No Sentinel names the primary ({cause}). Check the Sentinels, and their addresses "
            "and the primary's name in the Redis URL, then try again."
        )
