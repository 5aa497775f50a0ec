"""`hotroute mcp`"""

import logging
from pathlib import Path
from typing import Annotated

import typer

from hotroute.service.cli.output import note
from hotroute.service.cli.remote import RouterName
from hotroute.service.client import Client


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(f"warning: {record.getMessage()}")


def mcp(
    config: Annotated[Path, typer.Argument(help="An MCP host's file of servers.")],
    mcp_timeout: Annotated[float, typer.Option(min=0, help="Seconds for a server to start.")] = 60,
    call_timeout: Annotated[
        float, typer.Option(min=0, help="Seconds that a call may take without any progress.")
    ] = 300,
    url: Annotated[
        str | None,
        typer.Option(envvar="HOTROUTE_URL", help="Keep the router in this service, not in a file."),
    ] = None,
    router: RouterName = None,
) -> None:
    """Be one MCP server, with find_tools and call_tool, in front of the servers in CONFIG."""
    import anyio

    from hotroute.service.agent.config import read_config
    from hotroute.service.agent.finders import FileFinder, ServiceFinder, ToolFinder
    from hotroute.service.agent.gateway import serve

    servers = read_config(config)
    for name, failure in servers.failures.items():
        note(f"error: the server {name!r} cannot be started: {failure}")
    for name, reason in servers.skipped.items():
        note(f"skipped the server {name!r}, which {reason}")
    logging.getLogger("hotroute").addHandler(_Notes(logging.WARNING))
    finder: ToolFinder
    if url or router:
        finder = ServiceFinder(Client(url, router=router))
    else:
        finder = FileFinder(config)
        note(f"The router is kept in {finder.path}")
    anyio.run(serve, servers, finder, mcp_timeout, call_timeout)
