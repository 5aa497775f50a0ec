"""A typed client for a running service: `Client`, and `AsyncClient` with the same methods."""

from hotroute.model.schema.conversation import AsyncConversation, Conversation
from hotroute.service.client.clients import AsyncClient, Client
from hotroute.service.client.errors import ClientError, JobFailed, Refused, Unreachable
from hotroute.service.client.replies import (
    Accuracy,
    Answer,
    DomainDetail,
    DomainSummary,
    Erased,
    ErasureJob,
    Feedback,
    FeedbackBatch,
    Job,
    Key,
    LlmFigures,
    Message,
    NewKey,
    Review,
    RouterInfo,
    Version,
    VersionDiff,
)
from hotroute.service.client.tools import Tools

__all__ = [
    "Accuracy",
    "Answer",
    "AsyncClient",
    "AsyncConversation",
    "Client",
    "ClientError",
    "Conversation",
    "DomainDetail",
    "DomainSummary",
    "Erased",
    "ErasureJob",
    "Feedback",
    "FeedbackBatch",
    "Job",
    "JobFailed",
    "Key",
    "LlmFigures",
    "Message",
    "NewKey",
    "Refused",
    "Review",
    "RouterInfo",
    "Tools",
    "Unreachable",
    "Version",
    "VersionDiff",
]
