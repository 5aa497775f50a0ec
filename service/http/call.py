"""A request as its route gets it: its tenant, its parsed body, and the terms of a write."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, replace
from typing import Annotated, Self, TypeVar, TypeVarTuple, get_origin

from fastapi import Depends, Header, Query, Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from hotroute.model.schema.fields import excerpt, input_error
from hotroute.model.schema.limits import Limits
from hotroute.service.errors import Forbidden, Invalid, TooLarge
from hotroute.service.history.tags import Precondition
from hotroute.service.http.access import Access, Caller, Role, Target
from hotroute.service.http.children import Children
from hotroute.service.http.replies import job_reply
from hotroute.service.http.requests import Previewable, Waiting, Writing
from hotroute.service.jobs.job import JobRecord
from hotroute.service.replica.tenant import Tenant
from hotroute.service.replica.tenants import Tenants
from hotroute.service.settings import Settings

M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

SCOPE_KEY = "hotroute"
SMALL_BYTES = 32 << 10
"""Such a body is never refused for lack of room, and is parsed on the event loop."""
_EMPTY_BYTES = 8
_IF_MATCH = "The ETag of GET /versions, or of the domain. If it is stale, the reply is 412."
# For each limit: the characters that are counted in a body, and what they stand for.
_COUNTED = {
    "max_register_values": (b",[{", "values, counted by its commas and opening brackets"),
    "max_classify_fields": (
        b":[{",
        "objects, lists and fields, counted by its opening brackets and colons",
    ),
}
# One thread: more would do no more work, and would take more turns at the interpreter's lock.
_heavy_thread = ThreadPoolExecutor(1, "heavy")


@dataclass(slots=True)
class Call:
    """A request that the gateway has admitted and read."""

    access: Access
    caller: Caller
    target: Target
    body: bytes
    tenant: Tenant
    """That of the router which the request is for."""
    tenants: Tenants
    children: Children

    @property
    def settings(self) -> Settings:
        return self.tenant.settings

    @property
    def role(self) -> Role:
        return self.caller.role

    async def json(self, model: type[M]) -> M:
        if len(self.body) <= SMALL_BYTES:
            return parse(model, self.body, self.settings)
        await self.check_count("max_classify_fields")
        return await run_heavy(parse, model, self.body, self.settings)

    async def check_count(self, limit: str) -> None:
        """A parsed value takes up to 25 times its bytes, so values are counted before parsing."""
        (marks, what), most = _COUNTED[limit], getattr(self.settings, limit)
        if len(self.body) > most and await run_heavy(_count, self.body, marks) > most:
            raise TooLarge(
                f"The body has over {most:,} JSON {what}. Send less at once, or raise "
                f"HOTROUTE_{limit.upper()}."
            )


def parse(
    model: type[M], body: bytes, limits: Limits, defaults: Mapping[str, str] | None = None
) -> M:
    """Every JSON body is parsed by this function."""
    try:
        fields = from_json(body or b"{}", allow_inf_nan=False)
    except ValueError as error:
        message = f"The body is not valid JSON in UTF-8: {error}."
        raise Invalid(message, code="invalid_json") from None
    if defaults and isinstance(fields, dict):
        fields = {**defaults, **fields}
    return validate(model, fields, limits, "The body")


def validate(model: type[M], fields: object, limits: Limits, whole: str) -> M:
    try:
        return model.model_validate(fields, context=limits)
    except ValidationError as error:
        problems = error.errors(include_url=False, include_input=False)
        raise input_error(problems, whole) from None


def _count(body: bytes, marks: bytes) -> int:
    """It counts in pieces, so that other threads run between them."""
    step = 1 << 18
    pieces = (body[start : start + step] for start in range(0, len(body), step))
    return sum(len(piece) - len(piece.translate(None, marks)) for piece in pieces)


async def run_heavy(work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """Run a large request's Python work in a thread, so that short requests are not held up.

    The work must not wait for the store. If the request is cancelled first, it never starts.
    """
    loop, context = asyncio.get_running_loop(), copy_context()
    return await loop.run_in_executor(_heavy_thread, lambda: context.run(work, *arguments))


@dataclass(frozen=True)
class Terms:
    """How a write is to be carried out: what its URL, its headers and its body say."""

    caller: Caller
    if_match: str | None
    wait: float | None
    dry_run: bool
    replay: bool
    message: str | None

    @classmethod
    def of(cls, caller: Caller, url: Writing, if_match: str | None) -> Self:
        return cls(caller, if_match, url.wait, url.dry_run, url.replay, url.message)

    def with_body(self, body: Previewable) -> Self:
        """Every write calls this once, since either place can ask for a dry run or a replay."""
        dry_run, replay = self.dry_run or body.dry_run, self.replay or body.replay
        if replay and not dry_run:
            raise Invalid('A replay needs a dry run. Add "dry_run": true.', field="replay")
        if replay and Role.CHANGE not in self.caller.role:
            raise Forbidden("A replay reads the traffic log, so it needs the admin key.")
        if self.message and body.message:
            raise Invalid("The URL and the body both have a message. Keep one.", field="message")
        message = (self.message or body.message or "").strip() or None
        return replace(self, dry_run=dry_run, replay=replay, message=message)

    def refuse_without_job(self, remedy: str) -> None:
        """For a request that will make no job, and so would ignore these."""
        if field := "replay" if self.replay else "message" if self.message else None:
            raise Invalid(f"This makes no version, so it takes no {field}. {remedy}", field=field)

    def refuse_replay(self) -> None:
        if self.replay:
            raise Invalid("An erasure has no replay. Leave it out.", field="replay")

    def precondition(self, domain: str | None = None) -> Precondition | None:
        return None if self.if_match is None else Precondition.of(self.if_match, domain)

    def on(self, job: JobRecord, domain: str | None = None) -> JobRecord:
        asked = {"message": self.message, "author": self.caller.author, "replay": self.replay}
        return job.only_if(self.precondition(domain)).but(**asked)

    async def submit(self, tenant: Tenant, record: JobRecord, **others: object) -> Response:
        """Queue the job, wait as asked, and reply. `others` are sent beside the job's fields."""
        job = await tenant.wait(await tenant.submit(record), self.wait)
        return job_reply(job, self.wait, tenant.record.url_prefix, **others)


# What FastAPI gives to routes. It calls a function that is not async in a thread, which is slower.

IfMatch = Annotated[str | None, Header(max_length=1_000, description=_IF_MATCH)]


async def _call(request: Request) -> Call:
    call: Call = request.scope[SCOPE_KEY]
    return call


CallDep = Annotated[Call, Depends(_call)]


async def _terms(
    call: CallDep, asked: Annotated[Writing, Query()], if_match: IfMatch = None
) -> Terms:
    return Terms.of(call.caller, asked, if_match)


async def _tenant(call: CallDep) -> Tenant:
    return call.tenant


async def _tenants(call: CallDep) -> Tenants:
    return call.tenants


def _check_store(call: CallDep) -> None:
    call.tenant.follower.check_store()


TenantDep = Annotated[Tenant, Depends(_tenant)]
TenantsDep = Annotated[Tenants, Depends(_tenants)]
TermsDep = Annotated[Terms, Depends(_terms)]
WaitDep = Annotated[Waiting, Query()]
READS_STORE = [Depends(_check_store)]
"""Makes a route answer `store_mismatch` in place of what a flushed or replaced store holds."""


@dataclass(frozen=True)
class _Taken:
    body: bool
    if_match: bool
    parameters: dict[str, bool]
    """Each query parameter, and whether it may be given more than once."""


_by_route: dict[str, _Taken] = {}


async def refuse_unused(request: Request, call: CallDep) -> None:
    """Refuse any part of a request that its route would ignore."""
    route: APIRoute = request.scope["route"]
    if not route.include_in_schema:
        return
    taken = _by_route.get(route.unique_id) or _by_route.setdefault(route.unique_id, _taken(route))
    listed = f"Its query parameters are {', '.join(taken.parameters)}." if taken.parameters else ""
    if not taken.body and (len(call.body) > _EMPTY_BYTES or call.body.strip() not in (b"", b"{}")):
        raise Invalid(f"This route takes no body, so it did nothing. {listed}".rstrip())
    for name in request.query_params:
        if name not in taken.parameters:
            problem = f"This route has no query parameter {excerpt(name)}. {listed or 'Remove it.'}"
            raise Invalid(problem, field=name[:60])
        if len(request.query_params.getlist(name)) > 1 and not taken.parameters[name]:
            raise Invalid(f"The query parameter {name} is given twice. Keep one.", field=name)
    if "if-match" in request.headers and request.method != "GET" and not taken.if_match:
        raise Invalid("This route makes no version, so it takes no If-Match. It did nothing.")


def _taken(route: APIRoute) -> _Taken:
    """Every route declares its query parameters as one pydantic model."""
    parts = list(_with_dependencies(route.dependant))
    models = (each.field_info.annotation for part in parts for each in part.query_params)
    fields = {
        name: field for model in models if model for name, field in model.model_fields.items()
    }
    return _Taken(
        body="requestBody" in (route.openapi_extra or {}),
        if_match=any(each.name == "if_match" for part in parts for each in part.header_params),
        parameters={name: get_origin(field.annotation) is list for name, field in fields.items()},
    )


def _with_dependencies(dependant: Dependant) -> Iterator[Dependant]:
    yield dependant
    for each in dependant.dependencies:
        yield from _with_dependencies(each)
