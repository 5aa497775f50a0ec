"""Who may call what: which router a path is for, which web pages may call, and what each key does.

A route that `_NEEDS` does not name needs the admin key.
"""

import hashlib
import hmac
import ipaddress
import re
from collections.abc import Awaitable, Callable, Mapping
from enum import IntFlag
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import parse_qs

from hotroute.service.errors import Forbidden, Invalid, Unauthorized
from hotroute.service.routers.record import NAME, RouterRecord, key_in, router_of
from hotroute.service.settings import Settings
from hotroute.service.store.catalog import DEFAULT

Headers = Mapping[bytes, bytes]

ROUTERS = "/routers"
_OF_THE_SERVICE = ("", "keys", "copy", "routers", "healthz", "docs", "openapi.json")
"""After a router's name, these do not name one of the router's own routes."""


class Target(NamedTuple):
    """`/routers/NAME/classify` is the path `/classify` of the router NAME."""

    router: str
    path: str
    prefixed: bool = False

    @classmethod
    def of(cls, path: str) -> "Target":
        if not path.startswith(ROUTERS + "/"):
            return cls(DEFAULT, path)
        name, slash, rest = path.removeprefix(ROUTERS + "/").partition("/")
        if (slash, rest) != ("/", "") and rest.partition("/")[0] in _OF_THE_SERVICE:
            return cls(DEFAULT, path)
        return cls(name, "/" + rest, prefixed=True)

    @property
    def manages(self) -> bool:
        return self.path.startswith(ROUTERS)


def console_without_slash(path: str, headers: Headers) -> str | None:
    """The router's name, where a browser opens `/routers/NAME` as a page."""
    name = path.removeprefix(ROUTERS + "/")
    is_page = (
        headers.get(b"accept", b"").startswith(b"text/html") and b"authorization" not in headers
    )
    return name if is_page and NAME.fullmatch(name) else None


class Role(IntFlag):
    """What a key may do."""

    NOBODY = 0
    CLASSIFY = 1
    REPORT = 2
    SCRAPE = 4
    CHANGE = 8
    LEARN = 16
    """Feedback that is stored: `learn`, `sample` and tickets."""
    USER = CLASSIFY | REPORT | SCRAPE
    TEACH = CLASSIFY | REPORT | LEARN
    ADMIN = USER | TEACH | CHANGE


class Caller(NamedTuple):
    role: Role
    router: str | None = None
    """The one router that its key reaches, or None for all."""
    key_id: str | None = None
    """Only a router's key has one."""

    @property
    def author(self) -> str:
        """Its name in the versions and jobs that it makes."""
        return self.key_id or ("admin" if Role.CHANGE in self.role else "teach")

    @property
    def sees_every_name(self) -> bool:
        """An API key must not learn of a domain that it has not been answered with."""
        return self.role in (Role.SCRAPE, Role.ADMIN)


FindRecord = Callable[[str], Awaitable[RouterRecord | None]]

HEALTH = ("/healthz", "/readyz")
RASA = "/model/parse"
_NEEDS = {
    # Rasa's clients may send their key in the body, so that route asks for it itself.
    **dict.fromkeys((*HEALTH, "/", "/docs", "/openapi.json", RASA), Role.NOBODY),
    **dict.fromkeys(("/classify", "/classify/batch", "/mcp"), Role.CLASSIFY),
    **dict.fromkeys(("/feedback", "/feedback/batch"), Role.REPORT),
    "/metrics": Role.SCRAPE,
}
_NAMES = {Role.SCRAPE: "the metrics key", Role.TEACH: "the teach key", Role.ADMIN: "the admin key"}
_LEAST_KEYS = {Role.SCRAPE: "HOTROUTE_METRICS_KEY", Role.LEARN: "it or HOTROUTE_TEACH_KEY"}
PAGES = ("/console/", "/static-offline-docs/")


class Access:
    def __init__(self, settings: Settings, find: FindRecord) -> None:
        self._find = find
        self._user = Role.CLASSIFY if settings.api_key_classifies_only else Role.USER
        given = {
            Role.SCRAPE: settings.metrics_key,
            self._user: settings.api_key,
            Role.TEACH: settings.teach_key,
            Role.ADMIN: settings.admin_key,
        }
        self._digests = {
            role: _digest(key.get_secret_value().encode(errors="surrogateescape"))
            for role, key in given.items()
            if key
        }
        self._origins = Origins(settings, has_keys=bool(self._digests))

    async def admit(self, target: Target, headers: Headers, query: bytes = b"") -> Caller:
        path = target.path
        self._origins.check(headers, is_probe=path in HEALTH and not target.prefixed)
        needed = Role.NOBODY if path.startswith(PAGES) else _NEEDS.get(path, Role.ADMIN)
        if target.prefixed and path in HEALTH:  # It loads the router, and shows that it exists.
            needed = Role.CLASSIFY
        scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
        key = key if scheme.lower() == b"bearer" else b""
        if not needed and path != RASA:
            return Caller(self.role_of(key))
        caller = await self.identify(key, target)
        if path == RASA and (tokens := parse_qs(query.decode("latin-1")).get("token")):
            by_token = await self.identify(tokens[-1].encode(), target)
            if not key or (Role.CLASSIFY in by_token.role and Role.CLASSIFY not in caller.role):
                caller = by_token
        if caller.router and not caller.role and (needed or not self._digests):
            raise self._not_its_key(caller.router)
        self.require(caller.role, needed)
        return caller

    async def identify(self, key: bytes, target: Target) -> Caller:
        """A key of another router is refused with no look-up, so nothing shows of this router."""
        role = self.role_of(key)
        if (self._digests and role) or (router := router_of(key.strip())) is None:
            return Caller(role)
        if router != target.router or target.manages:
            raise Forbidden(f"This key only reaches the routes under /routers/{router}/.")
        record = await self._find(router)
        if not (record and (found := key_in(record, key.strip()))):
            return Caller(Role.NOBODY, router)
        roles = {"admin": Role.ADMIN, "teach": Role.TEACH, "api": self._user}
        return Caller(roles[found.role], router, found.id)

    def role_of(self, key: bytes) -> Role:
        """Digests are compared, so that not even a key's length shows in the time taken."""
        if not self._digests:
            return Role.ADMIN
        sent, found = _digest(key), Role.NOBODY
        for role, known in self._digests.items():
            if hmac.compare_digest(sent, known) and key.strip():
                found |= role
        return found

    def require(self, role: Role, needed: Role) -> None:
        if needed in role:
            return
        would_do = [_NAMES.get(own, "the API key") for own in self._digests if needed in own]
        remedy = f"This needs {' or '.join(would_do)}, sent as Authorization: Bearer KEY."
        if not self._digests:  # Only a router's key can be refused then.
            remedy = "This needs the router's admin key, or no key, since the service has none."
        elif not would_do:
            variable = _LEAST_KEYS.get(needed, "it")
            remedy = (
                "No key of the service allows this, since HOTROUTE_ADMIN_KEY is not set. "
                f"Set {variable}, and start the service again."
            )
        if role == Role.NOBODY:
            raise Unauthorized(f"The key is missing or wrong. {remedy}")
        if role == Role.SCRAPE:
            raise Forbidden(f"The metrics key only reads /metrics. {remedy}")
        if Role.LEARN in role:
            raise Forbidden(f"The teach key only classifies and sends feedback. {remedy}")
        raise Forbidden(f"The API key only classifies. {remedy}")

    def _not_its_key(self, router: str) -> Unauthorized:
        remedy = "Use a key of the service."
        if Role.ADMIN in self._digests:
            remedy = f"The admin key can make another, with POST /routers/{router}/keys."
        elif not self._digests:
            remedy = "The service has no key, so send none, or set HOTROUTE_ADMIN_KEY."
        return Unauthorized(f"The key is wrong or revoked, or its router was erased. {remedy}")


def check_keys(settings: Settings) -> None:
    """Refuse settings under which nobody could use the service, or anybody could by mistake."""
    if settings.admin_key or settings.teach_key or settings.api_key:
        return
    if settings.metrics_key:
        raise Invalid(
            "With HOTROUTE_METRICS_KEY alone, nobody could classify. Set HOTROUTE_ADMIN_KEY or "
            "HOTROUTE_API_KEY too."
        )
    if not (settings.no_auth or is_loopback(settings.host)):
        raise Invalid(
            f"Listening on {settings.host} would let anyone who can reach it change the model. "
            "Set HOTROUTE_ADMIN_KEY, or pass --no-auth if the network keeps others out."
        )


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key.strip()).digest()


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
    """Keeps other sites' web pages from using the service through a visitor's browser.

    A page can send a request from its own origin, which the browser names in `Origin`. It can also
    point its own name at this machine (DNS rebinding), and then seems to be the service's page.
    Such a page has no key, so names are checked only while no key is set.
    """

    def __init__(self, settings: Settings, *, has_keys: bool) -> None:
        self._origins = _read_list(settings.allowed_origins, "origins", "https://app.example.com")
        hosts = _read_list(settings.allowed_hosts, "hosts", "router.example.com")
        self._names = {address.name for address in hosts | self._origins}
        self._has_keys, self._lists_hosts = has_keys, bool(hosts)
        self._local_only = not (has_keys or settings.no_auth)

    def check(self, headers: Headers, *, is_probe: bool) -> None:
        """A health probe may use any host name, since its reply holds no data."""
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
    """`Sec-Fetch-Site` is trusted over `Host`, since a proxy may have rewritten `Host`."""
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
