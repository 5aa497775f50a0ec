"""A real MCP server over stdio. It lists the tools in a JSON file, one to a page.

A call does what its argument `do` says. It notes a cancellation in a file beside that one.
"""

import json
import os
import sys
from pathlib import Path

import anyio
from mcp import types
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.shared.exceptions import MCPError

BUS = InMemorySubscriptionBus()


async def list_tools(_, asked):
    tools = json.loads(Path(sys.argv[1]).read_text())
    place = int(getattr(asked, "cursor", None) or 0)
    later = str(place + 1) if place + 1 < len(tools) else None
    return types.ListToolsResult(tools=[types.Tool(**tools[place])], next_cursor=later)


async def call_tool(context, asked):
    given = asked.arguments or {}
    match given.get("do"):
        case "exit":
            print(f"crashed with {os.environ['TOKEN']}", file=sys.stderr, flush=True)
            os._exit(1)
        case "raise":
            raise MCPError(-32050, f"{os.environ['TOKEN']} is over its quota", {"retry": 3})
        case "wait":
            try:
                await context.session.report_progress(1, 2, "half")
                await anyio.sleep_forever()
            finally:
                Path(f"{sys.argv[1]}.cancelled").touch()
        case "announce":
            await BUS.publish(ToolsListChanged())
    ran = {"tool": asked.name, "arguments": given, "pid": os.getpid()}
    plain = {"content": [{"type": "text", "text": f"ran {asked.name}"}], "structuredContent": ran}
    return types.CallToolResult.model_validate(given.get("result", plain))


async def main():
    assert "HOTROUTE_ADMIN_KEY" not in os.environ and os.environ["TOKEN"] == "from the shell"
    server = Server(
        "tools",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_subscriptions_listen=ListenHandler(BUS),
    )
    async with stdio_server() as streams:
        await server.run(
            *streams, server.create_initialization_options(NotificationOptions(tools_changed=True))
        )


if __name__ == "__main__":
    anyio.run(main)
