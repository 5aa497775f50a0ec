"""Turns redis-py's errors into the store's, which name the cause and hold no password."""

import redis
from redis.exceptions import AskError, NoPermissionError

from hotroute.service.errors import (
    RouterNotFound,
    StoreCorrupt,
    StoreError,
    StoreFull,
    StoreUnreachable,
)
from hotroute.service.store.base import newer_format
from hotroute.service.store.redis.primary import DEMOTED
from hotroute.service.store.redis.scripts import PREFIX
from hotroute.service.store.redis.url import RedisUrl

_DENIED = ("ACL failure in script", "The user executing the script")
"""How Redis 7.2 and 7.0 say that a script's command or key is not allowed."""


def translate(error: redis.RedisError, url: RedisUrl) -> StoreError:
    text = url.without_passwords(str(error))[:200].rstrip(".")
    if isinstance(error, DEMOTED):
        return StoreUnreachable(
            "The Redis server has become a replica, and its primary is being looked for. "
            "Try again shortly."
        )
    if isinstance(error, redis.OutOfMemoryError):
        return StoreFull(
            "Redis has reached its maxmemory, so nothing was changed. Raise that, or delete "
            "domains and keep fewer versions."
        )
    if isinstance(error, redis.AuthenticationError):
        return StoreUnreachable(
            "Redis refused the credentials. Check the user and password in the Redis URL."
        )
    if str(error).startswith("NOROUTER "):
        return RouterNotFound()
    if str(error).startswith("NEWER "):
        return newer_format("The store in Redis", str(error).split()[1])
    if not url.cluster and (isinstance(error, AskError) or text.startswith("MOVED ")):
        return StoreUnreachable("This Redis is a cluster. Begin its URL with redis+cluster://.")
    if isinstance(error, NoPermissionError) or any(each in text for each in _DENIED):
        return StoreUnreachable(
            f"Redis does not allow this user all that hotroute needs ({text}). "
            "docs/storage.md gives the ACL."
        )
    if "undeclared key" in text:
        return StoreError(
            "This Redis refuses scripts that use keys which they do not declare, and hotroute's "
            "do. Allow that in the server's settings, or use Redis or Valkey."
        )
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
