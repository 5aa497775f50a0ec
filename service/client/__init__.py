"""A typed client for a running service: `Client`, and `AsyncClient` with the same methods."""

from hotroute.service.client.clients import AsyncClient, Client
from hotroute.service.client.errors import ClientError, JobFailed, Refused, Unreachable
from hotroute.service.client.replies import (
    Answer,
    DomainDetail,
    DomainSummary,
    Feedback,
    FeedbackBatch,
    Job,
    Version,
    VersionDiff,
)

__all__ = [
    "Answer",
    "AsyncClient",
    "Client",
    "ClientError",
    "DomainDetail",
    "DomainSummary",
    "Feedback",
    "FeedbackBatch",
    "Job",
    "JobFailed",
    "Refused",
    "Unreachable",
    "Version",
    "VersionDiff",
]
