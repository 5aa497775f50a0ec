"""Each operation, written once for both clients: a generator that yields requests and pauses."""

import json
import time
from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote

import httpx

from hotroute.model.schema import Availability
from hotroute.service.client.errors import JobFailed, Refused, Unreachable
from hotroute.service.client.replies import (
    Answer,
    Answers,
    DomainDetail,
    Domains,
    DomainSummary,
    Feedback,
    Job,
    Jobs,
    Reply,
    Version,
    Versions,
)

_RETRIES = 2
_PAGE = 1000


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    params: Mapping[str, Any]
    body: bytes | None


T = TypeVar("T")
R = TypeVar("R", bound=Reply)
Steps = Generator[Request | float, Any, T]
Example = str | Mapping[str, Any]


def _call(
    reply: type[R], method: str, path: str, body: object = None, /, **params: object
) -> Steps[R]:
    content = None if body is None else json.dumps(body, separators=(",", ":")).encode()
    request = Request(method, path, _given(**params), content)
    response: httpx.Response = yield request
    for _ in range(_RETRIES):
        delay = response.headers.get("Retry-After", "")
        if response.status_code not in (429, 503) or not delay.isdecimal() or int(delay) > 5:
            break
        yield float(delay)
        response = yield request
    return _parse(reply, response)


def _parse(reply: type[R], response: httpx.Response) -> R:
    try:
        if response.is_success:
            return reply.model_validate_json(response.content)
        error = response.json()["error"]
        raise Refused(response.status_code, error["code"], error["message"], error.get("field"))
    except (ValueError, LookupError, TypeError) as cause:
        answered = f"{origin(response.url)} answered {response.status_code}"
        raise Unreachable(f"{answered}, but not as hotroute does; check the URL") from cause


def _given(**fields: object) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _many(items: Iterable[T] | None) -> list[T] | None:
    if isinstance(items, str):
        raise TypeError("expected a list of strings, not one string")
    return None if items is None else list(items)


def _path(resource: str, name: str) -> str:
    # A dot is escaped too: HTTP clients would resolve a name such as "..".
    return f"/{resource}/{quote(name, safe='', errors='replace').replace('.', '%2E')}"


def classify(
    utterance: str,
    enabled_domains: Iterable[str] = (),
    *,
    restrict: bool = False,
    top_k: int = 3,
    explain: bool = False,
    min_version: int | None = None,
) -> Steps[Answer]:
    """Routes one utterance."""
    body = _given(restrict=restrict, top_k=top_k, explain=explain, min_version=min_version)
    body |= {"utterance": utterance, "enabled_domains": _many(enabled_domains)}
    return (yield from _call(Answer, "POST", "/classify", body))


def classify_batch(items: Iterable[str | Mapping[str, Any]]) -> Steps[list[Answer]]:
    """Routes up to 1,000 utterances, or bodies of `/classify`, under one version."""
    bodies = [{"utterance": i} if isinstance(i, str) else dict(i) for i in _many(items) or ()]
    return (yield from _call(Answers, "POST", "/classify/batch", {"items": bodies})).results


def feedback(
    utterance: str, domain: str | None, *, learn: bool = False, **fields: object
) -> Steps[Feedback]:
    """Reports the right answer; None is out of scope. `fields` are those of `/feedback`."""
    body = {"utterance": utterance, "domain": domain, "learn": learn, **fields}
    return (yield from _call(Feedback, "POST", "/feedback", body))


def list_domains() -> Steps[list[DomainSummary]]:
    """Every domain, all of one version."""
    found: list[DomainSummary] = []
    version = None
    while True:
        page = yield from _call(Domains, "GET", "/domains", limit=_PAGE, offset=len(found))
        if found and page.model_version != version:
            found = []
            continue
        found, version = found + page.domains, page.model_version
        if len(found) >= page.total or not page.domains:
            return found


def get_domain(name: str, *, version: int | None = None) -> Steps[DomainDetail]:
    """One domain with its examples, as it is or as it was in `version`."""
    return (yield from _call(DomainDetail, "GET", _path("domains", name), version=version))


def add_domain(
    name: str,
    examples: Iterable[Example] = (),
    *,
    description: str | None = None,
    availability: Availability | None = None,
    metadata: Mapping[str, Any] | None = None,
    overlaps: Iterable[str] | None = None,
    force: bool = False,
    dry_run: bool = False,
    replace: bool = False,
    wait: bool = True,
) -> Steps[Job]:
    """Teaches a domain, and returns once it is routable. `replace` overwrites one that exists."""
    body = _given(name=name, examples=_many(examples), description=description)
    body |= _given(availability=availability, metadata=metadata, overlaps=_many(overlaps))
    body |= {"force": force, "dry_run": dry_run}
    method, path = ("PUT", _path("domains", name)) if replace else ("POST", "/domains")
    return (yield from _write(method, path, body, wait))


def update_domain(name: str, *, wait: bool = True, **changes: object) -> Steps[Job]:
    """`changes` are `add_examples`, `remove_examples`, `description` and the rest of a PATCH."""
    return (yield from _write("PATCH", _path("domains", name), changes, wait))


def delete_domain(name: str, *, wait: bool = True) -> Steps[Job]:
    """Removes a domain."""
    return (yield from _write("DELETE", _path("domains", name), None, wait))


def add_domains(
    domains: Iterable[Mapping[str, Any]],
    *,
    replace: bool = False,
    delete: Iterable[str] = (),
    force: bool = False,
    dry_run: bool = False,
    wait: bool = True,
) -> Steps[Job]:
    """Teaches and deletes many domains in one version: all of it, or nothing."""
    body = _given(domains=[dict(domain) for domain in domains], delete=_many(delete))
    body |= {"replace": replace, "force": force, "dry_run": dry_run}
    return (yield from _write("POST", "/domains/batch", body, wait))


def rebuild(
    *,
    encoder: str | None = None,
    recipe: str | None = None,
    tune: bool | None = None,
    wait: bool = True,
) -> Steps[Job]:
    """Trains everything again from the stored examples. `tune` trains the encoder too."""
    body = _given(encoder=encoder, recipe=recipe, tune=tune)
    return (yield from _write("POST", "/rebuild", body, wait))


def list_versions() -> Steps[list[Version]]:
    """The retained versions, newest first, and at most 10,000."""
    return (yield from _call(Versions, "GET", "/versions", limit=10_000)).versions


def restore_version(version: int, *, wait: bool = True) -> Steps[Job]:
    """Serves an older version again, as a new version."""
    return (yield from _write("POST", f"/versions/{version:d}/restore", None, wait))


def list_jobs(*, domain: str | None = None, status: str | None = None) -> Steps[list[Job]]:
    """Recent jobs."""
    return (yield from _call(Jobs, "GET", "/jobs", domain=domain, status=status)).jobs


def get_job(job_id: str) -> Steps[Job]:
    """One job as it stands."""
    return (yield from _call(Job, "GET", _path("jobs", job_id)))


def cancel_job(job_id: str) -> Steps[Job]:
    """Cancels a job that has not ended."""
    return (yield from _call(Job, "DELETE", _path("jobs", job_id)))


def wait_for(
    job: Job | str,
    *,
    timeout: float | None = None,
    on_progress: Callable[[Job], object] | None = None,
) -> Steps[Job]:
    """The job once it has succeeded; otherwise raises `JobFailed`, which holds it."""
    started = time.monotonic()
    if isinstance(job, str):
        job = yield from get_job(job)
    while not job.ended:
        waited = time.monotonic() - started
        if timeout is not None and waited >= timeout:
            break
        if on_progress:
            on_progress(job)
        yield min(0.5, 0.02 + waited / 10)
        job = yield from get_job(job.id)
    if job.status != "succeeded":
        raise JobFailed(job)
    return job


def _write(method: str, path: str, body: object, wait: bool) -> Steps[Job]:
    job = yield from _call(Job, method, path, body)
    return (yield from wait_for(job)) if wait else job


def origin(url: httpx.URL) -> str:
    """Without the password that a URL may hold."""
    return f"{url.scheme}://{url.netloc.decode()}"
