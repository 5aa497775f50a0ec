"""Every failure becomes a reply here, and all have one shape."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from hotroute.service.errors import Invalid, ServiceError, Unauthorized
from hotroute.service.http.encoding import json_reply

_LONGEST_KEY = 60
_UNION_TAGS = ("(text)", "(object)")
_PROBLEMS = {
    "missing": "is missing. Add it",
    "extra_forbidden": "is not a field of this request. Check its spelling at /docs",
    "model_type": "should be a JSON object",
    "dict_type": "should be a JSON object",
}


def invalid(problems: Sequence[Mapping[str, Any]], whole: str = "The body") -> Invalid:
    """A misspelt field is also a missing one, and its spelling is the cause."""
    problem = next((p for p in problems if p["type"] == "extra_forbidden"), problems[0])
    keys = (key for key in problem["loc"] if key not in _UNION_TAGS)
    path = "".join(f"[{k}]" if isinstance(k, int) else f".{k[:_LONGEST_KEY]}" for k in keys)
    field = path.removeprefix(".")
    said = _PROBLEMS.get(problem["type"]) or problem["msg"].removeprefix("Value error, ")
    said = said.removeprefix("Input ").removeprefix("String ")
    joint = " " if said.startswith(("is ", "has ", "holds ", "names ", "should ")) else ": "
    return Invalid(f"{field or whole}{joint}{said}.", field=field or None)


def error_reply(error: Exception) -> Response:
    known, headers = _as_service_error(error), {}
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


def _as_service_error(error: Exception) -> ServiceError:
    if isinstance(error, ServiceError):
        return error
    if isinstance(error, RequestValidationError):
        return invalid([{**p, "loc": p["loc"][1:]} for p in error.errors()], "The URL")
    if isinstance(error, HTTPException):
        status = HTTPStatus(error.status_code)
        message = f"{error.detail.rstrip('.')}. The routes and their methods are at /docs."
        refusal = ServiceError(message, code=status.name.lower())
        refusal.status = status
        return refusal
    return ServiceError("Something went wrong. The log has the details under this X-Request-Id.")
