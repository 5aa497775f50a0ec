"""One `POST /chat/completions`, from a prompt to the JSON object that the model wrote."""

import json
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import partial
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from pydantic_core import from_json, to_json

from hotroute.service.llm.errors import CallFailed
from hotroute.service.llm.options import completions_url, key_of
from hotroute.service.settings import Settings

_LARGEST_REPLY = 256 << 10
_LONGEST_PAUSE = 600.0
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_FORMATS = ("json_schema", "json_object", None)
_ABOUT_THE_FORMAT = re.compile(rb"response.format|json.schema|json.object|grammar", re.IGNORECASE)
_OF_THIS_REQUEST = (400, 413, 422)  # Such as a prompt that is too long, or that a filter stopped.
_REMEDIES = {
    401: "Check HOTROUTE_LLM_KEY.",
    403: "Check HOTROUTE_LLM_KEY.",
    404: "Check --llm-model, and --llm-url, which usually ends in /v1.",
    400: "Check --llm-model, and the length of the model's context.",
    429: "Set --llm-calls-per-minute within the server's limit.",
}


class Prompt(NamedTuple):
    system: str
    user: str
    field: str
    """The one field of the object that the model is to write."""
    schema: dict[str, Any]
    """The JSON Schema of that field."""


class _Dialect(NamedTuple):
    """What a server accepts. Some take no schema, and some models take no temperature."""

    format: int = 0
    """A place in `_FORMATS`."""
    temperature: bool = True

    def after(self, complaint: bytes) -> "_Dialect | None":
        if self.temperature and b"temperature" in complaint:
            return self._replace(temperature=False)
        if _FORMATS[self.format] and _ABOUT_THE_FORMAT.search(complaint):
            return self._replace(format=self.format + 1)
        return None


class Chat:
    """It sets no deadline: its caller does."""

    def __init__(self, settings: Settings) -> None:
        import httpx

        self._url, self._model = completions_url(settings), settings.llm_model
        # A compressed reply could grow far beyond the limit on its size.
        headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        headers |= {"Authorization": f"Bearer {key}"} if (key := key_of(settings)) else {}
        trusts_proxies = urlsplit(self._url).hostname not in _LOOPBACK
        self._new_client = partial(
            httpx.AsyncClient,
            headers=headers,
            timeout=None,
            verify=httpx.create_ssl_context(),
            follow_redirects=False,
            trust_env=trusts_proxies,
        )
        self._idle = [self._new_client()]
        """Each call has a client to itself: a shared pool checks every connection at each step."""
        self._dialect = _Dialect()

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()

    async def complete(self, prompt: Prompt) -> object:
        """The value of the prompt's field. What a server has refused is left out from then on."""
        dialect = self._dialect
        while True:
            status, retry_after, body = await self._post(self._body(prompt, dialect))
            if status == HTTPStatus.OK:
                self._dialect = dialect
                return _written(body, prompt.field)
            if not (status in _OF_THIS_REQUEST and (simpler := dialect.after(body))):
                raise _refusal(status, retry_after)
            dialect = simpler

    def _body(self, prompt: Prompt, dialect: _Dialect) -> bytes:
        messages = [
            {"role": "system", "content": prompt.system},
            {"role": "user", "content": prompt.user},
        ]
        body: dict[str, Any] = {"model": self._model, "messages": messages, "stream": False}
        if dialect.temperature:
            body["temperature"] = 0
        if kind := _FORMATS[dialect.format]:
            body["response_format"] = {"type": kind}
        if kind == "json_schema":
            schema = {
                "type": "object",
                "properties": {prompt.field: prompt.schema},
                "required": [prompt.field],
                "additionalProperties": False,
            }
            body["response_format"][kind] = {"name": prompt.field, "strict": True, "schema": schema}
        return to_json(body)

    async def _post(self, content: bytes) -> tuple[int, str, bytes]:
        import httpx

        body, client = bytearray(), self._idle.pop() if self._idle else self._new_client()
        try:
            async with client.stream("POST", self._url, content=content) as response:
                async for piece in response.aiter_raw():
                    body += piece
                    if len(body) > _LARGEST_REPLY:
                        raise CallFailed("bad_reply", f"It wrote over {_LARGEST_REPLY:,} bytes.")
        except (httpx.HTTPError, OSError) as error:
            message = f"Its server cannot be reached ({type(error).__name__}). Check --llm-url."
            raise CallFailed("unreachable", message, is_outage=True) from None
        finally:
            self._idle.append(client)
        return response.status_code, response.headers.get("retry-after", ""), bytes(body)


def _refusal(status: int, retry_after: str) -> CallFailed:
    redirects = "Redirects are not followed: give --llm-url the final address."
    remedy = redirects if status // 100 == 3 else _REMEDIES.get(status, "")
    message = f"Its server answered with the status {status}. {remedy}".rstrip()
    failure = CallFailed("error", message, is_outage=status not in _OF_THIS_REQUEST)
    if failure.is_outage:
        failure.retry_after = min(_seconds(retry_after), _LONGEST_PAUSE)
    return failure


def _seconds(retry_after: str) -> float:
    """The header holds a number of seconds, or a date."""
    with suppress(ValueError):
        return max(0.0, float(retry_after))
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return 0.0


def _written(body: bytes, field: str) -> object:
    """Where a server ignores the format, thoughts or a code fence may surround the object."""
    try:
        text = from_json(body)["choices"][0]["message"]["content"].rpartition("</think>")[2]
        return json.loads(text[text.index("{") : text.rindex("}") + 1])[field]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise CallFailed("bad_reply", f'It wrote no JSON object with "{field}".') from None
