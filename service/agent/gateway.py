"""`hotroute mcp`: an MCP server on standard input and output, with `find_tools` and `call_tool`."""

import os
import signal
import sys
from contextlib import suppress
from importlib.metadata import version
from typing import Any, TypeVar

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic_core import from_json, to_json

from hotroute.model.schema.fields import input_error
from hotroute.service.agent.config import HostConfig
from hotroute.service.agent.finders import ToolFinder
from hotroute.service.agent.toolbox import Toolbox
from hotroute.service.agent.upstream import ToolFailure

M = TypeVar("M", bound=BaseModel)

_LAST_LESSON_SECONDS = 5


class FindArguments(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    query: str = Field(min_length=1, description="One task, in plain words, or a tool's name.")
    top_k: int = Field(default=5, ge=1, le=50, description="How many tools to give.")


class CallArguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(description="The tool's name, exactly as find_tools gave it.")
    arguments: dict[str, Any] = Field(default={}, description="As its inputSchema describes them.")

    @field_validator("arguments", mode="before")
    @classmethod
    def _parse(cls, given: object) -> object:
        """Models often write a nested object as JSON text, and no arguments as null."""
        return from_json(given) if given and isinstance(given, str) else given or {}


def mcp_server(toolbox: Toolbox, names: list[str]) -> Server[Any]:
    find = types.Tool(
        name="find_tools",
        description=f"Search the tools of these servers: {', '.join(names)}. Gives the best for a "
        "task, each with its inputSchema and hints. Then run one with call_tool.",
        input_schema=FindArguments.model_json_schema(),
        annotations=types.ToolAnnotations(read_only_hint=True, open_world_hint=False),
    )
    call = types.Tool(
        name="call_tool",
        description="Run a tool that find_tools gave, and get its result.",
        input_schema=CallArguments.model_json_schema(),
    )

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[find, call])

    async def call_tool(
        context: ServerRequestContext[Any], asked: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            if asked.name == call.name:
                wanted, progress = _read(CallArguments, asked), context.session.report_progress
                return _as_ours(await toolbox.call(wanted.name, wanted.arguments, progress))
            if asked.name == find.name:
                search = _read(FindArguments, asked)
                found = await toolbox.find(search.query, search.top_k)
                text = types.TextContent(text=to_json(found).decode())
                return types.CallToolResult(content=[text], structured_content=found)
        except ToolFailure as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        raise MCPError(types.INVALID_PARAMS, "Use call_tool to run a tool that find_tools gave.")

    return Server(
        "hotroute", version=version("hotroute"), on_list_tools=list_tools, on_call_tool=call_tool
    )


async def serve(
    config: HostConfig, finder: ToolFinder, start_seconds: float, call_seconds: float
) -> None:
    """Ends the servers and then the process, when the host closes its input or sends a signal."""
    ending = anyio.Event()

    async def answer(server: Server[Any]) -> None:
        with suppress(Exception):  # Such as a broken pipe, where the host was killed.
            async with stdio_server() as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options())
        ending.set()

    async with anyio.create_task_group() as host:
        host.start_soon(_set_on_signal, ending)
        async with anyio.create_task_group() as tasks:
            toolbox = Toolbox(config, finder, tasks, start_seconds, call_seconds)
            host.start_soon(answer, mcp_server(toolbox, list(config.servers)))
            await ending.wait()
            toolbox.stop_servers()
            with anyio.move_on_after(_LAST_LESSON_SECONDS):
                await toolbox.finish_learning()
            tasks.cancel_scope.cancel()
        # Threads may be blocked on standard input or a download, and Python would wait for them.
        os._exit(0)


async def _set_on_signal(ending: anyio.Event) -> None:
    if sys.platform != "win32":  # There, the SDK's job objects end the servers.
        with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:
            async for _ in signals:
                ending.set()


def _read(shape: type[M], asked: types.CallToolRequestParams) -> M:
    try:
        return shape.model_validate(asked.arguments or {})
    except ValidationError as error:
        raise ToolFailure(str(input_error(error.errors(), "The arguments"))) from None


def _as_ours(result: types.CallToolResult) -> types.CallToolResult:
    """Without the protocol's own metadata, which would name the other server as the sender."""
    meta = (result.meta or {}).items()
    kept = {key: value for key, value in meta if not key.startswith("io.modelcontextprotocol/")}
    return result.model_copy(update={"meta": kept or None})
