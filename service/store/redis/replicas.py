"""How many of a Redis server's replicas a write waits for, and whether enough have confirmed it."""

import logging
from typing import Any, NamedTuple

import redis

from hotroute.service.errors import StoreUnreachable
from hotroute.service.store.redis.safety import has_replica, read_info

log = logging.getLogger(__name__)

WAIT_SECONDS = 2.0
_BLIND_SECONDS = 0.05
"""For a server that does not say whether it has a replica."""


class Wait(NamedTuple):
    replicas: int
    milliseconds: int


class Replicas:
    """With no `required` number, a write waits for one replica if the server has one."""

    def __init__(self, required: int | None) -> None:
        self.required = required
        self._had_one: set[object] = set()
        """Servers whose replica is waited for once more after it has gone.

        It may have gone because it was promoted, and the wait gives the server time to hear that.
        """
        self._said_refused = False

    def wait_on(self, server: Any) -> Wait | None:
        if self.required is not None:
            return Wait(self.required, int(WAIT_SECONDS * 1000)) if self.required else None
        if (address := _address(server)) not in self._had_one:
            if (info := read_info(server, "replication")) is None:
                return Wait(1, int(_BLIND_SECONDS * 1000))
            if not has_replica(info):
                return None
            self._had_one.add(address)
        return Wait(1, int(WAIT_SECONDS * 1000))

    def check(self, server: Any, confirmed: int | redis.RedisError) -> bool:
        """Takes WAIT's reply. Raises if the write must not be acknowledged.

        Gives whether a replica has the write.
        """
        if isinstance(confirmed, redis.RedisError):
            if self.required or not _is_not_allowed(confirmed):
                raise confirmed
            if not self._said_refused:
                log.warning("Redis refuses WAIT, so a failover can lose writes. Allow it.")
            self._said_refused = True
            return False
        if confirmed >= (self.required or 1):
            return True
        expected = f"--redis-wait-replicas is {self.required}"
        if self.required is None:
            info = read_info(server, "replication") or {}
            if info.get("role") == "slave":
                raise redis.ReadOnlyError
            if not has_replica(info):
                self._had_one.discard(_address(server))
                return False
            expected = "at least one is connected"
        raise StoreUnreachable(
            f"{confirmed} Redis replicas confirmed the newest write in {WAIT_SECONDS:g} s, and "
            f"{expected}. Check them, then try again."
        )


def _address(server: Any) -> object:
    options = server.get_connection_kwargs()
    return options.get("host"), options.get("port")


def _is_not_allowed(error: redis.RedisError) -> bool:
    return isinstance(error, redis.exceptions.NoPermissionError) or "unknown command" in str(error)
