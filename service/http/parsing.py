"""Reading a body as JSON, and validating it."""

import json
from collections.abc import Mapping
from typing import Any, NoReturn, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from hotroute.model.schema.fields import input_error
from hotroute.model.schema.limits import Limits
from hotroute.service.errors import Invalid, TooLarge
from hotroute.service.settings import Settings

M = TypeVar("M", bound=BaseModel)

SMALL_BYTES = 32 << 10
"""Such a body is never refused for lack of room, and is parsed on the event loop."""
_PARSED_AT_ONCE = 256 << 10


def parse(
    model: type[M],
    body: bytes,
    limits: Limits,
    defaults: Mapping[str, str] | None = None,
    *,
    in_steps: bool = False,
) -> M:
    try:
        fields = _read(body or b"{}", in_steps)
    except (ValueError, RecursionError) as error:
        message = f"The body is not valid JSON in UTF-8: {error}."
        raise Invalid(message, code="invalid_json") from None
    if defaults and isinstance(fields, dict):
        fields = {**defaults, **fields}
    return validate(model, fields, limits, "The body")


def validate(model: type[M], fields: object, limits: Limits, whole: str) -> M:
    try:
        return model.model_validate(fields, context=limits)
    except ValidationError as error:
        problems = error.errors(include_url=False, include_input=False)
        raise input_error(problems, whole) from None


def check_values(body: bytes, limits: Settings) -> None:
    """A parsed value takes up to 25 times its bytes, so they are counted before they are read."""
    what = "values, counted by its commas and opening brackets"
    _check_count(body, b",[{", what, "max_register_values", limits)


def check_fields(body: bytes, limits: Settings) -> None:
    """For a body that is parsed in this process, where these cost other requests the most."""
    what = "objects, lists and fields, counted by its opening brackets and colons"
    _check_count(body, b":[{", what, "max_classify_fields", limits)


def _check_count(body: bytes, marks: bytes, what: str, setting: str, limits: Settings) -> None:
    count, step, most = 0, 1 << 18, getattr(limits, setting)
    for start in range(0, len(body) if len(body) > most else 0, step):
        piece = body[start : start + step]
        if (count := count + len(piece) - len(piece.translate(None, marks))) > most:
            raise TooLarge(
                f"The body has over {most:,} JSON {what}. Send less at once, or raise "
                f"HOTROUTE_{setting.upper()}."
            )


def _read(body: bytes, in_steps: bool) -> Any:
    if not in_steps or len(body) <= _PARSED_AT_ONCE:
        return from_json(body, allow_inf_nan=False)
    # This parser is slower, but it calls the hook for each object, and other threads run then.
    return json.loads(body.decode(), object_hook=lambda fields: fields, parse_constant=_no_constant)


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")
