"""The two clients. Both run the same `Operations`: one awaits them, and the other blocks."""

import os
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

import httpx

from hotroute.model.schema.conversation import AsyncConversation, Conversation
from hotroute.service.client.errors import ClientError, Unreachable
from hotroute.service.client.operations import Operations
from hotroute.service.client.replies import Answer

DEFAULT_URL = "http://127.0.0.1:8000"
_KEY_VARIABLES = ("HOTROUTE_ADMIN_KEY", "HOTROUTE_TEACH_KEY", "HOTROUTE_API_KEY")

T = TypeVar("T")
P = ParamSpec("P")
Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)


class _Connected(Generic[Http]):
    _http_class: type[Http]

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        timeout: float = 60,
        *,
        router: str | None = None,
    ) -> None:
        url = url or os.environ.get("HOTROUTE_URL") or DEFAULT_URL
        key = key or next(filter(None, map(os.environ.get, _KEY_VARIABLES)), None)
        try:
            base = httpx.URL(url if "://" in url else f"http://{url}")
        except httpx.InvalidURL as error:
            cause = f"the URL is malformed ({error}); write it as {DEFAULT_URL}"
            raise Unreachable(cause) from None
        headers = {b"Content-Type": b"application/json"}
        if key:
            if not key.strip().isprintable():
                raise ClientError("the key holds a line break or another control character")
            headers[b"Authorization"] = f"Bearer {key.strip()}".encode()
        self._http: Http = self._http_class(base_url=base, headers=headers, timeout=timeout)
        self._router = router or os.environ.get("HOTROUTE_ROUTER")


class AsyncClient(_Connected[httpx.AsyncClient], Operations):
    """`Client`, for asyncio."""

    _http_class = httpx.AsyncClient
    _http: httpx.AsyncClient

    def conversation(self, **defaults: Any) -> AsyncConversation[Answer]:
        """One user's conversation. `defaults` are arguments of `classify`, for every message."""
        return AsyncConversation(self.classify, defaults)

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def _blocking(
    operation: Callable[Concatenate[Operations, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["Client", P], T]:
    @wraps(operation)
    def method(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        try:
            operation(Operations(self._http, self._router), *args, **kwargs).send(None)
        except StopIteration as done:
            result: T = done.value
            return result
        raise AssertionError("A blocking operation was suspended.")

    return method


class Client(_Connected[httpx.Client]):
    """`url` defaults to HOTROUTE_URL, and `router` to HOTROUTE_ROUTER or else `default`.

    `key` defaults to HOTROUTE_ADMIN_KEY, HOTROUTE_TEACH_KEY or HOTROUTE_API_KEY, in that order.
    """

    _http_class = httpx.Client

    def conversation(self, **defaults: Any) -> Conversation[Answer]:
        """One user's conversation. `defaults` are arguments of `classify`, for every message."""
        return Conversation(self.classify, defaults)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    classify = _blocking(Operations.classify)
    classify_batch = _blocking(Operations.classify_batch)
    find_tools = _blocking(Operations.find_tools)
    tool_used = _blocking(Operations.tool_used)
    feedback = _blocking(Operations.feedback)
    llm = _blocking(Operations.llm)
    add_traffic = _blocking(Operations.add_traffic)
    traffic = _blocking(Operations.traffic)
    erase_traffic = _blocking(Operations.erase_traffic)
    erase_text = _blocking(Operations.erase_text)
    start_review = _blocking(Operations.start_review)
    review = _blocking(Operations.review)
    accuracy = _blocking(Operations.accuracy)
    feedback_batch = _blocking(Operations.feedback_batch)
    domains = _blocking(Operations.domains)
    domain = _blocking(Operations.domain)
    add_domain = _blocking(Operations.add_domain)
    add_domains = _blocking(Operations.add_domains)
    update_domain = _blocking(Operations.update_domain)
    rename_domain = _blocking(Operations.rename_domain)
    merge_domain = _blocking(Operations.merge_domain)
    delete_domain = _blocking(Operations.delete_domain)
    rebuild = _blocking(Operations.rebuild)
    forget_llm = _blocking(Operations.forget_llm)
    versions = _blocking(Operations.versions)
    etag = _blocking(Operations.etag)
    version_diff = _blocking(Operations.version_diff)
    restore_version = _blocking(Operations.restore_version)
    jobs = _blocking(Operations.jobs)
    job = _blocking(Operations.job)
    cancel_job = _blocking(Operations.cancel_job)
    wait = _blocking(Operations.wait)
    routers = _blocking(Operations.routers)
    router = _blocking(Operations.router)
    put_router = _blocking(Operations.put_router)
    erase_router = _blocking(Operations.erase_router)
    copy_router = _blocking(Operations.copy_router)
    keys = _blocking(Operations.keys)
    add_key = _blocking(Operations.add_key)
    revoke_key = _blocking(Operations.revoke_key)
