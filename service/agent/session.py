"""One connection to one MCP server, and the cause in words if it fails."""

import json
import logging
import os
import tempfile
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from http.client import responses
from typing import IO, Any, cast

import anyio
import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from hotroute.model.schema.limits import Limits
from hotroute.model.text.masking import mask
from hotroute.service.agent.config import McpServer
from hotroute.service.formats import ImportResult, ReadOptions, read_upload

_QUOTED = 200
_LOG_TAIL = 64 << 10
_LARGEST_EVENT = 64 << 20


class McpSession:
    def __init__(self, server: McpServer) -> None:
        self.server = server
        self.ended = anyio.Event()
        """Set when the server has closed the connection, as it does by exiting."""
        self._log: IO[bytes] | None = None
        self._last_written = ""
        self._http_error = 0

    @asynccontextmanager
    async def open(self, on_change: Callable[[], None] = lambda: None) -> AsyncIterator[Client]:
        """Leaving it ends the server's program. `on_change` is told of a change to its tools."""

        async def on_message(message: object) -> None:
            if isinstance(message, types.ToolListChangedNotification):
                on_change()

        # The SDK's log quotes URLs and what servers print, and those may hold secrets.
        logging.getLogger("mcp").setLevel(logging.CRITICAL)
        options: dict[str, Any] = {"cache": None, "validate_tool_results": False}
        with tempfile.TemporaryFile("a+b", buffering=0) as self._log:
            try:
                async with Client(self._streams(), message_handler=on_message, **options) as client:
                    yield client
            finally:
                self.read_log()

    def explain(self, problem: BaseException | str) -> str:
        """The cause, with the last line of the server's standard error, and without secrets."""
        while isinstance(problem, BaseExceptionGroup):
            problem = problem.exceptions[0]
        if isinstance(problem, httpx2.HTTPStatusError):
            self._http_error = problem.response.status_code
        cause = self.http_failure() or self._quoted(str(problem) or type(problem).__name__)
        last = self._quoted(self.read_log())
        return f"{cause}. It last wrote: {last}" if last else cause

    def http_failure(self) -> str | None:
        """The last request's status, if it failed. The SDK says only "an error response"."""
        if not (status := self._http_error):
            return None
        advice = '. Check the key in its "headers". OAuth is not supported'
        said = f"it answered HTTP {status} {responses.get(status, '')}".strip()
        return said + advice if status in (401, 403) else said

    def read_log(self) -> str:
        """The last line of its standard error. The rest is dropped, so the file stays small."""
        if (log := self._log) and not log.closed:
            log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_TAIL))
            if lines := log.read().decode(errors="replace").strip().splitlines():
                self._last_written = lines[-1].strip()
                log.truncate(0)
        return self._last_written

    def _quoted(self, text: str) -> str:
        return mask(self.server.secrets.out_of_error(text)[:_QUOTED])

    @asynccontextmanager
    async def _streams(self) -> AsyncIterator[Any]:
        """The SDK does not say when an idle connection closes, so its messages are relayed."""
        sender, receiver = anyio.create_memory_object_stream[Any]()

        async def relay(messages: Any) -> None:
            with sender, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                async for message in messages:
                    await sender.send(message)
            self.ended.set()

        async with AsyncExitStack() as stack:
            stack.enter_context(receiver)
            incoming, outgoing = await stack.enter_async_context(await self._transport(stack))
            tasks = await stack.enter_async_context(anyio.create_task_group())
            stack.callback(tasks.cancel_scope.cancel)
            tasks.start_soon(relay, incoming)
            yield receiver, outgoing

    async def _transport(self, stack: AsyncExitStack) -> Any:
        """A command gets the SDK's few safe variables and its own `env`, and none of our keys."""
        server = self.server
        if server.command:
            command, *args = server.command
            run = StdioServerParameters(command=command, args=args, env=server.env, cwd=server.cwd)
            return stdio_client(run, cast(Any, self._log))
        if server.is_sse:
            return sse_client(server.url, server.headers, max_sse_event_size=_LARGEST_EVENT)
        hooks = {"response": [self._note_status]}
        http = httpx2.AsyncClient(headers=server.headers, timeout=None, event_hooks=hooks)
        await stack.enter_async_context(http)
        return streamable_http_client(
            server.url, http_client=http, max_sse_event_size=_LARGEST_EVENT
        )

    async def _note_status(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._http_error = response.status_code if response.is_error else 0


async def list_tools(client: Client) -> list[dict[str, Any]]:
    tools: list[dict[str, Any]] = []
    cursor, most = None, Limits().max_domains
    while client.server_capabilities.tools is not None and len(tools) <= most:
        page = await client.list_tools(cursor=cursor)
        tools += [t.model_dump(mode="json", by_alias=True, exclude_none=True) for t in page.tools]
        if not (cursor := page.next_cursor):
            break
    return tools


def as_domains(
    server: McpServer, tools: Iterable[dict[str, Any]], options: ReadOptions
) -> ImportResult:
    """What is stored of these tools. Raises `FileError` if one cannot be a domain."""
    stored = [server.secrets.out_of_data(tool) | {"name": tool["name"]} for tool in tools]
    return read_upload("tools.json", json.dumps({"tools": stored}).encode(), options)
