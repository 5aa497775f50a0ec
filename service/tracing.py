"""OpenTelemetry traces, if the OTEL_ variables ask for them. No span holds a user's text.

The provider is not the global one, so no library adds spans of its own. Exceptions are not
recorded, since their messages can quote an utterance.
"""

import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import wraps
from importlib import import_module
from importlib.metadata import version
from typing import Any, ParamSpec, TypeVar

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace import Link, Span, SpanKind, StatusCode
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

P = ParamSpec("P")
T = TypeVar("T")

log = logging.getLogger(__name__)

_HEADERS = TraceContextTextMapPropagator()
_NO_SPAN = nullcontext()
_tracer: trace.Tracer | None = None


def configure_tracing() -> None:
    """Call it once, as a process starts. The spans that wait are sent when it exits."""
    global _tracer
    endpoint = _variable("EXPORTER_OTLP_TRACES_ENDPOINT") or _variable("EXPORTER_OTLP_ENDPOINT")
    exporters = _variable("TRACES_EXPORTER") or ("otlp" if endpoint else "none")
    if exporters == "none" or _variable("SDK_DISABLED") == "true":
        return
    if "otlp" not in exporters:
        log.warning("No traces are sent: OTEL_TRACES_EXPORTER must be otlp.")
        return
    protocol = _variable("EXPORTER_OTLP_TRACES_PROTOCOL") or _variable("EXPORTER_OTLP_PROTOCOL")
    transport = "grpc" if protocol == "grpc" else "http"
    try:
        from opentelemetry.sdk.resources import OTELResourceDetector, Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor

        exporter = import_module(f"opentelemetry.exporter.otlp.proto.{transport}.trace_exporter")
    except ImportError:
        more = " opentelemetry-exporter-otlp-proto-grpc" if transport == "grpc" else ""
        log.warning("No traces are sent. They need: pip install 'hotroute[otel]'%s", more)
        return
    own = Resource.create({"service.name": "hotroute", "service.version": version("hotroute")})
    provider = TracerProvider(resource=own.merge(OTELResourceDetector().detect()))
    provider.add_span_processor(BatchSpanProcessor(exporter.OTLPSpanExporter()))
    _tracer = provider.get_tracer("hotroute")


def _variable(name: str) -> str:
    return os.environ.get(f"OTEL_{name}", "").strip().lower()


def span(name: str, **options: Any) -> AbstractContextManager[Span | None]:
    """A child of the current span, or nothing while tracing is off."""
    return _started(_tracer, name, options) if _tracer else _NO_SPAN


@contextmanager
def _started(tracer: trace.Tracer, name: str, options: Mapping[str, Any]) -> Iterator[Span]:
    with tracer.start_as_current_span(
        name, record_exception=False, set_status_on_exception=False, **options
    ) as started:
        yield started


def traced(name: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Each call of the function is a span."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @wraps(function)
        def in_span(*args: P.args, **kwargs: P.kwargs) -> T:
            with span(name):
                return function(*args, **kwargs)

        return in_span

    return decorate


def current_span() -> Span | None:
    """None unless it is recorded."""
    return found if _tracer and (found := trace.get_current_span()).is_recording() else None


def add_stages(parent: Span, times: Mapping[str, tuple[int, int]], batch_size: int) -> None:
    """Spans for work that was done for several requests together."""
    assert _tracer
    context, size = trace.set_span_in_context(parent), {"hotroute.batch_size": batch_size}
    for name, (start, end) in times.items():
        _tracer.start_span(name, context, attributes=size, start_time=start).end(end)


def request_span(headers: Mapping[bytes, bytes]) -> AbstractContextManager[Span | None]:
    """It continues the caller's trace. `note_request` names it."""
    if not _tracer:
        return _NO_SPAN
    given = {n: headers.get(n.encode(), b"").decode("latin-1") for n in _HEADERS.fields}
    return span("request", context=_HEADERS.extract(given, Context()), kind=SpanKind.SERVER)


def note_request(request: Span, method: str, route: str, status: int, router: str | None) -> None:
    """`route` is a pattern, since a path and its query hold users' text."""
    request.update_name(f"{method} {route}")
    request.set_attributes(
        {"http.request.method": method, "http.route": route, "http.response.status_code": status}
    )
    if router:
        request.set_attribute("hotroute.router", router)
    if status >= 500:
        request.set_status(StatusCode.ERROR)


def traceparent() -> str | None:
    """The current span, in the form that a job stores."""
    carrier: dict[str, str] = {}
    if _tracer:
        _HEADERS.inject(carrier)
    return carrier.get("traceparent")


def job_span(kind: str, job_id: str, parent: str | None) -> AbstractContextManager[Span | None]:
    """In the trace of the request that queued it, and with a link to that request."""
    context = _HEADERS.extract({"traceparent": parent or ""}, Context())
    links = [Link(trace.get_current_span(context).get_span_context())] if parent else []
    own = {"hotroute.job.id": job_id}
    return span(f"job {kind}", context=context, kind=SpanKind.CONSUMER, links=links, attributes=own)


def note_job(job: Span | None, status: str, model_version: int | None) -> None:
    if job:
        job.set_attribute("hotroute.job.status", status)
        if model_version is not None:
            job.set_attribute("hotroute.model_version", model_version)
        if status == "failed":
            job.set_status(StatusCode.ERROR)
