"""Traces reach a receiver that speaks OTLP over HTTP, and hold no user's text."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.processes import Service
from tests.utterances import RIDES

TRACE, CALLER = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"


@contextmanager
def receiver(bodies):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            bodies.extend([body] * (self.path == "/v1/traces"))
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_request_its_steps_and_its_job_join_the_callers_trace():
    bodies, service = [], Service()
    with receiver(bodies) as url:
        service.variables = {"OTEL_EXPORTER_OTLP_ENDPOINT": url, "OTEL_SERVICE_NAME": "bot"}
        with service:
            service.http.headers["traceparent"] = f"00-{TRACE}-{CALLER}-01"
            body = {"examples": [*RIDES, "a cab for Quixbright"], "message": "For Quixbright"}
            service.write("PUT", "/domains/Quixbright", body)
            service.classify("get Quixbright a taxi")
            service.add("Quixbright", ["its error quotes the name"], 409)
            service.http.headers["traceparent"] = f"00-{TRACE}-{CALLER}-00"
            service.classify("the caller does not sample this one")
            assert service.stop() == 0  # Both processes send what they still hold.
    assert not any(b"Quixbright" in body for body in bodies)
    sent = [r for body in bodies for r in ExportTraceServiceRequest.FromString(body).resource_spans]
    names = {
        a.value.string_value for r in sent for a in r.resource.attributes if a.key == "service.name"
    }
    spans = [span for r in sent for scope in r.scope_spans for span in scope.spans]
    assert names == {"bot"} and {span.trace_id.hex() for span in spans} == {TRACE}

    def below(parent):
        found = (span for span in spans if span.parent_span_id == parent)
        return [
            (s.name, *below(s.span_id)) for s in sorted(found, key=lambda s: s.start_time_unix_nano)
        ]

    assert below(bytes.fromhex(CALLER)) == [
        ("PUT /domains/{name}", ("job replace", ("load",), ("apply",), ("encode",), ("commit",))),
        ("POST /classify", ("clean",), ("encode",), ("route",), ("doubt",), ("parse",)),
        ("POST /domains",),
    ]
    (job,) = (span for span in spans if span.links)
    assert job.links[0].span_id == job.parent_span_id
