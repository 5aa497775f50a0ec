"""A version of the model, as the names of the blobs that make it up."""

from dataclasses import dataclass
from datetime import UTC, datetime

from hotroute.model.state.content import Content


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
