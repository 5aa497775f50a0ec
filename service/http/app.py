"""The HTTP application of one replica."""

from functools import cache
from importlib.metadata import version

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from pydantic_core import to_json
from starlette.exceptions import HTTPException
from starlette.routing import Route
from starlette.types import ASGIApp

from hotroute.model.errors import InputError
from hotroute.service.errors import ServiceError
from hotroute.service.http import errors
from hotroute.service.http.access import Access
from hotroute.service.http.call import refuse_unused, run_heavy
from hotroute.service.http.gateway import Gateway
from hotroute.service.http.openapi import document
from hotroute.service.http.replies import ERRORS, raw_reply
from hotroute.service.http.routes import (
    changes,
    classify,
    console,
    domains,
    erasure,
    feedback,
    files,
    health,
    jobs,
    llm,
    mcp,
    rasa,
    review,
    routers,
    traffic,
    versions,
)
from hotroute.service.replica.tenants import Tenants

_ROUTES = (
    classify,
    mcp,
    rasa,
    changes,
    domains,
    jobs,
    versions,
    feedback,
    llm,
    traffic,
    erasure,
    review,
    files,
    routers,
    health,
    console,
)
_FAILURES = (ServiceError, InputError, HTTPException, RequestValidationError, Exception)


def create_app(tenants: Tenants, access: Access) -> ASGIApp:
    app: FastAPI = FastAPIOffline(
        title="hotroute",
        version=version("hotroute"),
        description="Routes an utterance to a domain, and learns a new domain while it serves.",
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        redirect_slashes=False,
        responses=ERRORS,
        dependencies=[Depends(refuse_unused)],
        exception_handlers=dict.fromkeys(_FAILURES, errors.handle),
    )
    for routes in _ROUTES:
        app.include_router(routes.router)
    serialised = cache(lambda: to_json(document(app)))

    async def openapi(_: Request) -> Response:
        """It needs no key, and FastAPI's own route would serialise it again for each request."""
        return raw_reply(await run_heavy(serialised))

    app.router.routes.insert(0, Route("/openapi.json", openapi, include_in_schema=False))
    return Gateway(app, tenants, access)
