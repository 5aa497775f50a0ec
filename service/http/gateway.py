"""What every request passes first: its id, access, room for its body, and then its count."""

import asyncio
import logging
import os
import re
import time
from collections import Counter
from collections.abc import Awaitable, Mapping

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hotroute.model.errors import InputError
from hotroute.service import logs
from hotroute.service.errors import Overloaded, ServiceError
from hotroute.service.http.access import HEALTH, Access
from hotroute.service.http.bodies import Intake
from hotroute.service.http.context import SCOPE_KEY, RequestContext
from hotroute.service.http.errors import error_reply
from hotroute.service.http.routes.classify import classify
from hotroute.service.serving.replica import Replica

log = logging.getLogger(__name__)

_GONE = 499  # The client left before its reply. Only metrics and logs see it.
_SAFE_ID = re.compile(rb"[\w.:-]{1,64}")
_CLASSIFYING = ("/classify", "/classify/batch", "/model/parse")
_WATCHING = (*HEALTH, "/metrics")
_REGISTERING = ("/domains", "/files")


class Gateway:
    def __init__(self, app: ASGIApp, replica: Replica, access: Access, **parts: object) -> None:
        """`parts` are what else routes may ask for."""
        self._parts = parts | {"replica": replica}
        self._app, self._replica, self._access = app, replica, access
        self._intake = Intake(replica.settings)
        self._open = Counter[bool]()
        """Requests under way. Classifying is counted apart, so that waiting writes spare it."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, headers, status = time.perf_counter(), dict(scope["headers"]), _GONE
        given = headers.get(b"x-request-id", b"")
        request_id = given if _SAFE_ID.fullmatch(given) else os.urandom(8).hex().encode()

        async def reply(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            await send(message)

        token = logs.request_id.set(request_id.decode())
        try:
            await self._serve(scope, headers, receive, reply)
        except ClientDisconnect:
            pass
        except Exception as error:
            if not isinstance(error, ServiceError | InputError):
                log.exception("A request raised an unexpected error")
            if status == _GONE:
                await error_reply(error)(scope, receive, reply)
        finally:
            self._record(scope, status, time.perf_counter() - started)
            logs.request_id.reset(token)

    async def _serve(
        self, scope: Scope, headers: Mapping[bytes, bytes], receive: Receive, send: Send
    ) -> None:
        path = scope["path"]
        role, classifying = self._access.admit(path, headers), path in _CLASSIFYING
        full = self._open[classifying] >= self._replica.settings.max_waiting_requests
        if full and path not in _WATCHING:
            raise Overloaded("Too many requests are waiting. Try again shortly, or add replicas.")
        limit = "max_register_bytes" if path.startswith(_REGISTERING) else "max_classify_bytes"
        body = b""
        self._open[classifying] += 1
        try:
            body = await self._intake.read(receive, limit, headers.get(b"content-length"))
            call = RequestContext(self._replica.settings, self._access, role, body)
            scope[SCOPE_KEY] = self._parts | {"context": call}
            if path == "/classify" and scope["method"] == "POST":
                # The hot path is spared the framework's routing and injection.
                await (await classify(call, self._replica))(scope, receive, send)
            elif b"wait=" in scope["query_string"]:
                await _while_connected(self._app(scope, receive, send), receive)
            else:
                await self._app(scope, receive, send)
        finally:
            self._open[classifying] -= 1
            self._intake.release(body)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        """By the route's pattern, since a path and its query hold users' text."""
        path = scope["path"]
        route = (
            path if path in _CLASSIFYING else getattr(scope.get("route"), "path_format", "other")
        )
        self._replica.metrics.count_request(route, status, seconds)
        routine = path in _CLASSIFYING or scope["method"] == "GET"
        level = logging.DEBUG if routine else logging.INFO
        if log.isEnabledFor(level):
            fields = {"route": route, "status": status, "seconds": round(seconds, 4)}
            log.log(level, "Request", extra={"method": scope["method"], **fields})


async def _while_connected(answering: Awaitable[None], receive: Receive) -> None:
    """A wait can last minutes, and must not keep its place once its caller has left."""
    answer, left = asyncio.ensure_future(answering), asyncio.ensure_future(receive())
    try:
        await asyncio.wait((answer, left), return_when=asyncio.FIRST_COMPLETED)
        if answer.done():
            answer.result()
    finally:
        answer.cancel()
        left.cancel()
