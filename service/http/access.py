"""Who may call what. A route that is not named here needs the admin key."""

import hashlib
import hmac
import ipaddress
import re
from collections.abc import Mapping
from enum import IntEnum

from hotroute.service.errors import Forbidden, Invalid, Unauthorized
from hotroute.service.settings import Settings


class Role(IntEnum):
    NOBODY = 0
    USER = 1
    ADMIN = 2


HEALTH = ("/healthz", "/readyz")
_NEEDS = {
    # Rasa's clients send their key in the body, so that route asks for it itself.
    **dict.fromkeys((*HEALTH, "/", "/docs", "/openapi.json", "/model/parse"), Role.NOBODY),
    **dict.fromkeys(("/classify", "/classify/batch", "/metrics"), Role.USER),
    **dict.fromkeys(("/feedback", "/feedback/batch"), Role.USER),
}
_PAGES = ("/console/", "/static-offline-docs/")
_HOST = re.compile(r"\[?(.*?)\]?(:\d*)?")


class Access:
    def __init__(self, settings: Settings) -> None:
        keys = {Role.USER: settings.api_key, Role.ADMIN: settings.admin_key}
        self._digests = {
            role: _digest(key.get_secret_value().encode(errors="surrogateescape"))
            for role, key in keys.items()
            if key
        }
        self._local_only = not (self._digests or settings.no_auth)
        if self._local_only and not is_loopback(settings.host):
            raise Invalid(
                f"Listening on {settings.host} would let anyone who can reach it change the model. "
                "Set HOTROUTE_ADMIN_KEY, or pass --no-auth if the network keeps others out."
            )

    def admit(self, path: str, headers: Mapping[bytes, bytes]) -> Role:
        if self._local_only and path not in HEALTH:
            _check_local(headers)
        scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
        role = self.role_of(key if scheme.lower() == b"bearer" else b"")
        self.require(role, Role.NOBODY if path.startswith(_PAGES) else _NEEDS.get(path, Role.ADMIN))
        return role

    def role_of(self, key: bytes) -> Role:
        """Digests are compared, so that not even a key's length shows in the time taken."""
        if not self._digests:
            return Role.ADMIN
        sent = _digest(key)
        roles = [role for role, known in self._digests.items() if hmac.compare_digest(sent, known)]
        return max(roles, default=Role.NOBODY) if key.strip() else Role.NOBODY

    def require(self, role: Role, needed: Role) -> None:
        if role >= needed:
            return
        if role == Role.NOBODY:
            raise Unauthorized("The key is missing or wrong. Send it as Authorization: Bearer KEY.")
        unset = "" if Role.ADMIN in self._digests else ", and HOTROUTE_ADMIN_KEY is not set"
        raise Forbidden(f"The API key only classifies. This needs the admin key{unset}.")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower().removesuffix(".") == "localhost"


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key.strip()).digest()


def _check_local(headers: Mapping[bytes, bytes]) -> None:
    """A web page can reach loopback too: from its own origin, or by a name that it points there."""
    host, origin = headers.get(b"host", b"localhost"), headers.get(b"origin")
    named = _HOST.fullmatch(host.decode("latin-1"))
    if not (named and is_loopback(named[1])):
        problem = "The Host header must be localhost or a loopback address"
    elif origin is not None and origin.lower() != b"http://" + host.lower():
        problem = "A page from another Origin cannot use this service"
    else:
        return
    raise Forbidden(f"{problem} while no key is set. Set HOTROUTE_ADMIN_KEY, or pass --no-auth.")
