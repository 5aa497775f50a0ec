"""How large a domain or a query may be. Each limit is also an environment variable."""

from pydantic import PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict


class Limits(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HOTROUTE_", env_ignore_empty=True, frozen=True)

    max_utterance_characters: PositiveInt = 32_768
    max_name_characters: PositiveInt = 128
    max_enabled_domains: PositiveInt = 10_000
    max_examples: PositiveInt = 50_000
    max_tests: PositiveInt = 1_000
    max_domains: PositiveInt = 50_000
    max_metadata_bytes: PositiveInt = 16 << 10
    max_slot_types: PositiveInt = 100
    max_slot_values: PositiveInt = 500_000
    max_pattern_characters: PositiveInt = 4_096


class StoredLimits(Limits):
    """Also accepts any name, metadata and `source`, since an older `Router` file may hold them."""


STORED = StoredLimits.model_validate(dict.fromkeys(Limits.model_fields, 1 << 62))
"""For reading what was accepted earlier, perhaps under other limits."""
