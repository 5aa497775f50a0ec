"""What routes are given. Each asks only for the parts that it uses."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request

from hotroute.service.http.access import Access, Caller, Role
from hotroute.service.http.children import Children
from hotroute.service.http.heavy import run_heavy
from hotroute.service.http.parsing import SMALL_BYTES, M, check_fields, parse
from hotroute.service.http.submit import Submitter
from hotroute.service.http.target import Target
from hotroute.service.replica.served import ServedRouter
from hotroute.service.replica.tenant import OpenRouter
from hotroute.service.replica.tenants import Routers
from hotroute.service.settings import Settings
from hotroute.service.store import Store
from hotroute.service.traffic.recorder import Recorder

SCOPE_KEY = "hotroute"


@dataclass(slots=True)
class RequestContext:
    """A request that the gateway has admitted and read."""

    access: Access
    caller: Caller
    target: Target
    body: bytes
    router: OpenRouter
    routers: Routers
    children: Children

    @property
    def settings(self) -> Settings:
        return self.router.served.settings

    @property
    def role(self) -> Role:
        return self.caller.role

    async def json(self, model: type[M], defaults: Mapping[str, str] | None = None) -> M:
        if len(self.body) <= SMALL_BYTES:
            return parse(model, self.body, self.settings, defaults)
        await run_heavy(check_fields, self.body, self.settings)
        return await run_heavy(parse, model, self.body, self.settings, defaults, in_steps=True)


def _from_call(part: Callable[[RequestContext], object]) -> Any:
    async def dependency(request: Request) -> Any:
        return part(request.scope[SCOPE_KEY])

    return Depends(dependency)


ContextDep = Annotated[RequestContext, _from_call(lambda call: call)]
RoutersDep = Annotated[Routers, _from_call(lambda call: call.routers)]
ChildrenDep = Annotated[Children, _from_call(lambda call: call.children)]
# These are of the router that the request is for.
ServedDep = Annotated[ServedRouter, _from_call(lambda call: call.router.served)]
SubmitterDep = Annotated[Submitter, _from_call(lambda call: call.router.submitter)]
StoreDep = Annotated[Store, _from_call(lambda call: call.router.store)]
RecorderDep = Annotated[Recorder, _from_call(lambda call: call.router.served.recorder)]


def _check_store(served: ServedDep) -> None:
    served.follower.check_store()


READS_STORE = [Depends(_check_store)]
"""Makes a route answer `store_mismatch` in place of what a flushed or replaced store holds."""
MANAGES = [_from_call(lambda call: call.routers.records.require_same_store())]
