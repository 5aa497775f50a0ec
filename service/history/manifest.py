"""A version of the model, as the names of the blobs that make it up."""

from dataclasses import dataclass
from datetime import UTC, datetime

from hotroute.model.blobs import Fetch
from hotroute.model.codec import decode_domain
from hotroute.model.content import Content
from hotroute.model.state import State


@dataclass(frozen=True)
class Manifest:
    store_id: str
    version: int
    digest: str
    """The hash of this version's record, which holds its parent's. The number is no identity."""
    created_at: datetime
    content: Content


def definitions_of(manifest: Manifest, fetch: Fetch) -> State:
    """Its domains without a model. No blob is read until one of them is."""
    entries, notes = manifest.content.domains, manifest.content.notes
    return State(domains={n: decode_domain(e, notes[n], fetch)[0] for n, e in entries.items()})


# A store gets its id with its first version, so any store continues this one.
EMPTY = Manifest("", 0, "", datetime.fromtimestamp(0, UTC), Content())
