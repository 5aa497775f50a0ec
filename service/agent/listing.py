"""Listing every server's tools once, for `import --mcp`."""

import asyncio
from dataclasses import dataclass, replace
from pathlib import Path

import anyio

from hotroute.service.agent.config import McpServer, read_config
from hotroute.service.agent.session import McpSession, as_domains, list_tools
from hotroute.service.formats import FileError, ImportResult, ReadOptions

_AT_ONCE = 4


@dataclass
class Listing:
    prefix: str
    """Of its tools' names: the server's name is a part of it."""
    found: ImportResult | None = None
    failure: str | None = None
    skipped: str | None = None


def list_servers(path: Path, options: ReadOptions, seconds: float) -> dict[str, Listing]:
    """A server that fails or is skipped has a listing too."""
    config = read_config(path)
    names = [*config.failures, *config.skipped, *config.servers]

    async def list_all() -> list[Listing]:
        turns = asyncio.Semaphore(_AT_ONCE)

        async def one(name: str) -> Listing:
            own = replace(options, prefix=f"{options.prefix}{name}/")
            if name not in config.servers:
                failure, skipped = config.failures.get(name), config.skipped.get(name)
                return Listing(own.prefix, failure=failure, skipped=skipped)
            async with turns:
                return await _listing(config.servers[name], own, seconds)

        return await asyncio.gather(*map(one, names))

    return dict(zip(names, asyncio.run(list_all()), strict=True))


async def _listing(server: McpServer, options: ReadOptions, seconds: float) -> Listing:
    session, prefix = McpSession(server), options.prefix
    try:
        with anyio.fail_after(seconds):
            async with session.open() as client:
                tools = await list_tools(client)
    except TimeoutError:
        return Listing(prefix, failure=session.explain(f"no answer in {seconds:g} s"))
    except Exception as error:
        return Listing(prefix, failure=session.explain(error))
    try:
        return Listing(prefix, as_domains(server, tools, options) if tools else None)
    except FileError as error:
        return Listing(prefix, failure=error.message)
