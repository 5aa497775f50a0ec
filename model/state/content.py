"""A stored state: the hashes of its blobs, and a little JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

FORMAT = 5
"""The format in which stores, versions, jobs, backups and `Router` files are written."""

DEFINITION = "definition"
"""The part of a domain that holds it as it was sent, but for its slot types."""
AMENDMENTS = "amendments"
"""The part that holds its later corrections, if it has any."""
SLOT_TYPES = "slot_types"
"""The part that holds its slot types. A replica reads only these, and a correction never does."""
FIRST_STAGE = "first"
"""The part that holds the first stage's hidden layer, or its row for a domain."""

Entry = Mapping[str, str]
Note = Mapping[str, Any]


@dataclass(frozen=True)
class Content:
    """Versions share entries, so these mappings are never changed."""

    base: Entry = field(default_factory=dict)
    """Part to blob hash, for what all domains share."""
    domains: Mapping[str, Entry] = field(default_factory=dict)
    """Name to part to blob hash, in the order of the model's rows."""
    notes: Mapping[str, Any] = field(default_factory=dict)
    """A small JSON value for each domain, so that listing domains reads no blob."""
    shared: Mapping[str, Any] = field(default_factory=dict)
    """A small JSON object, with no domain names or user text."""

    def blobs(self) -> set[str]:
        return set(self.base.values()).union(*(entry.values() for entry in self.domains.values()))
