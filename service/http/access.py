"""Who may call what. A route that is not named here needs the admin key."""

import hashlib
import hmac
from collections.abc import Awaitable, Callable, Mapping
from enum import IntFlag
from typing import NamedTuple
from urllib.parse import parse_qs

from hotroute.service.errors import Forbidden, Invalid, Unauthorized
from hotroute.service.http.origins import Origins, is_loopback
from hotroute.service.http.target import Target
from hotroute.service.routers import keys
from hotroute.service.routers.record import RouterRecord
from hotroute.service.settings import Settings


class Role(IntFlag):
    """What a key may do."""

    NOBODY = 0
    CLASSIFY = 1
    REPORT = 2
    SCRAPE = 4
    CHANGE = 8
    USER = CLASSIFY | REPORT | SCRAPE
    ADMIN = USER | CHANGE


class Caller(NamedTuple):
    role: Role
    router: str | None = None
    """The one router that its key reaches, or None for all."""

    @property
    def sees_every_name(self) -> bool:
        """An API key must not learn of a domain that it has not been answered with."""
        return self.role in (Role.SCRAPE, Role.ADMIN)


FindRouter = Callable[[str], Awaitable[RouterRecord | None]]

HEALTH = ("/healthz", "/readyz")
RASA = "/model/parse"
_NEEDS = {
    # Rasa's clients may send their key in the body, so that route asks for it itself.
    **dict.fromkeys((*HEALTH, "/", "/docs", "/openapi.json", RASA), Role.NOBODY),
    **dict.fromkeys(("/classify", "/classify/batch", "/mcp"), Role.CLASSIFY),
    **dict.fromkeys(("/feedback", "/feedback/batch"), Role.REPORT),
    "/metrics": Role.SCRAPE,
}
_NAMES = {Role.SCRAPE: "the metrics key", Role.ADMIN: "the admin key"}
PAGES = ("/console/", "/static-offline-docs/")


class Access:
    def __init__(self, settings: Settings, find: FindRouter) -> None:
        self._find = find
        self._user = Role.CLASSIFY if settings.api_key_classifies_only else Role.USER
        given = {
            Role.SCRAPE: settings.metrics_key,
            self._user: settings.api_key,
            Role.ADMIN: settings.admin_key,
        }
        self._digests = {
            role: _digest(key.get_secret_value().encode(errors="surrogateescape"))
            for role, key in given.items()
            if key
        }
        self._origins = Origins(settings, has_keys=bool(self._digests))

    async def admit(
        self, target: Target, headers: Mapping[bytes, bytes], query: bytes = b""
    ) -> Caller:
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
            caller = max(caller, by_token, key=_rank) if key else by_token
        if caller.router and not caller.role and (needed or not self._digests):
            raise self._not_its_key(caller.router)
        self.require(caller.role, needed)
        return caller

    async def identify(self, key: bytes, target: Target) -> Caller:
        """A key for another router is refused unread, so the refusal shows nothing of this one."""
        role = self.role_of(key)
        if (self._digests and role) or (router := keys.router_of(key.strip())) is None:
            return Caller(role)
        if router != target.router or target.manages:
            raise Forbidden(f"This key only reaches the routes under /routers/{router}/.")
        record = await self._find(router)
        found = keys.role_in(record, key.strip()) if record else None
        return Caller({"admin": Role.ADMIN, "api": self._user, None: Role.NOBODY}[found], router)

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
            variable = "HOTROUTE_METRICS_KEY" if needed == Role.SCRAPE else "it"
            remedy = (
                "No key of the service allows this, since HOTROUTE_ADMIN_KEY is not set. "
                f"Set {variable}, and start the service again."
            )
        if role == Role.NOBODY:
            raise Unauthorized(f"The key is missing or wrong. {remedy}")
        if role == Role.SCRAPE:
            raise Forbidden(f"The metrics key only reads /metrics. {remedy}")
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
    if settings.admin_key or settings.api_key:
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


def _rank(caller: Caller) -> int:
    return Role.CLASSIFY in caller.role


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key.strip()).digest()
