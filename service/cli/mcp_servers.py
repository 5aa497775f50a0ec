"""Listing the tools of the servers in the user's `mcpServers` file. Only `import --mcp` does so."""

import asyncio
import json
import os
import tempfile
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TextIO

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from pydantic import AliasChoices, BaseModel, Field, ValidationError, model_validator

from hotroute.model.schema.fields import input_error
from hotroute.model.schema.limits import Limits
from hotroute.service.errors import Invalid
from hotroute.service.formats import FileError, ImportResult, ReadOptions, read_upload

_AT_ONCE = 4
_QUOTED = 200


class Server(BaseModel):
    """Other programs' keys are ignored. `${NAME}` in a value is a variable of the environment."""

    command: str | None = None
    args: list[str] = []
    env: dict[str, str | int] = {}
    cwd: str | None = None
    url: str | None = Field(default=None, validation_alias=AliasChoices("url", "serverUrl"))
    headers: dict[str, str] = {}
    type: str = ""
    disabled: bool = False

    @model_validator(mode="after")
    def _check_address(self) -> Self:
        if not (self.command or self.url):
            raise ValueError('has no "command" and no "url"')
        return self


@dataclass
class Listing:
    prefix: str
    """Of its tools' names: the server's name is a part of it."""
    found: ImportResult | None = None
    failure: str | None = None
    disabled: bool = False


def list_servers(config: Path, options: ReadOptions, seconds: float) -> dict[str, Listing]:
    """A server that fails or is disabled has a listing too."""
    servers = _read(config)

    async def list_all() -> list[Listing]:
        turns = asyncio.Semaphore(_AT_ONCE)

        async def one(name: str) -> Listing:
            async with turns:
                return await _listing(servers[name], f"{options.prefix}{name}/", options, seconds)

        return await asyncio.gather(*map(one, servers))

    return dict(zip(servers, asyncio.run(list_all()), strict=True))


def _read(config: Path) -> dict[str, Any]:
    try:
        document = json.loads(config.read_bytes())
    except OSError as error:
        raise Invalid(f"{config}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{config}: this is not valid JSON ({error})") from None
    lists = (document.get(key) for key in ("mcpServers", "servers") if isinstance(document, dict))
    if not isinstance(servers := next(filter(None, lists), None), dict):
        raise Invalid(f'{config}: it has no "mcpServers" object that names a server')
    return servers


async def _listing(given: object, prefix: str, options: ReadOptions, seconds: float) -> Listing:
    try:
        server = Server.model_validate(given)
    except ValidationError as error:
        return Listing(prefix, failure=str(input_error(error.errors(), "Its entry")))
    if server.disabled:
        return Listing(prefix, disabled=True)
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        try:
            async with asyncio.timeout(seconds):
                tools = await _tools(server, log)
        except TimeoutError:
            return Listing(prefix, failure=f"no answer in {seconds:g} s{_last_line(log)}")
        except Exception as error:
            return Listing(prefix, failure=f"{_cause(error)}{_last_line(log)}")
    try:
        data, own = json.dumps({"tools": tools}).encode(), replace(options, prefix=prefix)
        return Listing(prefix, read_upload("tools.json", data, own) if tools else None)
    except FileError as error:
        return Listing(prefix, failure=error.message)


async def _tools(server: Server, log: TextIO) -> list[dict[str, Any]]:
    async with AsyncExitStack() as stack:
        client = await stack.enter_async_context(Client(await _transport(server, log, stack)))
        tools: list[dict[str, Any]] = []
        cursor, most = None, Limits().max_domains
        while len(tools) <= most:
            page = await client.list_tools(cursor=cursor)
            tools += [
                t.model_dump(mode="json", by_alias=True, exclude_none=True) for t in page.tools
            ]
            if not (cursor := page.next_cursor):
                break
        return tools


async def _transport(server: Server, log: TextIO, stack: AsyncExitStack) -> Any:
    """A command gets the SDK's few safe variables and its own `env`, and so none of our keys."""
    expand = os.path.expandvars
    if server.command:
        command, *args = map(expand, [server.command, *server.args])
        started = StdioServerParameters(
            command=command, args=args, env=_expanded(server.env), cwd=server.cwd
        )
        return stdio_client(started, log)
    url, headers = expand(server.url or ""), _expanded(server.headers)
    if server.type == "sse":
        return sse_client(url, headers)
    http = await stack.enter_async_context(httpx2.AsyncClient(headers=headers, timeout=None))
    return streamable_http_client(url, http_client=http, max_sse_event_size=64 << 20)


def _expanded(values: Mapping[str, str | int]) -> dict[str, str]:
    return {name: os.path.expandvars(str(value)) for name, value in values.items()}


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return (str(error) or type(error).__name__)[:_QUOTED]


def _last_line(log: Any) -> str:
    log.seek(0)
    last = next((line for line in reversed(log.readlines()) if line.strip()), "").strip()
    return f". It last wrote: {last[:_QUOTED]}" if last else ""
