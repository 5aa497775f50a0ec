"""Building replies, and their shapes for the OpenAPI document.

A reply is serialised once, and is not validated on the way out.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_json
from starlette.responses import Response

from hotroute.model.schema.answer import Verdict
from hotroute.service.errors import PreconditionFailed
from hotroute.service.jobs.job import Job, JobError

_AT_ONCE = 64


class Error(BaseModel):
    error: JobError


class JobList(BaseModel):
    jobs: list[Job]


class FeedbackReply(BaseModel):
    predicted: str | None
    correct: bool
    follow_up: bool = False
    warning: str | None = None
    job: Job | None


class FeedbackBatchReply(BaseModel):
    results: list[Verdict]
    warning: str | None = None
    job: Job | None


ERRORS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Error, "description": "The message names the cause and the remedy."},
    "503": {"model": Error, "description": "The model or the store is not there yet."},
}
WRITE: dict[str, Any] = {
    "status_code": 202,
    "response_model": Job,
    "response_description": "The job is stored and will end.",
    "responses": {
        200: {"model": Job, "description": "With `wait`: it succeeded."},
        409: {
            "model": Job | Error,
            "description": "The name is taken, or the job did not succeed.",
        },
        412: {"model": Job | Error, "description": "The ETag in `If-Match` is stale."},
    },
}


def json_reply(
    content: object, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    return raw_reply(to_json(content), status, headers)


def raw_reply(body: bytes, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(body, status, headers, "application/json")


def list_reply(name: str, items: Sequence[object], **others: object) -> Response:
    """For a list that may be long. Call it in a thread: other threads run between its pieces."""
    starts = range(0, len(items), _AT_ONCE)
    return pieces_reply(name, (to_json(items[at : at + _AT_ONCE]) for at in starts), **others)


def pieces_reply(name: str, pieces: Iterable[bytes], **others: object) -> Response:
    """Each piece is a JSON list that is not empty."""
    parts = [part for piece in pieces for part in (b",", piece[1:-1])][1:]
    end = b"]," + to_json(others)[1:] if others else b"]}"
    return raw_reply(b"".join([b"{", to_json(name), b":[", *parts, end]))


def job_reply(job: Job, wait: float | None, url_prefix: str = "", **others: object) -> Response:
    """The reply to a write. `others` are sent beside the job's own fields."""
    status = 202 if wait is None else status_after_waiting(job)
    return json_reply(vars(job) | others, status, {"Location": f"{url_prefix}/jobs/{job.id}"})


def status_after_waiting(job: Job) -> int:
    if job.error and job.error.code == PreconditionFailed.code:
        return PreconditionFailed.status
    return 200 if job.status == "succeeded" else 409 if job.ended else 202
