"""What the catalog holds of a router: its settings and its keys. This is stored format."""

import hmac
import re
import secrets
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from hotroute.model.routing.recipe import RecipeName
from hotroute.model.schema.fields import MaxError, Strict, excerpt
from hotroute.model.schema.locales import LocaleTag, ZoneName
from hotroute.service.errors import Invalid
from hotroute.service.settings import Settings
from hotroute.service.store.base import blob_hash, newer_format
from hotroute.service.store.catalog import DEFAULT

NAME = re.compile(r"[a-z0-9_-]{1,63}")
FORMAT = 1
_KEY = re.compile(rf"hotroute\.({NAME.pattern})\.[0-9a-f]{{64}}".encode())
"""A key names its router, so using it on another router is refused without a look-up."""

KeyRole = Literal["api", "teach", "admin"]
EncoderName = Annotated[str, Field(pattern=r"^[^\x00-\x1f]+$", max_length=1024)]
_Count = Annotated[int, Field(ge=1, le=1 << 31)]


class RouterLimits(Strict):
    """Where one is not set, the service's own applies."""

    max_domains: _Count | None = None
    max_examples: _Count | None = Field(default=None, description="Of one domain.")
    max_queued_jobs: _Count | None = None
    requests_per_second: float | None = Field(
        default=None, ge=0.001, le=1e9, description="On each replica."
    )


class RouterSettings(Strict):
    """A field that is left out stays as it is. With null, the service's own setting applies."""

    encoder: EncoderName | None = None
    recipe: RecipeName | None = None
    refusal_rate: float | None = Field(default=None, ge=0, le=0.5)
    early_exit: bool | None = None
    max_error: MaxError | Literal["off"] | None = Field(
        default=None,
        description="The share of local answers that may differ from a language model's. "
        'With "off" it defers nothing, whatever the service does.',
    )
    llm: bool | None = Field(
        default=None, description="Whether it may use the service's language model."
    )
    traffic_days: float | None = Field(default=None, ge=0, le=3_650)
    locale: LocaleTag | None = Field(default=None, description="For requests that have none.")
    timezone: ZoneName | None = Field(default=None, description='As "Europe/Berlin".')
    limits: RouterLimits | None = None

    def over(self, stored: dict[str, Any]) -> dict[str, Any]:
        """The stored settings, once these have changed them."""
        new = stored | self.model_dump(exclude_unset=True)
        if self.limits:
            new["limits"] = _without_nulls(stored.get("limits", {}) | new["limits"]) or None
        return _without_nulls(new)


class StoredKey(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")

    id: str
    role: KeyRole
    digest: str
    """SHA-256. A key is 256 random bits, so a slow hash would add nothing."""
    created_at: datetime


class RouterRecord(BaseModel):
    """Fields and settings of a newer release are kept."""

    model_config = ConfigDict(frozen=True, extra="allow")

    format: int = FORMAT
    name: str
    id: str
    """Random, and empty for `default`. Its data is under this, so a name can be used again."""
    created_at: datetime
    settings: dict[str, Any] = {}
    keys: list[StoredKey] = []
    copied_from: list[str] = []
    """The ids of the routers whose model it got, so that an erasure there can name this one."""

    @classmethod
    def read(cls, text: str) -> Self:
        record = cls.model_validate_json(text)
        if record.format > FORMAT:
            raise newer_format(f"The router {record.name}", record.format, FORMAT)
        return record

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    @property
    def label(self) -> str | None:
        return label_of(self.name)

    @property
    def url_prefix(self) -> str:
        return f"/routers/{self.label}" if self.label else ""

    @property
    def uses_llm(self) -> bool:
        return bool(self.settings.get("llm", self.label is None))

    @property
    def never_defers(self) -> bool:
        return self.settings.get("max_error") == "off"

    @property
    def rate(self) -> float | None:
        rate: float | None = self.settings.get("limits", {}).get("requests_per_second")
        return rate

    def applied_to(self, service: Settings) -> Settings:
        own = self.settings | self.settings.get("limits", {})
        own |= {"max_error": None} if self.never_defers else {}
        known = {name: value for name, value in own.items() if name in Settings.model_fields}
        return service.model_copy(update=known) if known else service


PLAIN_DEFAULT = RouterRecord(name=DEFAULT, id="", created_at=datetime.fromtimestamp(0, UTC))
"""`default`, while it has no settings or keys of its own."""


def label_of(name: str) -> str | None:
    """A router's name in metrics, logs and URLs. `default` has none there."""
    return None if name == DEFAULT else name


def check_name(name: str, field: str = "router") -> str:
    if not NAME.fullmatch(name):
        message = f"{excerpt(name)} cannot name a router. Use up to 63 of a-z, 0-9, - and _."
        raise Invalid(message, field=field)
    return name


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def new_key(router: str, role: KeyRole) -> tuple[str, StoredKey]:
    key, now = f"hotroute.{router}.{secrets.token_hex(32)}", datetime.now(UTC)
    digest = blob_hash(key.encode())
    return key, StoredKey(id=secrets.token_hex(8), role=role, digest=digest, created_at=now)


def router_of(key: bytes) -> str | None:
    """The router that the key claims to be for."""
    found = _KEY.fullmatch(key)
    return found[1].decode() if found else None


def key_in(record: RouterRecord, key: bytes) -> StoredKey | None:
    sent = blob_hash(key)
    return next((each for each in record.keys if hmac.compare_digest(each.digest, sent)), None)
