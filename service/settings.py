"""What a process is told by flags and by `HOTROUTE_` environment variables."""

from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    TypeAdapter,
    model_validator,
)

from hotroute.model.routing.recipe import RecipeName
from hotroute.model.runtime.devices import DeviceChoice, PrecisionChoice
from hotroute.model.schema.fields import MaxError
from hotroute.model.schema.limits import Limits
from hotroute.model.schema.locales import LocaleTag, ZoneName

_DEMO_DAYS = 7


class Settings(Limits):
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65_535)
    data_dir: Path | None = None
    redis_url: SecretStr | None = None
    redis_wait_replicas: NonNegativeInt | None = None
    """None waits for one, if Redis has one."""
    redis_may_lose_data: bool = False
    demo: bool = False
    no_worker: bool = False
    device: DeviceChoice = "auto"
    precision: PrecisionChoice = "auto"
    threads: NonNegativeInt = 0
    encoder: str | None = None
    recipe: RecipeName | None = None
    no_auto_rebuild: bool = False
    refusal_rate: float = Field(0.025, ge=0, le=0.5)
    early_exit: bool = False
    max_error: MaxError | None = None
    llm_url: SecretStr | None = None
    """Its query may hold a key."""
    llm_model: str | None = None
    llm_key: SecretStr | None = None
    llm_timeout: float = Field(10, gt=0, le=600)
    llm_calls_per_minute: PositiveInt | None = None
    llm_calls_in_flight: int = Field(64, ge=1, le=1_024)
    llm_instructions: Path | None = None
    locale: LocaleTag | None = None
    timezone: ZoneName | None = None
    admin_key: SecretStr | None = None
    teach_key: SecretStr | None = None
    api_key: SecretStr | None = None
    metrics_key: SecretStr | None = None
    api_key_classifies_only: bool = False
    no_auth: bool = False
    allowed_origins: str = ""
    allowed_hosts: str = ""
    keep_versions: PositiveInt = 1_000
    keep_version_days: PositiveFloat = 30
    traffic_days: float = Field(0, ge=0, le=3_650)
    no_traffic_masking: bool = False
    review_after: NonNegativeInt = 200
    accuracy_days: float = Field(14, gt=0, le=90)
    router_memory_bytes: PositiveInt = 1 << 30
    max_scraped_routers: NonNegativeInt = 500
    max_scraped_domains: NonNegativeInt = 10_000
    max_traffic_bytes: PositiveInt = 64 << 20
    max_traffic_items: PositiveInt = 10_000
    max_batch_items: PositiveInt = 1_000
    max_classify_bytes: PositiveInt = 4 << 20
    max_register_bytes: PositiveInt = 64 << 20
    max_body_bytes_in_flight: PositiveInt = 256 << 20
    max_classify_fields: PositiveInt = 200_000
    max_register_values: PositiveInt = 3_000_000
    max_connections: PositiveInt = 8_192
    request_seconds: PositiveFloat = 10
    max_waiting_requests: PositiveInt = 1_024
    max_queued_jobs: PositiveInt = 10_000
    max_queued_bytes: PositiveInt = 512 << 20
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)
    ] = "info"

    @model_validator(mode="before")
    @classmethod
    def _log_the_demo(cls, given: dict[str, Any]) -> dict[str, Any]:
        is_demo = given.get("demo") and TypeAdapter(bool).validate_python(given["demo"])
        return {"traffic_days": _DEMO_DAYS, **given} if is_demo else given

    def store_location(self) -> tuple[str | None, Path, int | None, bool]:
        """The arguments of `open_store`."""
        default = platformdirs.user_data_path("hotroute") / ("demo" if self.demo else "store")
        url = self.redis_url.get_secret_value() if self.redis_url else None
        folder = (self.data_dir or default).expanduser()
        return url, folder, self.redis_wait_replicas, self.redis_may_lose_data

    def worker_environment(self) -> dict[str, str]:
        """These settings for a child process. A password must not show in its arguments."""
        given = self.model_dump(exclude_none=True)
        # The child inherits this process's variables, and an empty one counts as not set.
        given |= dict.fromkeys(("admin_key", "teach_key", "api_key", "metrics_key"), "")
        url, folder, *_ = self.store_location()
        given |= {"redis_url": url or "", "data_dir": folder}
        given |= {"llm_url": "", "llm_key": ""}  # A worker never asks the language model.
        return {f"HOTROUTE_{name.upper()}": str(value) for name, value in given.items()}
