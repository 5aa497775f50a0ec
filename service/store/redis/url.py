"""Reads a Redis URL: the address of one server, of Sentinels, or of a cluster's nodes."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

import redis
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry

from hotroute.service.errors import Invalid

Address = tuple[str, int]

_DEFAULTS: dict[str, Any] = {"protocol": 2, "socket_timeout": 5, "socket_connect_timeout": 2}
_DEFAULTS["retry"] = Retry(NoBackoff(), 0)
"""Some releases of redis-py try a dead server ten times, which takes 4 s for each call."""
_POOL = {"max_connections": 64, "timeout": 5}
_PORT, _SENTINEL_PORT = 6379, 26379
_SENTINEL_SECONDS = 1


@dataclass(frozen=True)
class RedisUrl:
    options: dict[str, Any] = field(repr=False)
    """For a pool of connections to a data server."""
    sentinels: tuple[Address, ...] = ()
    sentinel_options: dict[str, Any] = field(default_factory=dict, repr=False)
    name: str = ""
    """What the Sentinels call the primary."""
    cluster: tuple[Address, ...] = ()
    """Some of a cluster's nodes. `options` are then for the cluster's client."""

    def client(self, address: Address | None = None) -> Any:
        """For that server, or else the URL's own. Nothing is contacted yet.

        The client's own types cannot tell its blocking replies from its awaitable ones.
        """
        options = dict(self.options)
        if address:
            if options.pop("path", None):
                del options["connection_class"]
            options["host"], options["port"] = address
        pool = redis.BlockingConnectionPool(**options)  # type: ignore[no-untyped-call]
        return redis.Redis(connection_pool=pool)

    def without_passwords(self, text: str) -> str:
        given = (*self.options.items(), *self.sentinel_options.items())
        passwords = {value for name, value in given if name.endswith("password") and value}
        for password in sorted(passwords, key=len, reverse=True):
            text = text.replace(password, "***")
        return text


def read_url(url: str) -> RedisUrl:
    try:
        parts = urlsplit(url.replace("[", "%5B").replace("]", "%5D"))
        if parts.scheme != "unix" and "@" in parts.path + parts.query + parts.fragment:
            # An unescaped / ? or # is in the password, whose start would be read as the host.
            raise ValueError
        if parts.scheme.endswith("+cluster"):
            return _cluster_url(parts)
        found = _sentinel_url(parts) if parts.scheme.endswith("+sentinel") else _plain_url(url)
        found.client().connection_pool.make_connection()
    except (ValueError, TypeError, redis.RedisError):
        raise Invalid(
            "The Redis URL cannot be read. Write it as redis://[user:password@]host:port/0, "
            "redis+sentinel://[user:password@]host:port,host:port/name/0, or "
            "redis+cluster://[user:password@]host:port,host:port. Begin it with rediss "
            "for TLS, and percent-encode any / ? # @ & or + in a password."
        ) from None
    return found


def _plain_url(url: str) -> RedisUrl:
    return RedisUrl(_DEFAULTS | _POOL | parse_url(url))  # type: ignore[no-untyped-call]


def _sentinel_url(parts: SplitResult) -> RedisUrl:
    login, at, hosts = parts.netloc.rpartition("@")
    name, _, database = parts.path.strip("/").partition("/")
    if not name or parts.fragment:
        raise ValueError
    scheme = parts.scheme.removesuffix("+sentinel")
    options = _plain_url(
        f"{scheme}://{login}{at}primary/{int(database or 0)}?{parts.query}"
    ).options
    own = {key: options.pop(f"sentinel_{key}", None) for key in ("username", "password")}
    own |= {key: value for key, value in options.items() if key.startswith("ssl_")}
    own |= _DEFAULTS | dict.fromkeys(
        ("socket_timeout", "socket_connect_timeout"), _SENTINEL_SECONDS
    )
    sentinels = tuple(_address(unquote(host)) for host in hosts.split(","))
    return RedisUrl(options, sentinels, own | {"ssl": scheme == "rediss"}, unquote(name))


def _cluster_url(parts: SplitResult) -> RedisUrl:
    login, at, hosts = parts.netloc.rpartition("@")
    if parts.path not in ("", "/", "/0") or parts.fragment:
        raise ValueError
    scheme = parts.scheme.removesuffix("+cluster")
    plain = _plain_url(f"{scheme}://{login}{at}node?{parts.query}")
    plain.client().connection_pool.make_connection()
    options = {
        k: v for k, v in plain.options.items() if k not in ("host", "connection_class", *_POOL)
    }
    nodes = tuple(_address(unquote(host), _PORT) for host in hosts.split(","))
    return RedisUrl(options | {"ssl": scheme == "rediss"}, cluster=nodes)


def _address(text: str, port: int = _SENTINEL_PORT) -> Address:
    parts = urlsplit(f"//{text.strip()}")
    if not parts.hostname:
        raise ValueError
    return parts.hostname, parts.port or port
