"""The shapes of replies, for the OpenAPI document. The client's types describe most of them."""

from typing import Any

from pydantic import BaseModel

from hotroute.model.schema import answer as schema
from hotroute.service.jobs.job import Job, JobError


class Error(BaseModel):
    error: JobError


class JobList(BaseModel):
    jobs: list[Job]


class Verdict(BaseModel):
    predicted: str | None
    correct: bool
    job: Job | None


class Verdicts(BaseModel):
    results: list[schema.Verdict]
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
