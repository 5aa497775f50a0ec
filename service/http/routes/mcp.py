"""Finding tools for an agent, over MCP."""

import asyncio
from functools import partial
from importlib import import_module
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import Field
from starlette.types import Receive, Scope, Send

from hotroute.model.schema.tool_arguments import ToolArguments
from hotroute.model.schema.tools import hints
from hotroute.service.http.call import Call, CallDep, validate
from hotroute.service.http.requests import Classification, Parameters, ToolSearch
from hotroute.service.http.routes.classify import answer

router = APIRouter(tags=["classify"])

_SERVER = "hotroute.service.http.mcp_server"
_HOW_TO_CALL = (
    "This server finds tools and cannot run them. For SERVER/TOOL, call TOOL on the MCP server "
    "SERVER, if you have it. If not, tell the user that `hotroute mcp CONFIG --url URL` in place "
    "of this server adds call_tool, which runs them."
)
_MESSAGE = {"schema": {"type": "object"}, "example": {"jsonrpc": "2.0", "id": 1, "method": "ping"}}
_BODY = {"requestBody": {"required": True, "content": {"application/json": _MESSAGE}}}


class AgentTools(Parameters):
    enabled_domains: list[str] = Field(default=[], description="This agent's tools, or prefix/*.")
    restrict: bool = Field(default=False, description="Find enabled tools only.")


class _Exchange(Response):
    """The SDK writes the reply itself."""

    def __init__(self, call: Call, agent: AgentTools) -> None:
        super().__init__()
        self._call, self._agent = call, agent

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The SDK takes a second to import, which only those who use it should pay.
        server = await asyncio.to_thread(import_module, _SERVER)
        await server.serve(partial(_find, self._call, self._agent), scope, self._call.body, send)


@router.post("/mcp", openapi_extra=_BODY)
async def mcp(call: CallDep, agent: Annotated[AgentTools, Query()]) -> Response:
    """An MCP server over streamable HTTP, with one tool: `find_tools(query, top_k)`."""
    return _Exchange(call, agent)


async def _find(call: Call, agent: AgentTools, arguments: object) -> dict[str, Any]:
    search = validate(ToolSearch, arguments, call.settings, "The arguments")
    fields = {"utterance": search.query, "top_k": search.top_k, **vars(agent)}
    fields["include"] = ["description", "metadata"]
    asked = validate(Classification, fields, call.settings, "The URL")
    reply = await answer(call.tenant, call.role, asked, defers=False)
    tools = await asyncio.to_thread(lambda: list(map(_tool, reply["candidates"])))
    found = {"tools": tools, "status": reply["status"], "model_version": reply["model_version"]}
    return found | {"how_to_call": _HOW_TO_CALL}


def _tool(candidate: dict[str, Any]) -> dict[str, Any]:
    arguments = ToolArguments(candidate["metadata"])
    return {
        "name": candidate["domain"],
        "description": candidate["description"],
        "inputSchema": arguments.schema,
        "annotations": hints(candidate["metadata"]),
        "confidence": candidate["confidence"],
        "metadata": candidate["metadata"],
    } | ({"renamed": arguments.renamed} if arguments.renamed else {})
