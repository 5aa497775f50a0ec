"""Every failure becomes a reply here, and all have one shape."""

import traceback
from http import HTTPStatus

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from hotroute.model.errors import InputError
from hotroute.model.schema.fields import input_error
from hotroute.service.errors import ServiceError, Unauthorized, from_engine
from hotroute.service.http.replies import json_reply


def error_reply(error: Exception) -> Response:
    known, headers = _as_service_error(error), {}
    _release_frames(error)
    if isinstance(error, HTTPException):
        headers = dict(error.headers or {})
    if isinstance(known, Unauthorized):
        headers["WWW-Authenticate"] = "Bearer"
    if known.retry_after:
        headers["Retry-After"] = str(known.retry_after)
    fields = {"code": known.code, "message": known.message}
    fields |= {"field": known.field} if known.field else {}
    return json_reply({"error": fields}, known.status, headers)


async def handle(_: Request, error: Exception) -> Response:
    return error_reply(error)


def _release_frames(error: BaseException | None) -> None:
    """Break the cycle between a task and its error, which would keep the body in memory."""
    while error:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__


def _as_service_error(error: Exception) -> ServiceError:
    if isinstance(error, ServiceError):
        return error
    if isinstance(error, RequestValidationError):
        error = input_error([{**p, "loc": p["loc"][1:]} for p in error.errors()], "The URL")
    if isinstance(error, InputError):
        return from_engine(error)
    if isinstance(error, HTTPException):
        status = HTTPStatus(error.status_code)
        message = f"{error.detail.rstrip('.')}. The routes and their methods are at /docs."
        refusal = ServiceError(message, code=status.name.lower())
        refusal.status = status
        return refusal
    return ServiceError("Something went wrong. The log has the details under this X-Request-Id.")
