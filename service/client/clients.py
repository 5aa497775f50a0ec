"""The two clients. They differ only in how they send a request and how they pause."""

import asyncio
import inspect
import os
import time
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, get_args

import httpx

from hotroute.service.client import operations
from hotroute.service.client.errors import ClientError, Unreachable
from hotroute.service.client.operations import Request, Steps

DEFAULT_URL = "http://127.0.0.1:8000"

T = TypeVar("T")
P = ParamSpec("P")


def _connection(url: str | None, key: str | None, timeout: float) -> dict[str, Any]:
    url = url or os.environ.get("HOTROUTE_URL") or DEFAULT_URL
    key = key or os.environ.get("HOTROUTE_ADMIN_KEY") or os.environ.get("HOTROUTE_API_KEY")
    try:
        base = httpx.URL(url if "://" in url else f"http://{url}")
    except httpx.InvalidURL as error:
        raise Unreachable(f"the URL is malformed ({error}); write it as {DEFAULT_URL}") from None
    headers = {"Content-Type": b"application/json"}
    if key:
        if not key.strip().isprintable():
            raise ClientError("the key holds a line break or another control character")
        headers["Authorization"] = f"Bearer {key.strip()}".encode()
    return {"base_url": base, "headers": headers, "timeout": timeout}


def _build(http: httpx.Client | httpx.AsyncClient, step: Request) -> httpx.Request:
    return http.build_request(step.method, step.path, params=step.params, content=step.body)


def _unreachable(url: httpx.URL, error: httpx.RequestError) -> Unreachable:
    cause = str(error) or type(error).__name__
    remedy = "start `hotroute serve`, or give its address with --url or HOTROUTE_URL"
    return Unreachable(f"no answer from {operations.origin(url)} ({cause}); {remedy}")


def _blocking(operation: Callable[P, Steps[T]]) -> Callable[Concatenate["Client", P], T]:
    def method(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        steps, response = operation(*args, **kwargs), None
        try:
            while True:
                step = steps.send(response)
                if isinstance(step, Request):
                    response = self._http.send(_build(self._http, step))
                else:
                    time.sleep(step)
        except StopIteration as done:
            result: T = done.value
            return result
        except httpx.RequestError as error:
            raise _unreachable(self._http.base_url, error) from error

    return _described(method, operation)


def _awaitable(
    operation: Callable[P, Steps[T]],
) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    async def method(self: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        steps, response = operation(*args, **kwargs), None
        try:
            while True:
                step = steps.send(response)
                if isinstance(step, Request):
                    response = await self._http.send(_build(self._http, step))
                else:
                    await asyncio.sleep(step)
        except StopIteration as done:
            result: T = done.value
            return result
        except httpx.RequestError as error:
            raise _unreachable(self._http.base_url, error) from error

    return _described(method, operation)


def _described(method: T, operation: Callable[..., Any]) -> T:
    """Lets `help()` show the operation's own name, text and parameters."""
    own = inspect.signature(operation)
    first = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    result = get_args(own.return_annotation)[-1]
    signature = own.replace(parameters=[first, *own.parameters.values()], return_annotation=result)
    vars(method).update(__signature__=signature)
    method.__doc__ = operation.__doc__
    return method


class Client:
    """`url` and `key` default to HOTROUTE_URL, and to HOTROUTE_ADMIN_KEY or HOTROUTE_API_KEY."""

    def __init__(self, url: str | None = None, key: str | None = None, timeout: float = 60) -> None:
        self._http = httpx.Client(**_connection(url, key, timeout))

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    classify = _blocking(operations.classify)
    classify_batch = _blocking(operations.classify_batch)
    feedback = _blocking(operations.feedback)
    domains = _blocking(operations.list_domains)
    domain = _blocking(operations.get_domain)
    add_domain = _blocking(operations.add_domain)
    add_domains = _blocking(operations.add_domains)
    update_domain = _blocking(operations.update_domain)
    delete_domain = _blocking(operations.delete_domain)
    rebuild = _blocking(operations.rebuild)
    versions = _blocking(operations.list_versions)
    restore_version = _blocking(operations.restore_version)
    jobs = _blocking(operations.list_jobs)
    job = _blocking(operations.get_job)
    cancel_job = _blocking(operations.cancel_job)
    wait = _blocking(operations.wait_for)


class AsyncClient:
    """`Client`, for asyncio."""

    def __init__(self, url: str | None = None, key: str | None = None, timeout: float = 60) -> None:
        self._http = httpx.AsyncClient(**_connection(url, key, timeout))

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    classify = _awaitable(operations.classify)
    classify_batch = _awaitable(operations.classify_batch)
    feedback = _awaitable(operations.feedback)
    domains = _awaitable(operations.list_domains)
    domain = _awaitable(operations.get_domain)
    add_domain = _awaitable(operations.add_domain)
    add_domains = _awaitable(operations.add_domains)
    update_domain = _awaitable(operations.update_domain)
    delete_domain = _awaitable(operations.delete_domain)
    rebuild = _awaitable(operations.rebuild)
    versions = _awaitable(operations.list_versions)
    restore_version = _awaitable(operations.restore_version)
    jobs = _awaitable(operations.list_jobs)
    job = _awaitable(operations.get_job)
    cancel_job = _awaitable(operations.cancel_job)
    wait = _awaitable(operations.wait_for)
