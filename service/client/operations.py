"""Each operation of the API, written once for both clients."""

import asyncio
import json
import time
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from datetime import datetime
from typing import Any, Literal, TypedDict, TypeVar, Unpack
from urllib.parse import quote

import httpx
from pydantic_core import to_jsonable_python

from hotroute.model.schema.domain import Availability, Merge
from hotroute.service.client.errors import JobFailed, Refused, Unreachable
from hotroute.service.client.replies import (
    Accuracy,
    Answer,
    Answers,
    DomainDetail,
    Domains,
    DomainSummary,
    Erased,
    ErasureJob,
    Feedback,
    FeedbackBatch,
    Job,
    Jobs,
    Key,
    Keys,
    LlmFigures,
    Message,
    NewKey,
    Reply,
    Review,
    RouterInfo,
    RouterList,
    Traffic,
    Uploaded,
    Version,
    VersionDiff,
    Versions,
)
from hotroute.service.client.tools import Shape, Tools

_RETRIES = 2
_PAGE = 1000

T = TypeVar("T")
R = TypeVar("R", bound=Reply)
Example = str | Mapping[str, Any]


class WriteOptions(TypedDict, total=False):
    """Further arguments of every write."""

    message: str | None
    """Why. It is kept with the job and the version."""
    replay: bool
    """In a dry run, the report also shows which logged messages would move."""


class Operations:
    """With an `httpx.Client` its coroutines block and never suspend, so they need no event loop."""

    def __init__(self, http: httpx.Client | httpx.AsyncClient, router: str | None) -> None:
        self._http, self._router = http, router

    async def classify(
        self,
        utterance: str,
        enabled_domains: Iterable[str] = (),
        *,
        restrict: bool = False,
        top_k: int = 3,
        explain: bool = False,
        min_version: int | None = None,
        log: bool = True,
        now: datetime | str | None = None,
        locale: str | None = None,
        expect: Mapping[str, str | None] | None = None,
        context: Mapping[str, Any] | None = None,
        split: bool = False,
        include: Iterable[str] = (),
        llm: bool = True,
    ) -> Answer:
        """Routes one utterance. `log=False` keeps it out of the traffic log.

        `expect` is `{"domain", "slot"}`. A `datetime` for `now` needs a time zone. With
        `llm=False` it is never sent to the service's language model, or drawn for an audit.
        `context` is `{"domain", "utterance", "bot", "slots"}`, which `conversation()` fills in.
        """
        body = _without_none(
            restrict=restrict, top_k=top_k, explain=explain, min_version=min_version
        )
        body |= {"utterance": utterance, "enabled_domains": _as_list(enabled_domains)}
        body |= {} if log else {"log": False}
        body |= {} if llm else {"llm": False}
        body |= _without_none(
            now=now.isoformat() if isinstance(now, datetime) else now,
            locale=locale,
            expect=None if expect is None else dict(expect),
            context=_context(context),
            split=split or None,
            include=_as_list(include) or None,
        )
        return await self._call(Answer, "POST", "/classify", body)

    async def find_tools(
        self,
        utterance: str,
        enabled_domains: Iterable[str] = (),
        *,
        shape: Shape = "openai",
        top_k: int = 5,
        restrict: bool = False,
    ) -> Tools:
        """The best tools, whole, to pass as the `tools` of that SDK's request."""
        request: dict[str, Any] = {
            "enabled_domains": _as_list(enabled_domains),
            "restrict": restrict,
        }
        whole = ("description", "metadata")
        answer = await self.classify(utterance, top_k=top_k, include=whole, llm=False, **request)
        return Tools(request | {"utterance": utterance}, answer, shape)

    async def tool_used(self, tools: Tools, name: str, *, learn: bool = True) -> Feedback:
        """Reports which tool the language model called. Learning needs a teach or admin key."""
        if (domain := tools.domain_of(name)) not in tools.used:
            tools.used.append(domain)
        right = {"domains": list(tools.used)} if len(tools.used) > 1 else {"domain": domain}
        told = {**tools.request, **right, "predicted": tools.answer.domain}
        return await self._call(Feedback, "POST", "/feedback", told | {"learn": learn})

    async def classify_batch(self, items: Iterable[str | Mapping[str, Any]]) -> list[Answer]:
        """Routes up to 1,000 utterances, or bodies of `/classify`, under one version."""
        body = {"items": _bodies(items)}
        return (await self._call(Answers, "POST", "/classify/batch", body)).results

    async def feedback(
        self,
        /,
        utterance: str,
        domain: str | list[str] | None,
        *,
        learn: bool = False,
        ticket: str | None = None,
        context: Mapping[str, Any] | None = None,
        **fields: object,
    ) -> Feedback:
        """Reports the right answer; None is out of scope. `fields` are those of `/feedback`.

        With the `ticket` of a deferred answer, `domain` is the language model's answer.
        """
        key = "domains" if isinstance(domain, list) else "domain"
        body = {"utterance": utterance, key: domain, "learn": learn, **fields}
        body |= _without_none(ticket=ticket, context=_context(context))
        return await self._call(Feedback, "POST", "/feedback", body)

    async def llm(self) -> LlmFigures:
        """The share of requests that needed no language model, and the error of those answers."""
        return await self._call(LlmFigures, "GET", "/llm")

    async def add_traffic(self, items: Iterable[str | Mapping[str, Any]]) -> int:
        """Logs up to 10,000 utterances, or items of `POST /traffic`, and returns how many."""
        return (await self._call(Uploaded, "POST", "/traffic", {"items": _bodies(items)})).added

    async def traffic(
        self,
        *,
        status: str | None = None,
        domain: str | None = None,
        since: datetime | str | None = None,
        limit: int | None = 100,
    ) -> list[Message]:
        """Logged messages, newest first. With `limit=None`, all of them."""
        start = since.astimezone().isoformat() if isinstance(since, datetime) else since
        wanted = {"status": status, "domain": domain, "since": start}
        found: list[Message] = []
        before = None
        while size := _PAGE if limit is None else min(_PAGE, limit - len(found)):
            page = await self._call(Traffic, "GET", "/traffic", limit=size, before=before, **wanted)
            found += page.items
            if (before := page.next) is None:
                break
        return found

    async def erase_traffic(self, *, containing: str | None = None) -> int:
        """Erases all logged messages, or those that hold a text, and returns how many."""
        return (await self._call(Erased, "DELETE", "/traffic", containing=containing)).erased

    async def erase_text(
        self,
        containing: str | None,
        *,
        learnt: bool = False,
        dry_run: bool = False,
        message: str | None = None,
        wait: bool = True,
    ) -> Erased:
        """Erases the logged messages that hold a text, or all for None, and says what remains.

        With `learnt`, the reply is also a job, which removes the text from the learnt examples and
        drops the older versions.
        """
        asked = {"containing": containing, "learnt": learnt, "dry_run": dry_run, "message": message}
        if not learnt:
            return await self._call(Erased, "DELETE", "/traffic", **asked)
        erasure = await self._call(ErasureJob, "DELETE", "/traffic", **asked)
        if not wait:
            return erasure
        job = await self.wait(erasure)
        remains = [*(job.report.remains if job.report else ()), *erasure.remains]
        return erasure.model_copy(update=dict(job) | {"remains": remains})

    async def start_review(self, *, wait: bool = True, keep_numbers: bool = False) -> Job:
        """Reviews the logged traffic. Unless `keep_numbers`, its groups are numbered anew."""
        body = {"keep_numbers": True} if keep_numbers else None
        return await self._write("POST", "/review", body, wait)

    async def review(self, *, limit: int = 100, since: int | None = None) -> Review:
        """The last review's queue and groups, less what has been labelled since.

        With `since`, a version, `moved` gives the names that have changed from that one on.
        """
        return await self._call(Review, "GET", "/review", limit=limit, since=since)

    async def accuracy(self) -> Accuracy:
        """The share of right answers among labelled messages that were drawn at random."""
        return await self._call(Accuracy, "GET", "/accuracy")

    async def feedback_batch(
        self,
        items: Iterable[Mapping[str, object]],
        *,
        learn: bool = False,
        sample: bool = False,
        dry_run: bool = False,
        **more: Unpack[WriteOptions],
    ) -> FeedbackBatch:
        """Reports many right answers. `sample` says that they are a random draw of real traffic.

        As with `feedback`, the job is not waited for: pass it to `wait`.
        """
        body = {"items": list(map(dict, items)), "learn": learn, "sample": sample}
        body |= _without_none(dry_run=dry_run or None, **_parameters(**more))
        return await self._call(FeedbackBatch, "POST", "/feedback/batch", body)

    async def domains(self) -> list[DomainSummary]:
        """Every domain, all of one version."""
        found: list[DomainSummary] = []
        version = None
        while True:
            page = await self._call(Domains, "GET", "/domains", limit=_PAGE, offset=len(found))
            if found and page.model_version != version:
                found = []
                continue
            found, version = found + page.domains, page.model_version
            if len(found) >= page.total or not page.domains:
                return found

    async def domain(self, name: str, *, version: int | None = None) -> DomainDetail:
        """One domain with its examples, as it is or as it was in `version`."""
        return await self._call(DomainDetail, "GET", _path("domains", name), version=version)

    async def add_domain(
        self,
        name: str,
        examples: Iterable[Example] = (),
        *,
        description: str | None = None,
        availability: Availability | None = None,
        metadata: Mapping[str, Any] | None = None,
        slot_types: Mapping[str, Mapping[str, Any]] | None = None,
        tests: Iterable[str] | None = None,
        overlaps: Iterable[str] | None = None,
        force: bool = False,
        dry_run: bool = False,
        replace: bool = False,
        write_examples: int | None = None,
        if_match: str | None = None,
        wait: bool = True,
        **more: Unpack[WriteOptions],
    ) -> Job:
        """Adds a domain, and returns once it is routable. `replace` overwrites an old one."""
        body = _without_none(name=name, examples=_as_list(examples), description=description)
        body |= _without_none(
            availability=availability, metadata=metadata, overlaps=_as_list(overlaps)
        )
        body |= _without_none(slot_types=slot_types, force=force, dry_run=dry_run)
        body |= _without_none(tests=_as_list(tests), write_examples=write_examples)
        method, path = ("PUT", _path("domains", name)) if replace else ("POST", "/domains")
        return await self._write(method, path, body, wait, if_match, **more)

    async def rename_domain(
        self,
        name: str,
        new_name: str,
        *,
        dry_run: bool = False,
        if_match: str | None = None,
        wait: bool = True,
        **more: Unpack[WriteOptions],
    ) -> Job:
        """Renames a domain. It keeps all that it has learnt."""
        body = {"name": new_name, "dry_run": dry_run}
        return await self._write("PATCH", _path("domains", name), body, wait, if_match, **more)

    async def merge_domain(
        self,
        name: str,
        into: str,
        *,
        force: bool = False,
        dry_run: bool = False,
        if_match: str | None = None,
        wait: bool = True,
        **more: Unpack[WriteOptions],
    ) -> Job:
        """Moves all that a domain holds into the domain `into`, and deletes the first."""
        body = {"into": into, "force": force, "dry_run": dry_run}
        return await self._write(
            "POST", _path("domains", name) + "/merge", body, wait, if_match, **more
        )

    async def update_domain(
        self, /, name: str, *, if_match: str | None = None, wait: bool = True, **changes: object
    ) -> Job:
        """Changes a domain. `changes` are the fields of a PATCH, such as `add_examples`."""
        return await self._write("PATCH", _path("domains", name), changes, wait, if_match)

    async def delete_domain(
        self,
        name: str,
        *,
        dry_run: bool = False,
        if_match: str | None = None,
        wait: bool = True,
        **more: Unpack[WriteOptions],
    ) -> Job:
        """Removes a domain."""
        return await self._write(
            "DELETE", _path("domains", name), None, wait, if_match, dry_run, **more
        )

    async def add_domains(
        self,
        domains: Iterable[Mapping[str, Any]],
        *,
        replace: bool = False,
        merge: Merge | None = None,
        delete: Iterable[str] = (),
        force: bool = False,
        dry_run: bool = False,
        write_examples: int | None = None,
        if_match: str | None = None,
        wait: bool = True,
        **more: Unpack[WriteOptions],
    ) -> Job:
        """Adds and deletes many domains atomically, in one version. `merge` makes it an import."""
        body = _without_none(domains=[dict(domain) for domain in domains], delete=_as_list(delete))
        body |= _without_none(replace=replace, merge=merge, force=force, dry_run=dry_run)
        body |= _without_none(write_examples=write_examples)
        return await self._write("POST", "/domains/batch", body, wait, if_match, **more)

    async def rebuild(
        self,
        *,
        encoder: str | None = None,
        recipe: str | None = None,
        tune: bool | None = None,
        dry_run: bool = False,
        wait: bool = True,
        **more: Unpack[WriteOptions],
    ) -> Job:
        """Trains everything again from the stored examples. `tune` trains the encoder too."""
        body = _without_none(encoder=encoder, recipe=recipe, tune=tune, dry_run=dry_run or None)
        return await self._write("POST", "/rebuild", body, wait, **more)

    async def forget_llm(
        self,
        *,
        dry_run: bool = False,
        if_match: str | None = None,
        wait: bool = True,
        **more: Unpack[WriteOptions],
    ) -> Job:
        """Removes all the examples that the language model taught, and rebuilds."""
        return await self._write("DELETE", "/llm/examples", None, wait, if_match, dry_run, **more)

    async def versions(self) -> list[Version]:
        """The retained versions, newest first, and at most 10,000."""
        return (await self._call(Versions, "GET", "/versions", limit=10_000)).versions

    async def etag(self) -> str:
        """The newest version's tag. A write with it as `if_match` fails if another came first."""
        return (await self._call(Versions, "GET", "/versions", limit=1)).etag or ""

    async def version_diff(self, version: int) -> VersionDiff:
        """What has changed since that version, and so what restoring it would undo."""
        return await self._call(VersionDiff, "GET", f"/versions/{version:d}/diff")

    async def restore_version(
        self,
        version: int,
        *,
        dry_run: bool = False,
        if_match: str | None = None,
        wait: bool = True,
        **more: Unpack[WriteOptions],
    ) -> Job:
        """Serves an older version again, as a new version."""
        path = f"/versions/{version:d}/restore"
        return await self._write("POST", path, None, wait, if_match, dry_run, **more)

    async def jobs(self, *, domain: str | None = None, status: str | None = None) -> list[Job]:
        """Recent jobs."""
        return (await self._call(Jobs, "GET", "/jobs", domain=domain, status=status)).jobs

    async def job(self, job_id: str) -> Job:
        """One job in its current state."""
        return await self._call(Job, "GET", _path("jobs", job_id))

    async def cancel_job(self, job_id: str) -> Job:
        """Cancels a job that has not ended."""
        return await self._call(Job, "DELETE", _path("jobs", job_id))

    async def wait(
        self,
        job: Job | str,
        *,
        timeout: float | None = None,
        on_progress: Callable[[Job], object] | None = None,
    ) -> Job:
        """The job once it has succeeded; otherwise raises `JobFailed`, which holds it."""
        started = time.monotonic()
        if isinstance(job, str):
            job = await self.job(job)
        while not job.ended:
            waited = time.monotonic() - started
            if timeout is not None and waited >= timeout:
                break
            if on_progress:
                on_progress(job)
            await self._sleep(min(0.5, 0.02 + waited / 10))
            job = await self.job(job.id)
        if job.status != "succeeded":
            raise JobFailed(job)
        return job

    async def routers(self, *, prefix: str = "", counts: bool = True) -> list[RouterInfo]:
        """All routers, by name. Managing routers needs the service's admin key."""
        found: dict[str, RouterInfo] = {}
        wanted, offset, total = {"prefix": prefix, "counts": counts, "limit": _PAGE}, 0, 1
        while offset < total:
            page = await self._call(RouterList, "GET", "/routers", offset=offset, **wanted)
            found |= {router.name: router for router in page.routers}
            offset, total = offset + _PAGE, page.total
        return list(found.values())

    async def router(self, name: str) -> RouterInfo:
        """One router's settings and sizes."""
        return await self._call(RouterInfo, "GET", _path("routers", name))

    async def put_router(self, name: str, /, **settings: object) -> RouterInfo:
        """Creates a router, or changes its settings. A setting of None uses the service's."""
        return await self._call(RouterInfo, "PUT", _path("routers", name), settings)

    async def erase_router(self, name: str, *, dry_run: bool = False, wait: bool = True) -> Job:
        """Erases a router with its history, traffic and keys. This cannot be undone."""
        job = await self._write("DELETE", _path("routers", name), None, False, dry_run=dry_run)
        # No record of this job is kept, so only the first reply has its report.
        return (await self.wait(job)).model_copy(update={"report": job.report}) if wait else job

    async def copy_router(
        self,
        name: str,
        to: str,
        *,
        version: int | None = None,
        replace: bool = False,
        dry_run: bool = False,
        if_match: str | None = None,
        wait: bool = True,
        **more: Unpack[WriteOptions],
    ) -> Job:
        """Makes a router's model the next version of the router `to`. The job belongs to `to`.

        That router keeps its corrections, unless `replace` is true.
        """
        body = _without_none(
            to=to, version=version, replace=replace or None, dry_run=dry_run or None
        )
        path = _path("routers", name) + "/copy"
        response = await self._request("POST", path, body, if_match, **_parameters(**more))
        job, owner = _parse(Job, response), copy(self)
        # A dry run toward a router that does not exist is a job of the source.
        prefix = "" if name == "default" else _path("routers", name)
        is_sources = response.headers.get("Location") == f"{prefix}/jobs/{job.id}"
        owner._router = name if is_sources else to
        return await owner.wait(job) if wait else job

    async def keys(self, router: str) -> list[Key]:
        """A router's keys, without their secrets."""
        return (await self._call(Keys, "GET", _path("routers", router) + "/keys")).keys

    async def add_key(self, router: str, role: Literal["api", "teach", "admin"]) -> NewKey:
        """Makes a key for a router. The reply's `key` is shown only this once."""
        return await self._call(NewKey, "POST", _path("routers", router) + "/keys", {"role": role})

    async def revoke_key(self, router: str, key_id: str) -> Key:
        """Revokes one of a router's keys."""
        return await self._call(Key, "DELETE", _path("routers", router) + _path("keys", key_id))

    async def _write(
        self,
        method: str,
        path: str,
        body: object,
        wait: bool,
        if_match: str | None = None,
        dry_run: bool = False,
        **more: Unpack[WriteOptions],
    ) -> Job:
        """Sends a write. `dry_run` goes in the URL, for the routes that take no body."""
        asked = {"dry_run": dry_run or None, **_parameters(**more)}
        response = await self._request(method, path, body, if_match, **asked)
        job = _parse(Job, response)
        ended, written = await self.wait(job) if wait else job, job.written_examples
        return ended.model_copy(update={"written_examples": written}) if written else ended

    async def _call(
        self, reply: type[R], method: str, path: str, body: object = None, /, **params: object
    ) -> R:
        return _parse(reply, await self._request(method, path, body, None, **params))

    async def _request(
        self, method: str, path: str, body: object, if_match: str | None, /, **params: object
    ) -> httpx.Response:
        if self._router and not path.startswith(("/routers", "/jobs/erase-")):
            path = _path("routers", self._router) + path
        content = None if body is None else json.dumps(body, separators=(",", ":")).encode()
        request = self._http.build_request(
            method,
            path,
            params=_without_none(**params),
            content=content,
            headers=_without_none(**{"If-Match": if_match}),
        )
        try:
            return await self._send(request, _RETRIES)
        except httpx.RequestError as error:
            cause = str(error) or type(error).__name__
            remedy = "start `hotroute serve`, or give its address with --url or HOTROUTE_URL"
            raise Unreachable(
                f"no answer from {_origin(request.url)} ({cause}); {remedy}"
            ) from error

    async def _send(self, request: httpx.Request, retries: int) -> httpx.Response:
        """A busy service is asked again, if it says to wait at most five seconds."""
        sent = self._http.send(request)
        response = sent if isinstance(sent, httpx.Response) else await sent
        delay, is_busy = response.headers.get("Retry-After", ""), response.status_code in (429, 503)
        if not (retries and is_busy and delay.isdecimal() and int(delay) <= 5):
            return response
        await self._sleep(float(delay))
        return await self._send(request, retries - 1)

    async def _sleep(self, seconds: float) -> None:
        if isinstance(self._http, httpx.Client):
            time.sleep(seconds)
        else:
            await asyncio.sleep(seconds)


def _parse(reply: type[R], response: httpx.Response) -> R:
    try:
        if response.is_success:
            parsed = reply.model_validate_json(response.content)
            tag = response.headers.get("ETag") if "etag" in reply.model_fields else None
            return parsed.model_copy(update={"etag": tag}) if tag else parsed
        error = response.json()["error"]
        raise Refused(response.status_code, error["code"], error["message"], error.get("field"))
    except (ValueError, LookupError, TypeError) as cause:
        answered = f"{_origin(response.url)} answered {response.status_code}"
        raise Unreachable(f"{answered}, but not as hotroute does; check the URL") from cause


def _parameters(*, message: str | None = None, replay: bool = False) -> dict[str, Any]:
    return {"message": message, "replay": replay or None}


def _context(context: Mapping[str, Any] | None) -> Any:
    """Its slots may be an answer's own objects."""
    return None if context is None else to_jsonable_python(dict(context), exclude_none=True)


def _without_none(**fields: object) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _as_list(items: Iterable[T] | None) -> list[T] | None:
    if isinstance(items, str):
        raise TypeError("expected a list of strings, not one string")
    return None if items is None else list(items)


def _bodies(items: Iterable[str | Mapping[str, Any]]) -> list[dict[str, Any]]:
    return [{"utterance": i} if isinstance(i, str) else dict(i) for i in _as_list(items) or ()]


def _path(resource: str, name: str) -> str:
    # A dot is escaped too: HTTP clients would resolve a name such as "..".
    return f"/{resource}/{quote(name, safe='', errors='replace').replace('.', '%2E')}"


def _origin(url: httpx.URL) -> str:
    """The scheme and host, without any password in the URL."""
    return f"{url.scheme}://{url.netloc.decode()}"
