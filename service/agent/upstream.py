"""A server behind the gateway. It is kept connected, and started again after it has ended."""

import logging
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import anyio
from anyio.abc import TaskGroup
from mcp import Client, types
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from hotroute.service.agent.config import McpServer
from hotroute.service.agent.session import McpSession, list_tools

OnProgress = Callable[[float, float | None, str | None], Awaitable[None]]

_STOPPED = "it was stopped"

_log = logging.getLogger("hotroute.mcp")


class ToolFailure(Exception):
    """Its message goes to the agent, as a result with `isError`."""


@dataclass
class _ServerRun:
    """From one start of a server to its end."""

    session: McpSession
    scope: anyio.CancelScope
    client: Client | None = None
    calls: int = 0
    settled: anyio.Event = field(default_factory=anyio.Event)
    """Set once its tools are listed, or it has failed."""
    stale: anyio.Event = field(default_factory=anyio.Event)
    gone: anyio.Event = field(default_factory=anyio.Event)

    def is_over(self) -> bool:
        return self.gone.is_set() or self.scope.cancel_called or self.session.ended.is_set()


class Upstream:
    def __init__(
        self, server: McpServer, tasks: TaskGroup, start_seconds: float, call_seconds: float
    ) -> None:
        self.server, self._tasks = server, tasks
        self._start_seconds, self._call_seconds = start_seconds, call_seconds
        self.tools: dict[str, dict[str, Any]] = {}
        """As they were last listed. They stay after the server has ended."""
        self.failure: str | None = None
        self.on_tools: Callable[[], object] = lambda: None
        self.started_at = -math.inf
        self._run: _ServerRun | None = None

    @property
    def is_starting(self) -> bool:
        return bool(self._run and not self._run.settled.is_set())

    def start(self) -> _ServerRun:
        """Does nothing if it is running."""
        if self._run is None or self._run.is_over():
            before, self._run = self._run, _ServerRun(McpSession(self.server), anyio.CancelScope())
            self.started_at = anyio.current_time()
            self._tasks.start_soon(self._keep, self._run, before)
        return self._run

    def stop(self) -> None:
        if self._run:
            self._run.scope.cancel()

    async def connect(self) -> tuple[_ServerRun, Client]:
        await (run := self.start()).settled.wait()
        if run.client is None:
            raise ToolFailure(f"The server {self.server.name!r} did not start: {self.failure}")
        return run, run.client

    async def call(
        self, tool: str, arguments: dict[str, Any], on_progress: OnProgress
    ) -> types.CallToolResult:
        """A call is never sent twice, since the server may have acted on it."""
        run, client = await self.connect()
        limit = anyio.move_on_after(self._call_seconds)

        async def progress(progress: float, total: float | None, message: str | None) -> None:
            limit.deadline = anyio.current_time() + self._call_seconds
            await on_progress(progress, total, message)

        run.calls += 1
        try:
            with limit:
                return await client.call_tool(tool, arguments, progress_callback=progress)
            cause = f"no answer in {self._call_seconds:g} s"
            if run.calls == 1:
                run.scope.cancel()
            run.stale.set()
        except (ConnectionClosedError, SessionNotFoundError) as error:
            cause = run.session.explain(error)
            run.scope.cancel()
        except MCPError as error:
            secrets, said = self.server.secrets, error.message
            if error.code == types.INTERNAL_ERROR and (status := run.session.http_failure()):
                said = f"{said}: {status}"
            data = secrets.out_of_data(error.data)
            raise MCPError(error.code, secrets.out_of_error(said), data) from None
        except anyio.get_cancelled_exc_class():
            run.stale.set()  # The host may have given up on a server that hangs. A listing tells.
            raise
        except Exception as error:
            cause = run.session.explain(error)
        finally:
            run.calls -= 1
            run.session.read_log()
        raise ToolFailure(
            f"The server {self.server.name!r} failed: {cause}. The tool may have run. "
            "If the server has ended, the next call starts it again."
        )

    async def _keep(self, run: _ServerRun, before: _ServerRun | None) -> None:
        if before:
            await before.gone.wait()  # The old program may hold a port or a lock.
        problem: Exception | str = _STOPPED
        run.scope.deadline = anyio.current_time() + self._start_seconds
        try:
            with run.scope:
                async with (
                    run.session.open(lambda: run.stale.set()) as client,
                    anyio.create_task_group() as helpers,
                ):
                    await helpers.start(self._listen, run, client)
                    await self._list(run, client)
                    run.client = client
                    run.settled.set()
                    helpers.start_soon(self._follow, run, client)
                    await run.session.ended.wait()
                    problem = "it has ended"
                    helpers.cancel_scope.cancel()
            if anyio.current_time() >= run.scope.deadline:
                problem = f"no answer in {self._start_seconds:g} s"
        except Exception as error:
            problem = error
        self.failure = run.session.explain(problem)
        if problem != _STOPPED:
            _log.warning("The server %r failed: %s", self.server.name, self.failure)
        run.settled.set()
        run.gone.set()

    async def _list(self, run: _ServerRun, client: Client) -> None:
        """A server that does not answer this in time is ended, unless it is busy with a call."""
        if not run.calls:
            run.scope.deadline = min(run.scope.deadline, anyio.current_time() + self._start_seconds)
        tools = {tool["name"]: tool for tool in await list_tools(client)}
        run.scope.deadline, self.failure = math.inf, None
        if tools != self.tools:
            self.tools = tools
            self.on_tools()

    async def _follow(self, run: _ServerRun, client: Client) -> None:
        while True:
            await run.stale.wait()
            run.stale = anyio.Event()
            await self._list(run, client)

    async def _listen(self, run: _ServerRun, client: Client, *, task_status: Any) -> None:
        """From protocol 2026-07-28, a server tells of changes only those who subscribe."""
        tools, subscribed = client.server_capabilities.tools, False
        with suppress(ListenNotSupportedError, MCPError):
            while tools and tools.list_changed:
                with suppress(SubscriptionLost):
                    async with client.listen(tools_list_changed=True) as changes:
                        if subscribed:
                            run.stale.set()
                        else:
                            subscribed = True
                            task_status.started()
                        async for _ in changes:
                            run.stale.set()
                await anyio.sleep(5)
        if not subscribed:
            task_status.started()
