"""Entity tags, and the condition that `If-Match` puts on a write."""

import json

from pydantic import BaseModel

from hotroute.model.schema.fields import excerpt
from hotroute.model.state.content import AMENDMENTS, DEFINITION, Entry
from hotroute.service.errors import PreconditionFailed
from hotroute.service.history.manifest import Manifest
from hotroute.service.store.base import blob_hash


def version_tag(version: int, digest: str) -> str:
    return f'"{version}-{digest[:16]}"'


def domain_tag(entry: Entry) -> str:
    """It changes with what the domain holds, and not with its rows."""
    held = json.dumps([entry[DEFINITION], entry.get(AMENDMENTS)])
    return f'"{blob_hash(held.encode())[:24]}"'


class Precondition(BaseModel, frozen=True):
    tags: list[str]
    domain: str | None = None
    """The domain whose own tag will do too."""

    @classmethod
    def of(cls, header: str, domain: str | None) -> "Precondition":
        """A weak tag counts, since a proxy that compresses a reply makes its tag weak."""
        tags = (tag.strip().removeprefix("W/").strip('"') for tag in header.split(","))
        return cls(tags=[f'"{tag}"' for tag in tags], domain=domain)

    def check(self, newest: Manifest) -> None:
        current = {version_tag(newest.version, newest.digest)}
        if self.domain is None:
            current.add('"*"')
        elif entry := newest.content.domains.get(self.domain):
            current |= {'"*"', domain_tag(entry)}
        if current.isdisjoint(self.tags):
            subject = "The router" if self.domain is None else f"The domain {excerpt(self.domain)}"
            raise PreconditionFailed(
                f"{subject} has changed since the ETag in If-Match was read, so this write changed "
                f"nothing. The newest version is {newest.version}. Read it again, and then write."
            )
