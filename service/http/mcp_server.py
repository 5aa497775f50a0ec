"""An MCP server with one tool, `find_tools`, on the official SDK."""

import asyncio
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.exceptions import MCPError
from pydantic_core import to_json
from starlette.types import Message, Scope, Send

from hotroute.model.errors import InputError
from hotroute.service.errors import ServiceError
from hotroute.service.http.requests import ToolSearch

Find = Callable[[dict[str, Any]], Awaitable[dict[str, Any]]]

_LARGEST_BODY = 256 << 10  # The SDK parses it on the event loop.
_VERSION = version("hotroute")
_FIND_TOOLS = types.Tool(
    name="find_tools",
    description="Find the tools that best fit a task, best first, each with its whole definition. "
    "This server cannot run them: how_to_call in the result says what can.",
    input_schema=ToolSearch.model_json_schema(),
    annotations=types.ToolAnnotations(read_only_hint=True, open_world_hint=False),
)


async def serve(find: Find, scope: Scope, body: bytes, send: Send) -> None:
    """One request. There are no sessions, so any replica can take the next."""

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_FIND_TOOLS])

    async def call_tool(_: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        if call.name != _FIND_TOOLS.name:
            raise MCPError(types.INVALID_PARAMS, "The only tool here is find_tools.")
        try:
            found = await find(call.arguments or {})
        except (ServiceError, InputError) as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        text = types.TextContent(text=to_json(found).decode())
        return types.CallToolResult(content=[text], structured_content=found)

    unread = [body]

    async def receive() -> Message:
        if not unread:
            await asyncio.Event().wait()  # The gateway cancels the request if its caller hangs up.
        return {"type": "http.request", "body": unread.pop()}

    server = Server("hotroute", version=_VERSION, on_list_tools=list_tools, on_call_tool=call_tool)
    manager = StreamableHTTPSessionManager(
        server, json_response=True, stateless=True, max_request_body_size=_LARGEST_BODY
    )
    async with manager.run():
        await manager.handle_request(scope, receive, send)
