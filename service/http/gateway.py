"""What every request passes first: its id, access, room for its body, its tenant, and its count."""

import asyncio
import logging
import random
import re
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass

from starlette.requests import ClientDisconnect
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hotroute.model.errors import InputError
from hotroute.service import logs, tracing
from hotroute.service.errors import Overloaded, ServiceError, TooLarge
from hotroute.service.http import connection
from hotroute.service.http.access import (
    HEALTH,
    PAGES,
    RASA,
    Access,
    Caller,
    Role,
    Target,
    console_without_slash,
)
from hotroute.service.http.call import SCOPE_KEY, SMALL_BYTES, Call
from hotroute.service.http.children import Children
from hotroute.service.http.errors import error_reply
from hotroute.service.http.routes.classify import classify
from hotroute.service.http.routes.rasa import RasaMessage
from hotroute.service.replica.tenants import Tenants
from hotroute.service.settings import Settings

log = logging.getLogger(__name__)

_GONE = 499  # The client left before its reply. Only metrics and logs see it.
_SAFE_ID = re.compile(rb"[\w.:-]{1,64}")
_CLASSIFYING = ("/classify", "/classify/batch", "/model/parse", "/mcp")
_WATCHING = (*HEALTH, "/metrics")
_REGISTERING = ("/domains", "/files")
_FROM_MEMORY = (*_CLASSIFYING, *_WATCHING)
_NOBODY = Caller(Role.NOBODY)
_KEYLESS_IN_FLIGHT = 16 << 20
_JOINED_ON_THE_LOOP = 1 << 20

_Room = tuple[str, Role, bool]


class Gateway:
    def __init__(self, app: ASGIApp, tenants: Tenants, access: Access) -> None:
        self._app, self._tenants, self._access = app, tenants, access
        settings = tenants.replica.settings
        self._children = Children(tenants.replica.stopping)
        self._intake = Intake(settings)
        self._classify_limit = Limit.of(settings, "max_classify_bytes")
        self._register_limit = Limit.of(settings, "max_register_bytes")
        self._most_open = settings.max_waiting_requests
        self._open = Counter[_Room]()
        """How many requests are open, by router, by role, and by whether they classify.

        Each kind has its own limit. A request counts once it has arrived whole, so slow senders
        cannot use the limit up.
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
        with nullcontext() if target.path in _WATCHING else tracing.request_span(headers):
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
                self._count(target, scope, status, time.perf_counter() - started)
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
        declared = headers.get(b"content-length")
        sender = Caller(role, caller.router) if role else _NOBODY  # Keys of one kind share room.
        body = await self._intake.read(receive, sender, limit if role else KEYLESS, declared)
        tenants = self._tenants
        call = Call(self._access, caller, target, body, tenants.default, tenants, self._children)
        try:
            if path == RASA and Role.CLASSIFY not in role:
                await self._admit_by_body(call)
            await self._in_room(call, scope, receive, send)
        finally:
            self._intake.release(sender, body)
            call.body = b""  # The scope holds the call until the connection's next request.

    async def _admit_by_body(self, call: Call) -> None:
        token = ((await call.json(RasaMessage)).token or "").encode(errors="replace")
        call.caller = await self._access.identify(token, call.target) if token else call.caller
        self._access.require(call.role, Role.CLASSIFY)

    def _check_room(self, target: Target, role: Role) -> _Room:
        room = (target.router if role else "", role, target.path in _CLASSIFYING)
        count, model = self._open[room], self._tenants.replica.language_model
        if model and room[2]:  # Those that wait for it have their own limit.
            count -= model.waiting[room[0]]
        if count >= self._most_open and target.path not in _WATCHING:
            raise Overloaded("Too many requests are waiting. Try again shortly, or add replicas.")
        return room

    async def _in_room(self, call: Call, scope: Scope, receive: Receive, send: Send) -> None:
        target, tenant = call.target, None
        self._open[room := self._check_room(target, call.role)] += 1
        try:
            if _uses_its_router(target):
                found = self._tenants.loaded.get(target.router)
                tenant = found if found and found.ready else await self._tenants.load(target.router)
                tenant.requests += 1
                call.tenant, tenant.used_at = tenant, time.monotonic()
            scope[SCOPE_KEY] = call
            if tenant and tenant.rate_limit and target.path not in _WATCHING:
                tenant.rate_limit.take()
            droppable = tenant and not tenant.permanent  # These are found through the catalog.
            if target.manages or (droppable and target.path not in _FROM_MEMORY):
                self._tenants.records.require_same_store()
            if (
                target.path == "/classify"
                and scope["method"] == "POST"
                and not scope["query_string"]
            ):
                # Called directly, since FastAPI's routing and injection would slow it down.
                await (await classify(call))(scope, receive, send)
            else:
                scope["path"] = target.path
                await self._app(scope, receive, send)
        finally:
            if tenant:
                tenant.requests -= 1
            self._open[room] -= 1
            if not self._open[room]:
                del self._open[room]

    def _count(self, target: Target, scope: Scope, status: int, seconds: float) -> None:
        """Count and log it by its route's pattern, since a path and its query hold users' text."""
        path, shared = target.path, self._tenants.replica.metrics
        route = (
            path if path in _CLASSIFYING else getattr(scope.get("route"), "path_format", "other")
        )
        tenant = call.tenant if (call := scope.get(SCOPE_KEY)) else self._tenants.default
        is_own = tenant.name == target.router and not target.manages
        if is_own:
            tenant.metrics.requests[route, status] += 1
        if not (is_own and tenant.scraped):
            shared.other_requests[route, status] += 1
        shared.seconds_of(route).observe(seconds)
        if span := tracing.current_span():
            router = tenant.name if is_own else None
            tracing.note_request(span, scope["method"], route, status, router)
        routine = path in _CLASSIFYING or scope["method"] == "GET"
        level = logging.DEBUG if routine else logging.INFO
        if log.isEnabledFor(level):
            fields = {"route": route, "status": status, "seconds": round(seconds, 4)}
            fields |= {"router": label} if (label := tenant.record.label) else {}
            log.log(level, "Request", extra={"method": scope["method"], **fields})


def _uses_its_router(target: Target) -> bool:
    if target.path == "/" or target.path.startswith(PAGES) or target.manages:
        return False
    return target.prefixed or target.path not in _WATCHING


@dataclass(frozen=True)
class Limit:
    size: int
    remedy: str

    @classmethod
    def of(cls, limits: Settings, setting: str) -> "Limit":
        remedy = f"Send less at once, or raise HOTROUTE_{setting.upper()}."
        return cls(getattr(limits, setting), remedy)

    def check(self, size: int) -> None:
        if size > self.size:
            raise TooLarge(f"The body is over the limit of {self.size:,} bytes. {self.remedy}")


KEYLESS = Limit(512 << 10, "A larger one needs its key in the URL or the Authorization header.")


class Intake:
    """Counts the bytes of large bodies, from their arrival until their request is answered.

    Each kind of key has its own count, so that none can use up another's room. Routers' keys
    have one each, and all of them together have one more limit.
    """

    def __init__(self, limits: Settings) -> None:
        self._room = limits.max_body_bytes_in_flight
        self._held = Counter[Caller]()

    async def read(
        self, receive: Receive, caller: Caller, limit: Limit, declared: bytes | None
    ) -> bytes:
        """`release` must follow, unless this raises."""
        limit.check(int(declared or 0))
        room = self._room if caller.role else min(self._room, _KEYLESS_IN_FLIGHT)
        chunks, size, counted = [], 0, 0
        try:
            while True:
                message = await receive()
                if message["type"] == "http.disconnect":
                    raise ClientDisconnect
                chunks.append(message.get("body", b""))
                limit.check(size := size + len(chunks[-1]))
                if size > SMALL_BYTES:
                    self._held[caller] += size - counted
                    counted = size
                    if self._held[caller] > max(size, room) or self._routers_are_full(caller, size):
                        raise Overloaded("Too many large requests are open. Try again shortly.")
                if not message.get("more_body"):
                    break
            if size <= _JOINED_ON_THE_LOOP:
                return b"".join(chunks)
            return await asyncio.to_thread(b"".join, chunks)
        except BaseException:
            self._held -= Counter({caller: counted})
            raise

    def _routers_are_full(self, caller: Caller, size: int) -> bool:
        held = (count for each, count in self._held.items() if each.router)
        return bool(caller.router) and sum(held) > max(size, 2 * self._room)

    def release(self, caller: Caller, body: bytes) -> None:
        if len(body) > SMALL_BYTES:
            self._held -= Counter({caller: len(body)})
