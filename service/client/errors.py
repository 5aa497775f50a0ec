"""What a call to the service can raise."""

from hotroute.service.client.replies import Job


class ClientError(Exception):
    """The message names the cause and the remedy."""


class Unreachable(ClientError):
    """No hotroute service answered."""


class Refused(ClientError):
    """The service answered with an error."""

    def __init__(self, status: int, code: str, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.status, self.code, self.field = status, code, field


class JobFailed(ClientError):
    """A job was rejected, failed or was cancelled, or had not ended when the wait ran out."""

    def __init__(self, job: Job) -> None:
        cause = job.problem or "the wait ran out; the job goes on"
        super().__init__(f"job {job.id} ({job.status}): {cause}")
        self.job = job
