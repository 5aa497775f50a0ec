"""Replies are serialised once, and not validated on the way out."""

from collections.abc import Mapping

from pydantic_core import to_json
from starlette.responses import Response


def json_reply(
    content: object, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    return Response(to_json(content), status, headers, "application/json")
