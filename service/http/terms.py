"""How a write is to be carried out: what its URL and its `If-Match` header say."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Header, Query

from hotroute.service.history.tags import Precondition
from hotroute.service.http.requests import Writing
from hotroute.service.jobs.job import JobRecord

_IF_MATCH = "The ETag of GET /versions, or of the domain. If it is stale, the reply is 412."


@dataclass(frozen=True)
class Terms:
    asked: Writing
    if_match: str | None

    @property
    def dry_run(self) -> bool:
        """The body can ask for one too."""
        return self.asked.dry_run

    def precondition(self, domain: str | None = None) -> Precondition | None:
        return None if self.if_match is None else Precondition.of(self.if_match, domain)

    def on(self, job: JobRecord, domain: str | None = None) -> JobRecord:
        return job.only_if(self.precondition(domain))


IfMatch = Annotated[str | None, Header(max_length=1_000, description=_IF_MATCH)]


async def _terms(asked: Annotated[Writing, Query()], if_match: IfMatch = None) -> Terms:
    return Terms(asked, if_match)


TermsDep = Annotated[Terms, Depends(_terms)]
