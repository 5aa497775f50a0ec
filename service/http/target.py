"""Which router a path is for. `/routers/NAME/classify` is `/classify`, for the router NAME."""

from collections.abc import Mapping
from typing import NamedTuple

from hotroute.service.routers.record import DEFAULT, NAME

ROUTERS = "/routers"
_OF_THE_SERVICE = ("", "keys", "copy", "routers", "healthz", "docs", "openapi.json")
"""After a router's name, these do not name one of the router's own routes."""


class Target(NamedTuple):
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


def console_without_slash(path: str, headers: Mapping[bytes, bytes]) -> str | None:
    """The router's name, where a browser opens `/routers/NAME` as a page."""
    name = path.removeprefix(ROUTERS + "/")
    is_page = (
        headers.get(b"accept", b"").startswith(b"text/html") and b"authorization" not in headers
    )
    return name if is_page and NAME.fullmatch(name) else None


def is_of_one_router(path: str) -> bool:
    """Whether this route is also served under a router's prefix."""
    return Target.of(f"{ROUTERS}/any{path}").prefixed
