"""Deadlines and bounds for connections. Uvicorn waits for a slow or endless request for ever."""

import asyncio
import math
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from uvicorn.protocols.http.httptools_impl import (
    STATUS_LINE,
    HttpToolsProtocol,
    RequestResponseCycle,
)

from hotroute.service.errors import HeadTooLarge, Overloaded, ServiceError, TooSlow
from hotroute.service.http.errors import error_reply
from hotroute.service.settings import Settings

SCOPE_KEY = "hotroute.connection"
IDLE_SECONDS = 75  # Longer than load balancers keep theirs, so that they close first.

_HEAD_BYTES = 64 << 10
_BYTES_A_SECOND = 64 << 10
_PIPELINED = 16
_SWEEP_SECONDS = 0.5
_SPARE_FILES = 256  # For the store, the encoder and child processes.


class Connections:
    """All of a replica's connections. When there are too many, those without a key go first."""

    def __init__(self, settings: Settings) -> None:
        self.seconds = settings.request_seconds
        self._most = min(settings.max_connections, _allow_files(settings.max_connections))
        # Dictionaries keep their order, so the first of each is the oldest.
        self._strangers: dict[Connection, None] = {}
        self._known: dict[Connection, None] = {}

    def protocol(self) -> type[asyncio.Protocol]:
        return type("Connection", (Connection,), {"group": self})

    def add(self, connection: "Connection") -> None:
        if len(self._strangers) + len(self._known) >= self._most:
            idle = (each for each in self._known if each.is_idle())
            (next(iter(self._strangers), None) or next(idle, connection)).refuse(
                Overloaded("Too many connections are open. Try again shortly, or add replicas.")
            )
        if not connection.transport.is_closing():
            self._strangers[connection] = None

    def trust(self, connection: "Connection") -> None:
        if connection in self._strangers:
            self._known[connection] = self._strangers.pop(connection)

    def remove(self, connection: "Connection") -> None:
        self._strangers.pop(connection, None)
        self._known.pop(connection, None)

    async def sweep(self) -> None:
        """Check all deadlines on one timer, so that no request has to set its own."""
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            now = time.monotonic()
            for connection in (*self._strangers, *self._known):
                connection.check(now)


class Connection(HttpToolsProtocol):
    group: Connections

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.on_hang_up: Callable[[], object] | None = None
        """Set by the request that is being answered."""
        self._due = time.monotonic() + self.group.seconds
        """When the request that is arriving must be whole."""
        self._head_bytes = 0
        self._in_body = False
        self._earlier: list[RequestResponseCycle] = []
        """Pipelined requests before the newest, which is the only one that uvicorn keeps."""
        self._unsent, self._unsent_due = 0, math.inf
        self._quiet_since = math.inf
        self.group.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self.group.remove(self)
        for cycle in self._earlier:
            cycle.disconnected = True
        if self.on_hang_up:
            self.on_hang_up()

    def data_received(self, data: bytes) -> None:
        self._head_bytes += len(data)
        self._quiet_since = math.inf
        if self._due == math.inf:
            self._due = time.monotonic() + self.group.seconds
        super().data_received(data)
        if self._head_bytes > _HEAD_BYTES and not self._in_body:
            self.refuse(_head_too_large())

    def on_message_begin(self) -> None:
        if len(self.pipeline) >= _PIPELINED:
            raise ValueError("Too many pipelined requests")  # The parser stops, and it closes.
        super().on_message_begin()
        self._due = min(self._due, time.monotonic() + self.group.seconds)
        scope: Any = self.scope
        scope[SCOPE_KEY] = self

    def on_headers_complete(self) -> None:
        if len(self.url) + sum(len(a) + len(b) for a, b in self.headers) > _HEAD_BYTES:
            self.refuse(_head_too_large())
            raise ValueError("The head is too large")
        if self.cycle and not self.cycle.response_complete:
            self._earlier = [*self._earlier[-_PIPELINED:], self.cycle]
        self._in_body, self._head_bytes = True, 0
        super().on_headers_complete()

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self._in_body:  # Trailers have no limit of their own, and nothing reads them.
            super().on_header(name, value)

    def on_body(self, body: bytes) -> None:
        if not self.cycle.response_complete:  # A body that was refused earns no more time.
            self._due += len(body) / _BYTES_A_SECOND
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._due, self._in_body, self._head_bytes = math.inf, False, 0
        super().on_message_complete()
        if not self.pipeline:
            self.flow.resume_reading()  # A hang-up is only seen by reading.

    def send_400_response(self, msg: str) -> None:
        if not self.transport.is_closing():
            super().send_400_response(msg)

    def is_idle(self) -> bool:
        answered = self.cycle is None or self.cycle.response_complete
        return answered and self._due == math.inf and not self.transport.get_write_buffer_size()

    def check(self, now: float) -> None:
        if unsent := self.transport.get_write_buffer_size():
            if unsent != self._unsent:
                self._unsent, self._unsent_due = unsent, now + IDLE_SECONDS
            if now > self._unsent_due:
                self.transport.abort()
            return
        self._unsent = 0
        if self.is_idle():
            self._quiet_since = min(self._quiet_since, now)
            if now > self._quiet_since + IDLE_SECONDS:
                self.transport.close()
        elif self._due < math.inf and self._answers_an_earlier_request():
            self._due = now + self.group.seconds
        elif now > self._due:
            message = (
                f"The request did not arrive within {self.group.seconds:g} s, and a second more "
                f"for each {_BYTES_A_SECOND >> 10} KiB of its body. Send it again, or raise "
                "HOTROUTE_REQUEST_SECONDS."
            )
            self.refuse(TooSlow(message))

    def refuse(self, error: ServiceError) -> None:
        """Close, and say why if a request has begun and has no reply yet."""
        self.group.remove(self)
        if self.transport.is_closing():
            return
        unanswered = not self.cycle.response_started if self._in_body else self._head_bytes
        if unanswered and not self._answers_an_earlier_request():
            reply = error_reply(error)
            lines = [b"%s: %s\r\n" % header for header in reply.raw_headers]
            head = [STATUS_LINE[reply.status_code], *lines, b"connection: close\r\n\r\n"]
            self.transport.write(b"".join([*head, reply.body]))
        for cycle in filter(None, (*self._earlier, self.cycle)):
            cycle.disconnected = True
        if self.transport.get_write_buffer_size():
            self.transport.abort()
        else:
            self.transport.close()

    def _answers_an_earlier_request(self) -> bool:
        busy = self.cycle is not None and not self.cycle.response_complete
        return bool(self.pipeline) or (busy and not self._in_body)


def _allow_files(connections: int) -> int:
    """Raise the process's limit on open files. Return how many connections fit in it."""
    if sys.platform == "win32":
        return connections
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * connections + _SPARE_FILES  # A burst is accepted before others are closed.
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    with suppress(ValueError):  # macOS has a lower limit than the one that it reports.
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, allowed), hard))
    return max(1, (resource.getrlimit(resource.RLIMIT_NOFILE)[0] - _SPARE_FILES) * 3 // 4)


def _head_too_large() -> HeadTooLarge:
    return HeadTooLarge(f"The URL and headers are over the limit of {_HEAD_BYTES:,} bytes.")
