"""A version of the model, as the names of the blobs that make it up."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any


@dataclass(frozen=True)
class Content:
    """Nobody changes these mappings: versions share the entries that they have in common."""

    base: Mapping[str, str] = field(default_factory=dict)
    """Part to blob hash, for what all domains rest on."""
    domains: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Name to part to blob hash, in the order of the model's rows."""
    notes: Mapping[str, Any] = field(default_factory=dict)
    """A small JSON value for each domain name."""
    shared: Mapping[str, Any] = field(default_factory=dict)
    """A small JSON object, with no domain names or user text."""

    def blobs(self) -> set[str]:
        return set(self.base.values()).union(*(parts.values() for parts in self.domains.values()))


@dataclass(frozen=True)
class Manifest:
    store_id: str
    version: int
    digest: str
    """The hash of this version's record, which holds its parent's. The number is no identity."""
    created_at: datetime
    content: Content


# A store gets its id with its first version, so any store continues this one.
EMPTY = Manifest("", 0, "", datetime.fromtimestamp(0, UTC), Content())
