"""What the service answers about routers and their keys."""

from typing import Literal

from hotroute.service.client.replies import Job, Reply


class RouterInfo(Reply):
    """A setting that is None is the service's own."""

    name: str
    created_at: str | None
    last_used_at: str | None
    encoder: str | None
    recipe: str | None
    refusal_rate: float | None
    traffic_days: float | None
    limits: dict[str, int | float]
    keys: int
    early_exit: bool | None = None
    locale: str | None = None
    timezone: str | None = None
    model_version: int | None = None
    domains: int | None = None
    examples: int | None = None
    queued_jobs: int | None = None
    bytes: int | None = None
    job: Job | None = None
    """The rebuild that a new encoder or recipe has started."""


class RouterList(Reply):
    routers: list[RouterInfo]
    total: int


class Key(Reply):
    id: str
    role: Literal["api", "admin"]
    created_at: str


class NewKey(Key):
    key: str


class Keys(Reply):
    keys: list[Key]
