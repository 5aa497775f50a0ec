"""The tools of all the servers: finding them, guarding and calling them, and learning."""

import difflib
import logging
import math
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

import anyio
from anyio.abc import TaskGroup
from mcp import types

from hotroute.model.schema.fields import clean_name, excerpt
from hotroute.model.text.masking import mask
from hotroute.service.agent.config import HostConfig, McpServer
from hotroute.service.agent.finders import ToolFinder
from hotroute.service.agent.session import as_domains
from hotroute.service.agent.upstream import OnProgress, ToolFailure, Upstream
from hotroute.service.formats import FileError, ReadOptions

T = TypeVar("T")

_FIND_SECONDS = 45  # Hosts give up on a call after 60.
_SLOW_SERVER_SECONDS = 15  # After this, a search goes on without a server that is still starting.
_RETRY_SECONDS = 30
_SEARCH_LIFE_SECONDS = 600
_MOST_CANDIDATES = 100
_MOST_USED = 20  # As many domains as one item of feedback takes.
_SHOWN = ("title", "description", "inputSchema")

_log = logging.getLogger("hotroute.mcp")


@dataclass
class _ToolRequest:
    query: str
    offered: list[str]
    at: float
    used: list[str] = field(default_factory=list)


class Toolbox:
    def __init__(
        self,
        config: HostConfig,
        finder: ToolFinder,
        tasks: TaskGroup,
        start_seconds: float,
        call_seconds: float,
    ) -> None:
        self._config, self._finder, self._tasks = config, finder, tasks
        self._upstreams = [
            Upstream(server, tasks, start_seconds, call_seconds)
            for server in config.servers.values()
        ]
        self._requests: deque[_ToolRequest] = deque(maxlen=20)
        self._indexed: dict[str, dict[str, dict[str, Any]]] = {}
        self._indexing, self._learning = anyio.Lock(), anyio.Lock()
        self._lessons = 0
        for upstream in self._upstreams:
            upstream.on_tools = lambda: tasks.start_soon(self._index_quietly)
            upstream.start()

    async def find(self, query: str, top_k: int) -> dict[str, Any]:
        with anyio.move_on_after(_FIND_SECONDS) as waiting:
            await self._wait_for_servers()
            await self._index()
        if waiting.cancelled_caught:
            raise ToolFailure(
                "The servers are still starting, or their tools are being read. The first start "
                "also downloads an encoder. Try again shortly."
            )
        tools, unavailable = self._tools(), self._unavailable()
        if not tools:
            causes = "".join(f" {name}: {cause}" for name, cause in unavailable.items())
            raise ToolFailure(f"No server has given a tool that may be used.{causes}")
        for upstream in self._upstreams:
            query = upstream.server.secrets.out_of_data(query)
        refusals = {name: _refusal(each.server, tool) for name, (each, tool) in tools.items()}
        wanted = min(_MOST_CANDIDATES, top_k + sum(map(bool, refusals.values())))
        names, status = await _in_thread(self._finder.best, query, list(tools), wanted)
        names = [name for name in names if name in tools]
        offered = [name for name in names if not refusals[name]][:top_k]
        self._requests.append(_ToolRequest(query, offered, anyio.current_time()))
        found = {"tools": [_shown(name, tools[name][1]) for name in offered], "status": status}
        refused = [
            {"name": name, "annotations": tools[name][1]["annotations"], "reason": refusals[name]}
            for name in names[:top_k]
            if refusals[name]
        ]
        notes = {"not_callable": refused, "unavailable_servers": unavailable}
        return found | {key: value for key, value in notes.items() if value}

    async def call(
        self, name: str, arguments: dict[str, Any], on_progress: OnProgress
    ) -> types.CallToolResult:
        owners = [each for each in self._upstreams if name.startswith(_name(each.server, ""))]
        for upstream in sorted(owners, key=lambda each: -len(each.server.name)):
            await upstream.connect()  # First, so that the hints are those of the running server.
            for tool in upstream.tools.values():
                if _name(upstream.server, tool["name"]) != name:
                    continue
                if refusal := _refusal(upstream.server, tool):
                    raise ToolFailure(f"{name} was not called. {refusal}")
                result = await upstream.call(tool["name"], arguments, on_progress)
                if not result.is_error:
                    self._note_use(name)
                return result
        raise ToolFailure(self._unknown(name))

    def stop_servers(self) -> None:
        for upstream in self._upstreams:
            upstream.stop()

    async def finish_learning(self) -> None:
        while self._lessons:
            await anyio.sleep(0.05)

    def _tools(self) -> dict[str, tuple[Upstream, dict[str, Any]]]:
        """By full name, without those that are denied."""
        return {
            _name(each.server, name): (each, tool)
            for each in self._upstreams
            for name, tool in each.tools.items()
            if not each.server.denies(name)
        }

    def _unavailable(self) -> dict[str, str]:
        return self._config.failures | {
            each.server.name: each.failure or "it is still starting"
            for each in self._upstreams
            if not each.tools and (each.failure or each.is_starting)
        }

    def _unknown(self, name: str) -> str:
        if failure := self._config.failures.get(server := name.partition("/")[0]):
            return f"The server {server!r} did not start: {failure}"
        names = [n for n, (each, tool) in self._tools().items() if not _refusal(each.server, tool)]
        near = [each for each in names if each.endswith(f"/{name}")]
        near += difflib.get_close_matches(name[:200], names)
        meant = f" Did you mean {' or '.join(list(dict.fromkeys(near))[:3])}?" if near else ""
        return f"There is no tool named {excerpt(name)}.{meant} find_tools gives the names."

    async def _wait_for_servers(self) -> None:
        for each in self._upstreams:
            if anyio.current_time() > each.started_at + _RETRY_SECONDS:
                each.start()  # One that has ended may have other tools by now.
        while starting := [e for e in self._upstreams if e.is_starting and not e.tools]:
            patience = _SLOW_SERVER_SECONDS if self._tools() else math.inf
            first_starts = [each.started_at for each in starting if not each.failure]
            if anyio.current_time() > max(first_starts, default=0) + patience:
                return
            await anyio.sleep(0.05)

    async def _index(self) -> None:
        """Gives the router the tools that have changed since it was last given any."""
        async with self._indexing:
            changed = [
                (each.server, each.tools)
                for each in self._upstreams
                if each.tools and each.tools is not self._indexed.get(each.server.name)
            ]
            if changed:
                await _in_thread(self._update, changed)
                self._indexed |= {server.name: tools for server, tools in changed}

    async def _index_quietly(self) -> None:
        try:
            await self._wait_for_servers()  # Tools that come together are trained together.
            await self._index()
        except ToolFailure as error:
            _log.warning("%s", error)  # The next search tries again.

    def _update(self, changed: list[tuple[McpServer, dict[str, dict[str, Any]]]]) -> None:
        if domains := [d for server, tools in changed for d in _domains(server, [*tools.values()])]:
            self._finder.update(domains)

    def _note_use(self, name: str) -> None:
        """A call belongs to the latest search that offered its tool."""
        since = anyio.current_time() - _SEARCH_LIFE_SECONDS
        request = next((r for r in reversed(self._requests) if name in r.offered), None)
        if request and request.at > since and name not in request.used:
            request.used.append(name)
            self._lessons += 1
            self._tasks.start_soon(self._learn, mask(request.query), request.used[-_MOST_USED:])

    async def _learn(self, query: str, used: list[str]) -> None:
        right = {"domains": used} if len(used) > 1 else {"domain": used[0]}
        try:
            async with self._learning:
                await _in_thread(self._finder.learn, {"utterance": query, **right})
        except ToolFailure as error:
            _log.warning("A call was not learnt. %s", error)
        finally:
            self._lessons -= 1


def _refusal(server: McpServer, tool: dict[str, Any]) -> str | None:
    """Why this tool may not be called, if so."""
    name = tool["name"]
    if server.denies(name):
        return f"The user's config denies it for the server {server.name!r}."
    if tool.get("annotations", {}).get("destructiveHint") and not server.allows(name):
        return (
            f'It is destructive. Only the user may permit it, by adding "{name}" to the "allow" '
            f"list of the server {server.name!r} in the config."
        )
    return None


def _name(server: McpServer, tool: str) -> str:
    """The name of its domain."""
    with suppress(ValueError):
        return clean_name(f"{server.name}/{tool}")
    return f"{server.name}/{tool}"


def _shown(name: str, tool: dict[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in tool.items() if key in _SHOWN}
    return {"name": name, **kept, "annotations": tool.get("annotations", {})}


def _domains(server: McpServer, tools: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A tool that cannot be a domain does not keep its server's others from being found."""
    try:
        return as_domains(server, tools, ReadOptions(prefix=f"{server.name}/")).bodies()
    except FileError as error:
        if len(tools) > 1:
            return [domain for tool in tools for domain in _domains(server, [tool])]
        _log.warning("A tool of %r cannot be found by a search: %s", server.name, error.message)
        return []


async def _in_thread(work: Callable[..., T], *arguments: object) -> T:
    try:
        return await anyio.to_thread.run_sync(work, *arguments, abandon_on_cancel=True)
    except Exception as error:  # Whatever fails in the router, calls must go on.
        raise ToolFailure(f"hotroute's router failed: {error}") from error
