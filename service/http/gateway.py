"""What every request passes first: its id, access, room for its body, its router, and its count."""

import asyncio
import logging
import random
import re
import time
from collections import Counter
from collections.abc import Mapping

from starlette.requests import ClientDisconnect
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hotroute.model.errors import InputError
from hotroute.service import logs
from hotroute.service.errors import Overloaded, ServiceError
from hotroute.service.http import connection
from hotroute.service.http.access import HEALTH, PAGES, RASA, Access, Caller, Role
from hotroute.service.http.bodies import KEYLESS, Intake, Limit
from hotroute.service.http.children import Children
from hotroute.service.http.context import SCOPE_KEY, RequestContext
from hotroute.service.http.errors import error_reply
from hotroute.service.http.routes.classify import classify
from hotroute.service.http.routes.rasa import RasaMessage
from hotroute.service.http.target import Target, console_without_slash
from hotroute.service.replica.tenants import Routers
from hotroute.service.routers.record import DEFAULT

log = logging.getLogger(__name__)

_GONE = 499  # The client left before its reply. Only metrics and logs see it.
_SAFE_ID = re.compile(rb"[\w.:-]{1,64}")
_CLASSIFYING = ("/classify", "/classify/batch", "/model/parse", "/mcp")
_WATCHING = (*HEALTH, "/metrics")
_REGISTERING = ("/domains", "/files")


_FROM_MEMORY = (*_CLASSIFYING, *_WATCHING)
_NOBODY = Caller(Role.NOBODY)

_Room = tuple[str, Role, bool]


class Gateway:
    def __init__(self, app: ASGIApp, routers: Routers, access: Access) -> None:
        self._app, self._routers, self._access = app, routers, access
        settings = routers.replica.settings
        self._children = Children(routers.replica.stopping)
        self._intake = Intake(settings)
        self._classify_limit = Limit.of(settings, "max_classify_bytes")
        self._register_limit = Limit.of(settings, "max_register_bytes")
        self._most_open = settings.max_waiting_requests
        self._open = Counter[_Room]()
        """Requests that have arrived whole: by router, by role, and by whether they classify.

        So slow senders take no room, and no kind of request can take another kind's.
        """

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, headers, status = time.perf_counter(), dict(scope["headers"]), _GONE
        target = Target.of(scope["path"])
        given = headers.get(b"x-request-id", b"")
        request_id = given if _SAFE_ID.fullmatch(given) else b"%016x" % random.getrandbits(64)

        async def reply(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                link.on_hang_up, status = None, message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            await send(message)

        token = logs.request_id.set(request_id.decode())
        link, task = scope[connection.SCOPE_KEY], asyncio.current_task()
        assert task
        link.on_hang_up = task.cancel  # Work whose caller has gone is dropped.
        try:
            await self._serve(target, scope, headers, receive, reply)
        except ClientDisconnect:
            pass
        except asyncio.CancelledError:
            if not link.transport.is_closing():
                raise
        except Exception as error:
            if not isinstance(error, ServiceError | InputError):
                log.exception("A request raised an unexpected error")
            if status == _GONE:
                await error_reply(error)(scope, receive, reply)
        finally:
            self._record(target, scope, status, time.perf_counter() - started)
            logs.request_id.reset(token)

    async def _serve(
        self,
        target: Target,
        scope: Scope,
        headers: Mapping[bytes, bytes],
        receive: Receive,
        send: Send,
    ) -> None:
        path, link = target.path, scope[connection.SCOPE_KEY]
        if scope["method"] == "GET" and (name := console_without_slash(path, headers)):
            # Relative, so that it also works behind a proxy's prefix.
            return await RedirectResponse(f"./{name}/")(scope, receive, send)
        caller = await self._access.admit(target, headers, scope["query_string"])
        if role := caller.role:
            link.group.trust(link)
        self._check_room(target, role)
        limit = self._register_limit if path.startswith(_REGISTERING) else self._classify_limit
        declared, sender = headers.get(b"content-length"), caller if role else _NOBODY
        body = await self._intake.read(receive, sender, limit if role else KEYLESS, declared)
        routers = self._routers
        call = RequestContext(
            self._access, caller, target, body, routers.default, routers, self._children
        )
        try:
            if path == RASA and Role.CLASSIFY not in role:
                await self._admit_by_body(call)
            await self._in_room(call, scope, receive, send)
        finally:
            self._intake.release(sender, body)
            call.body = b""  # The scope holds the call until the connection's next request.

    async def _admit_by_body(self, call: RequestContext) -> None:
        token = ((await call.json(RasaMessage)).token or "").encode(errors="replace")
        call.caller = await self._access.identify(token, call.target) if token else call.caller
        self._access.require(call.role, Role.CLASSIFY)

    def _check_room(self, target: Target, role: Role) -> _Room:
        room = (target.router if role else "", role, target.path in _CLASSIFYING)
        if self._open[room] >= self._most_open and target.path not in _WATCHING:
            raise Overloaded("Too many requests are waiting. Try again shortly, or add replicas.")
        return room

    async def _in_room(
        self, call: RequestContext, scope: Scope, receive: Receive, send: Send
    ) -> None:
        target, acquired = call.target, False
        self._open[room := self._check_room(target, call.role)] += 1
        try:
            if _uses_its_router(target):
                call.router, acquired = await self._routers.acquire(target.router), True
            scope[SCOPE_KEY] = call
            if acquired and call.router.rate_limit and target.path not in _WATCHING:
                call.router.rate_limit.take()
            if target.router != DEFAULT and acquired and target.path not in _FROM_MEMORY:
                self._routers.records.require_same_store()
            if (
                target.path == "/classify"
                and scope["method"] == "POST"
                and not scope["query_string"]
            ):
                # The hot path is spared the framework's routing and injection.
                await (await classify(call, call.router.served))(scope, receive, send)
            else:
                scope["path"] = target.path
                await self._app(scope, receive, send)
        finally:
            if acquired:
                self._routers.release(call.router)
            self._open[room] -= 1
            if not self._open[room]:
                del self._open[room]

    def _record(self, target: Target, scope: Scope, status: int, seconds: float) -> None:
        """By the route's pattern, since a path and its query hold users' text."""
        path, shared = target.path, self._routers.replica.metrics
        route = (
            path if path in _CLASSIFYING else getattr(scope.get("route"), "path_format", "other")
        )
        router = call.router if (call := scope.get(SCOPE_KEY)) else self._routers.default
        is_own = router.name == target.router and not target.manages
        if is_own:
            router.served.metrics.requests[route, status] += 1
        if not (is_own and router.scraped):
            shared.other_requests[route, status] += 1
        shared.seconds_of(route).observe(seconds)
        routine = path in _CLASSIFYING or scope["method"] == "GET"
        level = logging.DEBUG if routine else logging.INFO
        if log.isEnabledFor(level):
            fields = {"route": route, "status": status, "seconds": round(seconds, 4)}
            fields |= {"router": router.name} if router.name != DEFAULT else {}
            log.log(level, "Request", extra={"method": scope["method"], **fields})


def _uses_its_router(target: Target) -> bool:
    if target.path == "/" or target.path.startswith(PAGES) or target.manages:
        return False
    return target.prefixed or target.path not in _WATCHING
