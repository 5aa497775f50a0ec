"""Keeps other sites' web pages from using the service through a visitor's browser.

A page can send a request from its own origin, which the browser names in `Origin`. It can also
point its own name at this machine (DNS rebinding), and then seems to be the service's own page.
Such a page has no key, so names are checked only while no key is set.
"""

import ipaddress
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from hotroute.service.errors import Forbidden, Invalid
from hotroute.service.settings import Settings

Headers = Mapping[bytes, bytes]

_ADDRESS = re.compile(r"(?:([a-z][a-z0-9+.-]*)://)?(\[[0-9a-f:.]+\]|[\w.-]+)(?::(\d{0,5}))?/?")
_LONGEST = 300
_PORTS = {"http": "80", "https": "443"}
_ELSEWHERE = (b"cross-site", b"same-site")
_BROWSER = re.compile(rb"Gecko|AppleWebKit")
_UNREGISTRABLE = (".localhost", ".internal")


class _Address(NamedTuple):
    scheme: str
    name: str
    port: str
    """Empty if it is the scheme's own."""


_UNREADABLE = _Address("", "?.?", "")


class Origins:
    def __init__(self, settings: Settings, *, has_keys: bool) -> None:
        self._origins = _read_list(settings.allowed_origins, "origins", "https://app.example.com")
        hosts = _read_list(settings.allowed_hosts, "hosts", "router.example.com")
        self._names = {address.name for address in hosts | self._origins}
        self._has_keys, self._lists_hosts = has_keys, bool(hosts)
        self._local_only = not (has_keys or settings.no_auth)

    def check(self, headers: Headers, *, is_probe: bool) -> None:
        """A probe shows nothing, and comes by any name."""
        sent = headers.get(b"origin")
        if not (self._has_keys or is_probe or self._takes_host(headers)):
            raise Forbidden(self._refusal_of_name("Host"))
        if sent is None:
            # Another site may link to the console, but not load a reply as a script or a picture.
            is_foreign = headers.get(b"sec-fetch-site") in _ELSEWHERE
            if is_foreign and headers.get(b"sec-fetch-mode") != b"navigate":
                raise _foreign_page()
        elif (origin := _read(sent)) not in self._origins:
            if not _is_same_origin(origin, headers):
                raise _foreign_page()
            # A rebound name cannot be reached over TLS, since it has no certificate here.
            over_tls = origin.scheme == "https" and not self._local_only
            if not (self._has_keys or over_tls or self._takes_name(origin.name)):
                raise Forbidden(self._refusal_of_name("Origin"))

    def _takes_host(self, headers: Headers) -> bool:
        if self._takes_name(_read(headers.get(b"host", b"localhost")).name):
            return True
        if self._local_only or self._lists_hosts:
            return False
        # With --no-auth alone, programs may use any name. A browser sends Sec-Fetch-Site only
        # over TLS or to loopback, and so never to a rebound name.
        return b"sec-fetch-site" in headers or not _BROWSER.search(headers.get(b"user-agent", b""))

    def _takes_name(self, name: str) -> bool:
        if name in self._names:
            return True
        return is_loopback(name) if self._local_only else _cannot_be_rebound(name)

    def _refusal_of_name(self, header: str) -> str:
        wanted = "localhost or a loopback address" if self._local_only else "a name that is known"
        return (
            f"The {header} header must be {wanted} while no key is set, or a web page could pose "
            "as this service's own. Add the name to HOTROUTE_ALLOWED_HOSTS, or set "
            "HOTROUTE_ADMIN_KEY."
        )


@lru_cache(64)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower().removesuffix(".") == "localhost"


@lru_cache(64)
def _cannot_be_rebound(name: str) -> bool:
    """An address, or a name that nobody can register, such as that of a container."""
    try:
        return bool(ipaddress.ip_address(name))
    except ValueError:
        return "." not in name or name.endswith(_UNREGISTRABLE)


def _is_same_origin(origin: _Address, headers: Headers) -> bool:
    """The browser's own word comes first, since a proxy may have rewritten `Host`."""
    if origin.scheme not in _PORTS:
        return False
    if site := headers.get(b"sec-fetch-site"):
        return site == b"same-origin"
    forwarded = headers.get(b"x-forwarded-host", b"").partition(b",")[0]
    prefix = origin.scheme.encode() + b"://"
    return origin in (
        _read(prefix + host.strip()) for host in (headers.get(b"host", b""), forwarded)
    )


def _read(text: bytes) -> _Address:
    return _read_short(text) if len(text) <= _LONGEST else _UNREADABLE


@lru_cache(64)
def _read_short(text: bytes) -> _Address:
    if not (found := _ADDRESS.fullmatch(text.decode("latin-1").lower())):
        return _UNREADABLE
    scheme, name, port = found.groups("")
    return _Address(
        scheme, name.strip("[]").removesuffix("."), "" if port == _PORTS.get(scheme) else port
    )


def _read_list(text: str, what: str, example: str) -> set[_Address]:
    found = {_read(each.encode(errors="replace")) for each in text.replace(",", " ").split()}
    if _UNREADABLE in found or (what == "origins" and not all(each.scheme for each in found)):
        raise Invalid(
            f"HOTROUTE_ALLOWED_{what.upper()} cannot be read. Write each as {example}, with commas "
            "between them, and with no path and no *."
        )
    return found


def _foreign_page() -> Forbidden:
    return Forbidden(
        "A page from another Origin cannot use this service. If the page is yours, or a proxy "
        "changes the Host header, add its origin to HOTROUTE_ALLOWED_ORIGINS."
    )
