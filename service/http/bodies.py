"""Receiving bodies within bounded memory, and reading them as JSON."""

from collections.abc import Mapping
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.types import Receive

from hotroute.model.fields import input_error
from hotroute.service.errors import Invalid, Overloaded, TooLarge
from hotroute.service.settings import Settings

M = TypeVar("M", bound=BaseModel)

_SMALL = 32 << 10  # Never refused for lack of room, and parsed without a change of thread.


class Intake:
    """Counts the bytes of large bodies, from their arrival until their request is answered."""

    def __init__(self, limits: Settings) -> None:
        self._limits = limits
        self._held = 0

    async def read(self, receive: Receive, setting: str, declared: bytes | None) -> bytes:
        """`release` must follow, unless this raises."""
        limit = getattr(self._limits, setting)
        if declared and int(declared) > limit:
            raise _too_large(limit, setting)
        chunks, size, counted = [], 0, 0
        try:
            while True:
                message = await receive()
                if message["type"] == "http.disconnect":
                    raise ClientDisconnect
                chunks.append(message.get("body", b""))
                size += len(chunks[-1])
                if size > limit:
                    raise _too_large(limit, setting)
                if size > _SMALL:
                    self._held, counted = self._held + size - counted, size
                    if self._held > max(size, self._limits.max_body_bytes_in_flight):
                        raise Overloaded("Too many large requests are open. Try again shortly.")
                if not message.get("more_body"):
                    return b"".join(chunks)
        except BaseException:
            self._held -= counted
            raise

    def release(self, body: bytes) -> None:
        if len(body) > _SMALL:
            self._held -= len(body)


async def parse(
    model: type[M], body: bytes, limits: Settings, defaults: Mapping[str, str] | None = None
) -> M:
    if len(body) <= _SMALL:
        return _parse(model, body, limits, defaults)
    return await run_in_threadpool(_parse, model, body, limits, defaults)


def _parse(model: type[M], body: bytes, limits: Settings, defaults: Mapping[str, str] | None) -> M:
    try:
        fields = from_json(body or b"{}", allow_inf_nan=False)
    except ValueError as error:
        message = f"The body is not valid JSON in UTF-8: {error}."
        raise Invalid(message, code="invalid_json") from None
    if defaults and isinstance(fields, dict):
        fields = {**defaults, **fields}
    try:
        return model.model_validate(fields, context=limits)
    except ValidationError as error:
        problems = error.errors(include_url=False, include_input=False)
        raise input_error(problems, "The body") from None


def _too_large(limit: int, setting: str) -> TooLarge:
    return TooLarge(
        f"The body is over the limit of {limit:,} bytes. Send less at once, or raise "
        f"HOTROUTE_{setting.upper()}."
    )
