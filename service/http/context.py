"""What a route is given: a request that the gateway has admitted and read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from hotroute.service.http.access import Access, Role
from hotroute.service.http.bodies import M, parse
from hotroute.service.serving.replica import Replica

SCOPE_KEY = "hotroute.call"


@dataclass(slots=True)
class RequestContext:
    replica: Replica
    access: Access
    role: Role
    body: bytes

    async def json(self, model: type[M], defaults: Mapping[str, str] | None = None) -> M:
        return await parse(model, self.body, self.replica.settings, defaults)


async def _call_of(request: Request) -> RequestContext:
    call: RequestContext = request.scope[SCOPE_KEY]
    return call


ContextDep = Annotated[RequestContext, Depends(_call_of)]
