"""Errors that reach a caller. Each knows its HTTP status; its message names cause and remedy."""

from hotroute.model.errors import InputError, ModelError


class ServiceError(Exception):
    status: int = 500
    code: str = "internal_error"
    retry_after: int | None = None

    def __init__(self, message: str, *, code: str | None = None, field: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.field = field
        if code is not None:
            self.code = code


class Unauthorized(ServiceError):
    status = 401
    code = "unauthorized"


class Forbidden(ServiceError):
    status = 403
    code = "forbidden"


class NotFound(ServiceError):
    status = 404
    code = "not_found"


class TooSlow(ServiceError):
    status = 408
    code = "too_slow"


class Conflict(ServiceError):
    status = 409
    code = "conflict"


class Gone(ServiceError):
    status = 410
    code = "gone"


class PreconditionFailed(ServiceError):
    status = 412
    code = "precondition_failed"


class TooLarge(ServiceError):
    status = 413
    code = "too_large"


class HeadTooLarge(TooLarge):
    status = 431


class Invalid(ServiceError):
    status = 422
    code = "invalid"


class Overloaded(ServiceError):
    status = 429
    code = "overloaded"
    retry_after = 1


class Unavailable(ServiceError):
    status = 503
    code = "unavailable"
    retry_after: int | None = 1


class StoreError(Unavailable):
    """The store cannot do what was asked. The message holds no password and no user text."""

    code = "store_error"


class StoreUnreachable(StoreError):
    """An outage. The call may or may not have taken effect, and is safe to repeat."""

    code = "store_unreachable"


class StoreFull(StoreError):
    code = "store_full"
    retry_after = 30


class StoreMismatch(StoreError):
    """The store was flushed, deleted or replaced under the version that is loaded."""

    code = "store_mismatch"
    retry_after = None


class StoreCorrupt(StoreError):
    """A blob or a record is missing, or fails its checksum."""

    code = "store_corrupt"
    retry_after = None


class RouterNotFound(StoreError):
    """It never existed, or it has been erased, perhaps in the middle of this call."""

    status = 404
    code = "router_not_found"
    retry_after = None

    def __init__(self, message: str = "", *, code: str | None = None) -> None:
        known = "There is no router with this name. GET /routers lists them, and PUT creates one."
        super().__init__(message or known, code=code)


class NewerFormat(StoreError):
    code = "newer_format"
    retry_after = None


def newer_job(what: str) -> NewerFormat:
    return NewerFormat(
        f"This job has {what}, which this worker does not know. It changed nothing. "
        "Upgrade the workers, and send it again."
    )


_FOR_CODE: dict[str, tuple[type[ServiceError], str]] = {
    "domain_exists": (
        Conflict,
        ' Choose another name, or replace it with PUT /domains/{name} or "replace": true in a'
        " batch.",
    ),
    "not_found": (NotFound, " GET /domains lists them."),
    "conflict": (Conflict, ""),
}


def from_engine(error: ModelError) -> ServiceError:
    """With a status, and the remedy in the API's terms."""
    other = Invalid if isinstance(error, InputError) else ServiceError
    kind, remedy = _FOR_CODE.get(error.code, (other, ""))
    return kind(f"{error}{remedy}", code=error.code, field=error.field)
