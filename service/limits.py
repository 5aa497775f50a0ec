"""How much a caller may send. Each limit is also an environment variable."""

from pydantic import PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict


class Limits(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HOTROUTE_", env_ignore_empty=True, frozen=True)

    max_utterance_characters: PositiveInt = 32_768
    max_name_characters: PositiveInt = 128
    max_enabled_domains: PositiveInt = 10_000
    max_batch_items: PositiveInt = 1_000
    max_examples: PositiveInt = 50_000
    max_domains: PositiveInt = 50_000
    max_metadata_bytes: PositiveInt = 16 << 10
    max_classify_bytes: PositiveInt = 4 << 20
    max_register_bytes: PositiveInt = 64 << 20
    max_body_bytes_in_flight: PositiveInt = 256 << 20
    max_waiting_requests: PositiveInt = 1_024
    max_queued_jobs: PositiveInt = 10_000
    max_queued_bytes: PositiveInt = 512 << 20


UNLIMITED = Limits.model_validate(dict.fromkeys(Limits.model_fields, 1 << 62))
"""For reading what was accepted earlier, perhaps under other limits."""
